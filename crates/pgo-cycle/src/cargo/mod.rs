//! A plan for a Cargo package.

mod artifact;
mod settings;

use std::path::{Path, PathBuf};

use cargo_metadata::Metadata;
use supervise::{CancelToken, Ending};

pub(crate) use self::settings::Settings;
use crate::{Command, Compiler, Error, Options, Plan, Product, Verify, Work, Workload};

/// What to optimise in a Cargo workspace, and how to build it.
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
    /// As `--lib`, for a `cdylib`.
    pub is_library: bool,
    /// As `--profile`: `release`, unless set.
    pub profile: Option<String>,
    /// As `--target`.
    pub triple: Option<String>,
    /// As `--target-dir`.
    pub target_folder: Option<PathBuf>,
    /// Each as `--config`.
    pub config: Vec<String>,
    /// Arguments for every call of Cargo on the package, such as `--locked`.
    pub locking: Vec<String>,
    /// More arguments for those that build, such as the choice of features.
    pub more: Vec<String>,
}

/// How to build a Cargo target. It builds below `pgo` in the target folder, and leaves other
/// builds as they are.
#[derive(Clone, Debug)]
pub struct CargoPlan {
    plan: Plan,
    /// What `cargo build`, `cargo bench` and `cargo test` all get.
    shared: Vec<String>,
    /// The options that add the workspace's packages which the target is built from.
    dependencies: Vec<String>,
    cargo: String,
}

impl CargoPlan {
    /// Asks Cargo about the workspace around `folder`, in which the workloads will run.
    pub fn new(
        folder: &Path,
        target: &CargoTarget,
        options: &Options,
        cancel: &CancelToken,
    ) -> Result<Self, Error> {
        let config = Vec::from_iter(target.config.iter().map(|value| format!("--config={value}")));
        let mut shared = [&config[..], &target.locking].concat();
        shared.extend(
            target.manifest.iter().map(|path| format!("--manifest-path={}", path.display())),
        );
        let question = ["metadata", "--no-deps", "--format-version=1"].map(str::to_owned);
        let answer = ask(&[&question[..], &shared].concat(), folder, options, cancel)?;
        let metadata: Metadata = serde_json::from_slice(&answer)
            .map_err(|error| Error::Cargo(format!("cannot read Cargo's metadata: {error}")))?;
        let (package, mut artifact) = artifact::choose(&metadata, target).map_err(Error::Cargo)?;

        let triple = match &target.triple {
            Some(triple) => triple.clone(),
            None => Settings::probe(folder, &config, options, cancel)?.triple,
        };
        // With a target named, the flags stay out of build scripts and macros.
        artifact.settings = [config, vec![format!("--target={triple}")]].concat();
        let target_folder = target.target_folder.as_deref();
        let work_folder =
            folder.join(target_folder.unwrap_or(metadata.target_directory.as_ref())).join("pgo");
        let root = work_folder.join("build");
        std::fs::create_dir_all(&root).map_err(Error::writing(&root))?;
        shared.extend([
            format!("--package={}", package.name),
            format!("--profile={}", target.profile.as_deref().unwrap_or("release")),
            format!("--target={triple}"),
            format!("--target-dir={}", root.display()),
        ]);
        shared.extend_from_slice(&target.more);

        let build = [
            cargo(options),
            "build".to_owned(),
            artifact.option(),
            "--message-format=json-render-diagnostics".to_owned(),
        ];
        let plan = Plan {
            folder: folder.to_owned(),
            root,
            outputs: Vec::new(),
            work_folder,
            compiler: Compiler::Cargo,
            build: Command::Words([&build[..], &shared].concat()),
            binary: Product::Cargo(artifact),
            workloads: Vec::new(),
            verify: None,
            check: None,
            compares_output: true,
            balance: false,
        };
        let dependencies = artifact::own_dependencies(&metadata, package);
        let dependencies = dependencies.iter().map(|name| format!("--package={name}")).collect();
        Ok(Self { plan, shared, dependencies, cargo: cargo(options) })
    }

    /// Whether the target is a shared library, which cannot be run.
    pub fn is_library(&self) -> bool {
        matches!(&self.plan.binary, Product::Cargo(artifact) if artifact.option() == "--lib")
    }

    /// Work for training, from words such as `bench --bench=parse` or `test --tests`.
    pub fn work(&self, words: &[String]) -> Work {
        Work::Cargo(
            [std::slice::from_ref(&self.cargo), words, &self.shared, &self.dependencies].concat(),
        )
    }

    /// The whole plan.
    pub fn with_work(self, workloads: Vec<Workload>, verify: Option<Verify>) -> Plan {
        Plan { workloads, verify, ..self.plan }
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
