use std::io;
use std::path::{Path, PathBuf};

use supervise::Ending;

use crate::Phase;

const REBUILD: &str = "The build command must compile everything again with the flags that it is handed: make needs -B, and a variable such as CFLAGS that a Makefile sets must include {flags}";

/// Why a cycle gave no verified binary.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum Error {
    /// A command's first word is no program.
    #[error("{} is not a program", named.display())]
    NoProgram { named: PathBuf },
    /// A file or a folder of ours could not be made.
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    /// A path would not survive being put into a command.
    #[error("cannot use {}: {cause}", path.display())]
    Path { path: PathBuf, cause: &'static str },
    /// Another cycle has the work folder.
    #[error("another cycle is at work in {}", folder.display())]
    InUse { folder: PathBuf },
    /// The build command did not succeed.
    #[error("the {phase} build {ending}. All its output is in {}, and ends:\n{last_lines}", log.display())]
    Build { phase: Phase, ending: Ending, log: PathBuf, last_lines: String },
    /// It succeeded, but the binary is not what its flags should have made it.
    #[error("the {phase} build did not rebuild {}: {sign}. {REBUILD}", binary.display())]
    NotRebuilt { phase: Phase, binary: PathBuf, sign: &'static str },
    /// The compiler went on without the profile, or without much of it.
    #[error("the compiler ignored the profile: {sign}. The build's output is in {}", log.display())]
    Ignored { sign: String, log: PathBuf },
    /// Cargo could not say what to build, or with which flags.
    #[error("{0}")]
    Cargo(String),
    /// A suite cannot run.
    #[error("{}: {cause}", path.display())]
    Suite { path: PathBuf, cause: String },
    /// Training or merging failed. The raw profiles stay in `folder`.
    #[error("{cause}\nThe raw profiles are in {}", folder.display())]
    Training { cause: Box<dyn std::error::Error + Send + Sync>, folder: PathBuf },
    /// The verification did not run to its end on both builds.
    #[error("the gain could not be measured: {0}")]
    Verify(String),
    /// The binary cannot be read, or trained.
    #[error(transparent)]
    Binary(#[from] pgo::BinaryError),
    /// Its profiles need an `llvm-profdata` that is not there.
    #[error(transparent)]
    Tool(#[from] pgo::ToolError),
    /// A command would not start.
    #[error(transparent)]
    Start(#[from] supervise::Error),
    /// The token was cancelled.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Write { path: path.to_owned(), cause }
    }
}
