use std::io;
use std::path::PathBuf;

/// Why a program could not be run at all. How a run went is in its [`Output`](crate::Output).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum Error {
    /// The system would not start it.
    #[error("cannot start {}: {cause}", program.display())]
    Start { program: PathBuf, cause: io::Error },
    /// It failed after the system's first step, or we could not watch it. It is not running.
    #[error("cannot run {}: {cause}", program.display())]
    Follow { program: PathBuf, cause: io::Error },
    /// A fault of the [`Platform`](crate::Platform) itself.
    #[error(transparent)]
    Platform(Box<dyn std::error::Error + Send + Sync>),
}
