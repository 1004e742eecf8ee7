//! What Cargo would build, and with which flags.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use supervise::{CancelToken, Ending};

use crate::{Command, Compiler, Error, Options, Plan, Verify, Workload};

/// Flags come from variables or from several keys of several files, and each source hides the
/// others. Only a build script is told what came of that.
const PROBE: [(&str, &str); 3] = [
    (
        "Cargo.toml",
        "[package]\nname = \"probe\"\nversion = \"0.0.0\"\nedition = \"2021\"\n[lib]\npath = \"lib.rs\"\n[workspace]\n",
    ),
    ("lib.rs", "//! Nothing.\n#![no_std]\n"),
    (
        "build.rs",
        "//! Tells the settings.\nfn main() {\n    let get = |name| std::env::var(name).unwrap_or_default();\n    std::fs::write(\"settings\", get(\"TARGET\") + \"\\n\" + &get(\"CARGO_ENCODED_RUSTFLAGS\")).unwrap();\n}\n",
    ),
];

/// Which binary of a Cargo workspace to optimise.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CargoTarget {
    /// As Cargo's `--manifest-path`.
    pub manifest: Option<PathBuf>,
    /// As `--package`.
    pub package: Option<String>,
    /// As `--bin`. It is needed if there are several, and no `default-run`.
    pub bin: Option<String>,
    /// As `--example`, in place of a binary.
    pub example: Option<String>,
    /// As `--profile`: `release`, unless set.
    pub profile: Option<String>,
    /// More arguments for `cargo build`, such as those that choose features.
    pub more: Vec<String>,
}

pub(crate) struct Settings {
    triple: String,
    pub(crate) rustflags: Vec<String>,
}

pub(crate) fn settings(
    folder: &Path,
    options: &Options,
    cancel: &CancelToken,
) -> Result<Settings, Error> {
    let probe = tempfile::tempdir().map_err(Error::writing("a temporary folder".as_ref()))?;
    let at = |name: &str| probe.path().join(name);
    PROBE
        .iter()
        .try_for_each(|(name, text)| fs::write(at(name), text))
        .map_err(Error::writing(probe.path()))?;
    let args = [
        "check".to_owned(),
        format!("--manifest-path={}", at("Cargo.toml").display()),
        format!("--target-dir={}", at("target").display()),
    ];
    // The user's lints may fail the probe's library, but its build script has run by then.
    let checked = ask(&args, folder, options, cancel);
    let Ok(text) = fs::read_to_string(at("settings")) else {
        return Err(checked
            .err()
            .unwrap_or(Error::Cargo("Cargo did not say which flags it uses".to_owned())));
    };
    let (triple, flags) = text.split_once('\n').unwrap_or((&text, ""));
    Ok(Settings {
        triple: triple.to_owned(),
        rustflags: flags.split_terminator('\x1f').map(str::to_owned).collect(),
    })
}

impl Plan {
    /// A plan for a binary of the workspace around `folder`, in which the workloads then run.
    /// It builds below `pgo` in the target folder, and leaves other builds as they are.
    pub fn for_cargo(
        folder: &Path,
        target: &CargoTarget,
        workloads: Vec<Workload>,
        verify: Verify,
        options: &Options,
        cancel: &CancelToken,
    ) -> Result<Self, Error> {
        let manifest = Vec::from_iter(
            target.manifest.iter().map(|path| format!("--manifest-path={}", path.display())),
        );
        let asked =
            [&["metadata", "--no-deps", "--format-version=1"].map(str::to_owned), &manifest[..]]
                .concat();
        let metadata: Value = serde_json::from_slice(&ask(&asked, folder, options, cancel)?)
            .map_err(|error| Error::Cargo(format!("cannot read Cargo's metadata: {error}")))?;
        let (package, name) = choose(&metadata, target).map_err(Error::Cargo)?;
        let work_folder =
            Path::new(metadata["target_directory"].as_str().unwrap_or("target")).join("pgo");
        let (triple, profile) = (
            settings(folder, options, cancel)?.triple,
            target.profile.as_deref().unwrap_or("release"),
        );

        let (kind, subfolder) =
            if target.example.is_some() { ("example", "examples") } else { ("bin", "") };
        // With a target named, the flags stay out of build scripts and macros.
        let build = [
            cargo(options),
            "build".to_owned(),
            format!("--package={package}"),
            format!("--{kind}={name}"),
            format!("--profile={profile}"),
            format!("--target={triple}"),
            format!("--target-dir={}", work_folder.join("build").display()),
        ];
        let profile_folder = match profile {
            "dev" | "test" => "debug",
            "bench" => "release",
            own => own,
        };
        let binary = work_folder
            .join("build")
            .join(triple)
            .join(profile_folder)
            .join(subfolder)
            .join(format!("{name}{}", std::env::consts::EXE_SUFFIX));
        let build = Command::Words([&build[..], &manifest, &target.more].concat());
        Ok(Self {
            folder: folder.to_owned(),
            work_folder,
            compiler: Compiler::Cargo,
            build,
            binary,
            workloads,
            verify,
            balance: false,
        })
    }
}

/// Returns the package's name, and the binary's.
fn choose<'m>(metadata: &'m Value, target: &CargoTarget) -> Result<(&'m str, &'m str), String> {
    let list = |value: &'m Value| value.as_array().map_or(&[][..], Vec::as_slice);
    let (kind, wanted) = target
        .example
        .as_ref()
        .map_or(("bin", target.bin.as_ref()), |example| ("example", Some(example)));
    let is_meant =
        |package: &&Value| match (&target.package, list(&metadata["workspace_default_members"])) {
            (Some(name), _) => package["name"] == **name,
            (None, defaults) => {
                wanted.is_some() || defaults.is_empty() || defaults.contains(&package["id"])
            }
        };
    let found = list(&metadata["packages"]).iter().filter(is_meant).flat_map(|package| {
        let wanted = wanted.map(String::as_str).or(package["default_run"].as_str());
        let own = list(&package["targets"]).iter().filter(move |own| {
            own["kind"][0] == kind && wanted.is_none_or(|name| own["name"] == name)
        });
        own.filter_map(|own| package["name"].as_str().zip(own["name"].as_str()))
    });
    match Vec::from_iter(found)[..] {
        [only] => Ok(only),
        [] => Err(format!(
            "there is no such {kind} target to optimise; see `cargo metadata`, and name one with --package, --bin or --example"
        )),
        ref several => Err(format!(
            "choose a binary with --package or --bin: {}",
            Vec::from_iter(several.iter().map(|(package, name)| format!("{name} of {package}")))
                .join(", ")
        )),
    }
}

fn cargo(options: &Options) -> String {
    options.variable("CARGO").map_or("cargo".to_owned(), |path| path.to_string_lossy().into_owned())
}

fn ask(
    args: &[String],
    folder: &Path,
    options: &Options,
    cancel: &CancelToken,
) -> Result<Vec<u8>, Error> {
    let output =
        supervise::run(&options.invocation(&[&[cargo(options)], args].concat(), folder)?, cancel)?;
    match output.ending {
        Ending::Exited(0) => Ok(output.stdout),
        Ending::Cancelled => Err(Error::Interrupted),
        ending => Err(Error::Cargo(format!(
            "cargo {} {ending}:\n{}",
            args[0],
            String::from_utf8_lossy(&output.stderr).trim_end()
        ))),
    }
}
