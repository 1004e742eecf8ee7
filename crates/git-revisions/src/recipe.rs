//! How each revision is built, and what else a build depends on.

use std::collections::BTreeMap;
use std::ffi::OsString;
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
    pub(crate) copied: Overlay,
    /// A digest of what a build depends on outside the repository.
    surroundings: Vec<u8>,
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

    /// Notes the compilers' versions, the `inherited` variables that builds heed, and the files
    /// that the command names by absolute paths. A kept build is used only if they are as they were.
    pub fn note_surroundings(&mut self, inherited: &BTreeMap<OsString, OsString>) {
        let Some(command) = &self.command else { return };
        let mut digest = Sha256::new();
        for (name, value) in inherited {
            let name = name.to_string_lossy();
            let is_heeded = VARIABLES.split_whitespace().any(|known| known == name)
                || VARIABLE_STARTS.iter().any(|start| name.starts_with(start))
                || (name.ends_with("FLAGS") && !["MAKEFLAGS", "MFLAGS"].contains(&&*name))
                || command.contains(&format!("${name}"))
                || command.contains(&format!("${{{name}"));
            if is_heeded {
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
        let words = command.split([' ', '=', '"', '\'', ';', '\n']).map(Path::new);
        // One that it writes to is no input.
        let inputs = words.filter(|path| path.is_absolute() && is_code(path));
        inputs.for_each(|path| drop(add_contents(path, &mut digest)));
        self.surroundings = digest.finalize().to_vec();
    }

    pub(crate) fn add_to_digest(&self, root: &Path, digest: &mut Sha256) -> Result<(), Error> {
        digest.update(format!("{:?} {:?} {:?}", self.command, self.folder, self.env));
        digest.update(&self.surroundings);
        self.copied.add_to_digest(root, digest)
    }

    pub(crate) fn invocation(&self, tree: &Path) -> Option<Invocation> {
        let mut build = Invocation::of_shell(self.command.as_ref()?);
        build.folder = Some(tree.join(&self.folder));
        build.env.extend(SHARED_FOLDER_VARIABLES.map(|name| (name.into(), None)));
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
