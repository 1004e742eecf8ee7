use std::io;
use std::path::{Path, PathBuf};

/// Why there is no commit, or no build.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum Error {
    /// git or the shell could not be started.
    #[error(transparent)]
    Run(#[from] supervise::Error),
    /// git refused.
    #[error("git {command} failed in {}: {message}", folder.display())]
    Git { command: String, folder: PathBuf, message: String },
    /// The repository has no such commit.
    #[error("`{name}` names no commit{}", if *is_shallow { SHALLOW } else { "" })]
    NoCommit { name: String, is_shallow: bool },
    /// A commit's files could not be had.
    #[error("cannot check out {name}: {cause}")]
    Checkout { name: String, cause: Box<Error> },
    /// The build's command failed.
    #[error("the build of {name} {ending}. Its log is {}, and ends:\n{tail}", log.display())]
    Build { name: String, ending: String, log: PathBuf, tail: String },
    /// The build changed a file that all revisions share.
    #[error(
        "the build of {name} wrote {}, which every revision would share; have it build and install inside its own checkout, as into a virtual environment that it makes there",
        path.display()
    )]
    WroteOutside { name: String, path: PathBuf },
    /// The build compiled a source of the work tree, and none of its own.
    #[error(
        "the build of {name} compiled {} in place of its own sources; have it use relative paths",
        path.display()
    )]
    ReadWorkTree { name: String, path: PathBuf },
    /// The system refused.
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    /// The token was cancelled.
    #[error("interrupted")]
    Interrupted,
}

const SHALLOW: &str = "; this clone is shallow, so `git fetch --unshallow` may bring it";

impl Error {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}
