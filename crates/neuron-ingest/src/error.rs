use std::io;
use std::path::{Path, PathBuf};

/// What stops a whole step. A fault of one file is a [`Problem`](crate::Problem), and one of a
/// profile is in its [`Outcome`](crate::Outcome).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum Error {
    /// A file or folder in the data path cannot be used.
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    /// Another process holds the data path.
    #[error("another ingest is using {}; try again when it has finished", data_path.display())]
    Locked { data_path: PathBuf },
    /// The state is damaged, or from a later release.
    #[error("{}:{line}: {cause}; without this file, everything is ingested again", path.display())]
    State { path: PathBuf, line: usize, cause: String },
    /// A filter is no valid pattern.
    #[error("{pattern:?} is not a valid pattern: {cause}")]
    Pattern { pattern: String, cause: String },
    /// The explorer would not start.
    #[error(transparent)]
    Explorer(#[from] supervise::Error),
    /// The token was cancelled.
    #[error("interrupted")]
    Cancelled,
}

pub(crate) fn failed_to(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Io { action, path: path.to_owned(), cause }
}

/// Our own message for a file that is cut short needs no more words.
pub(crate) fn cannot_read(cause: &io::Error) -> String {
    let text = cause.to_string();
    match cause.kind() {
        io::ErrorKind::UnexpectedEof if text.starts_with("it is truncated") => text,
        io::ErrorKind::UnexpectedEof => format!("it is truncated ({text})"),
        _ => format!("cannot read it: {text}"),
    }
}
