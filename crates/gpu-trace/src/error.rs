use std::io;
use std::path::PathBuf;

/// Why a trace could not be made, written or recovered.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum Error {
    #[error(transparent)]
    Buffer(#[from] gpu_buffer::Error),
    #[error("cannot write {}: {cause}", path.display())]
    #[non_exhaustive]
    Output { path: PathBuf, cause: io::Error },
    #[error("{}: a running program is writing a trace to it", path.display())]
    #[non_exhaustive]
    InUse { path: PathBuf },
    #[error("{}: this buffer holds a program's own records, and not a tracer's", path.display())]
    #[non_exhaustive]
    NotATrace { path: PathBuf },
}
