//! How each revision is built, and what else a build depends on.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};
use supervise::{CancelToken, Invocation};

use crate::overlay::{Overlay, add_contents};
use crate::{Error, Repository, SHARED_FOLDER_VARIABLES};

/// A baseline from before an upgrade of one of these would differ for that alone.
const COMPILERS: [(&str, &str); 6] = [
    ("cc", "--version"),
    ("c++", "--version"),
    ("clang", "--version"),
    ("go", "version"),
    ("rustc", "--version"),
    ("python3", "--version"),
];
const VARIABLES: &str = "AR CC CXX LD LIBS CONDA_PREFIX CPATH GOAMD64 GOARCH GOEXPERIMENT \
    GOTOOLCHAIN JAVA_HOME LIBRARY_PATH NODE_ENV PKG_CONFIG_PATH RUSTC RUSTUP_TOOLCHAIN VIRTUAL_ENV";
/// These differ from one shell to the next, and change no build.
const PASSING_VARIABLES: [&str; 7] =
    ["_", "MAKEFLAGS", "MFLAGS", "OLDPWD", "PWD", "SHLVL", "TMPDIR"];
const BUILD_FILES: [&str; 8] = [
    "CMakeLists.txt",
    "GNUmakefile",
    "Makefile",
    "build.rs",
    "configure",
    "makefile",
    "meson.build",
    "setup.py",
];
const LARGEST_BUILD_FILE: u64 = 4 << 20;
const VARIABLE_STARTS: [&str; 4] = ["CARGO_BUILD_", "CARGO_PROFILE_", "CGO_", "CMAKE_"];

/// How to build a revision.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Recipe {
    /// A line for the shell. With none, a checkout is all that there is to do.
    pub command: Option<String>,
    /// Where that runs, by the root of the tree.
    pub folder: PathBuf,
    /// Variables for it.
    pub env: Vec<(OsString, Option<OsString>)>,
    /// Files outside the tree that the benchmark uses, and folders that programs or Python's packages
    /// are installed to. A build that changes one is refused.
    pub shared: Vec<PathBuf>,
    pub(crate) copied: Overlay,
    /// A digest of what a build depends on outside the repository.
    surroundings: Vec<u8>,
    /// Whether the user's settings give Cargo one target folder for all projects.
    has_shared_target: bool,
}

impl Recipe {
    /// Runs `command` at the root of each tree.
    pub fn new(command: Option<String>) -> Self {
        Self { command, ..Self::default() }
    }

    /// Has these files and folders of the work tree, by its root, put into every revision first.
    pub fn copy(&mut self, repository: &Repository, paths: &[PathBuf]) -> Result<(), Error> {
        self.copied = Overlay::of_paths(repository.root(), paths)?;
        Ok(())
    }

    /// Notes the compilers' versions, the `inherited` variables that builds heed or that the build
    /// files in `here` name, and the code that the command names by absolute paths. A kept build is
    /// used only if they are as they were.
    pub fn note_surroundings(&mut self, here: &Path, inherited: &BTreeMap<OsString, OsString>) {
        let variable = |name: &str| inherited.get(OsStr::new(name)).map(PathBuf::from);
        let cargo = variable("CARGO_HOME").or_else(|| Some(variable("HOME")?.join(".cargo")));
        let settings = cargo
            .and_then(|home| text_file::read(&home.join("config.toml"), LARGEST_BUILD_FILE).ok());
        self.has_shared_target = settings.is_some_and(|settings| settings.contains("target-dir"));

        let Some(command) = &self.command else { return };
        let words = Vec::from_iter(command.split([' ', '=', '"', '\'', ';', '\n']).map(Path::new));
        let scripts = words.iter().map(|word| here.join(word)).filter(|path| is_code(path));
        let files = BUILD_FILES.iter().map(|name| here.join(name)).chain(scripts);
        let texts = files.filter_map(|path| text_file::read(&path, LARGEST_BUILD_FILE).ok());
        let text = Vec::from_iter(texts.chain([command.clone()])).join("\n");
        let named = HashSet::<&str>::from_iter(
            text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_'),
        );

        let mut digest = Sha256::new();
        for (name, value) in inherited {
            let name = name.to_string_lossy();
            let is_heeded = VARIABLES.split_whitespace().any(|known| known == name)
                || VARIABLE_STARTS.iter().any(|start| name.starts_with(start))
                || name.ends_with("FLAGS")
                || named.contains(&*name);
            if is_heeded && !PASSING_VARIABLES.contains(&&*name) {
                digest.update(format!("{name}={value:?}"));
            }
        }
        for (compiler, flag) in COMPILERS {
            let mut version = Invocation::new(compiler, [flag]);
            // In the work tree, rustup and Go would answer for the version that it pins.
            version.folder = Some(std::env::temp_dir());
            version.timeout = Some(Duration::from_secs(20));
            digest.update(
                supervise::run(&version, &CancelToken::new())
                    .map(|it| it.stdout)
                    .unwrap_or_default(),
            );
        }
        // Any other file may be one that it writes to.
        let inputs = words.into_iter().filter(|path| path.is_absolute() && is_code(path));
        inputs.for_each(|path| drop(add_contents(path, &mut digest)));
        self.surroundings = digest.finalize().to_vec();
    }

    pub(crate) fn add_to_digest(&self, root: &Path, digest: &mut Sha256) -> Result<(), Error> {
        digest.update(format!("{:?} {:?} {:?}", self.command, self.folder, self.env));
        digest.update(&self.surroundings);
        self.copied.add_to_digest(root, digest)
    }

    /// What must be set for anything that runs in `tree`, beyond [`SHARED_FOLDER_VARIABLES`] being unset.
    pub fn variables_for(&self, tree: &Path) -> Vec<(OsString, Option<OsString>)> {
        let own = self.has_shared_target.then(|| tree.join(&self.folder).join("target"));
        own.map(|own| ("CARGO_TARGET_DIR".into(), Some(own.into()))).into_iter().collect()
    }

    pub(crate) fn invocation(&self, tree: &Path) -> Option<Invocation> {
        let mut build = Invocation::of_shell(self.command.as_ref()?);
        build.folder = Some(tree.join(&self.folder));
        build.env.extend(SHARED_FOLDER_VARIABLES.map(|name| (name.into(), None)));
        build.env.extend(self.variables_for(tree));
        build.env.extend(self.env.iter().cloned());
        build.keep_only_tail = true;
        Some(build)
    }
}

fn is_code(path: &Path) -> bool {
    let suffixes = ["c", "cc", "cmake", "cpp", "go", "h", "mk", "patch", "py", "rs", "sh"];
    let has_suffix = path.extension().is_some_and(|own| suffixes.iter().any(|it| own == *it));
    path.is_file() && (has_suffix || supervise::is_executable(path))
}
