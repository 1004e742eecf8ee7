use std::path::PathBuf;

use crate::model::{Rank, Unreadable};

/// Why there is no job to diagnose. One bad file is no such reason: see [`crate::Job::unreadable`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum LoadError {
    /// A path is not there, or its folder cannot be listed.
    #[error("cannot read {}: {cause}", path.display())]
    Folder { path: PathBuf, cause: std::io::Error },
    /// It holds nothing that looks like a dump or a job's log.
    #[error("no flight-recorder dumps or logs in {}: a dump is named like {}0", path.display(), prefix.as_deref().unwrap_or("comm_lib_trace_rank_"))]
    NoDumps { path: PathBuf, prefix: Option<String> },
    /// Two files claim one rank, and neither is from before the other.
    #[error("{} and {} are both rank {rank}, so there are two runs here", first.display(), second.display())]
    TwoRuns { rank: Rank, first: PathBuf, second: PathBuf },
    /// The paths do not say which dump is whose.
    #[error("{} {reason}; name each dump for its global rank, as in rank_5", path.display())]
    AmbiguousNames { path: PathBuf, reason: &'static str },
    /// Two fetches from a running job were saved here.
    #[error("{} and {} are from two fetches; give one's folder", first.display(), second.display())]
    TwoLooks { first: PathBuf, second: PathBuf },
    /// The file of hosts cannot be read.
    #[error("{0}")]
    HostsUnreadable(String),
    /// It does not give each rank one host.
    #[error("{}:{line}: {reason}", path.display())]
    Hosts { path: PathBuf, line: usize, reason: String },
    /// There are fewer attempts than the number asked for.
    #[error("there is no attempt {wanted}: the files are from {}", display_text::counted(*found, "attempt"))]
    NoSuchAttempt { wanted: usize, found: usize },
    /// Every dump and log is unreadable.
    #[error("no dump can be read:\n{}", list(.0))]
    NoneReadable(Vec<Unreadable>),
    /// The progress closure said to stop.
    #[error("cancelled")]
    Cancelled,
}

fn list(files: &[Unreadable]) -> String {
    let lines = files.iter().map(|file| format!("{}: {}", file.path.display(), file.reason));
    display_text::first_few(lines, 5).join("\n")
}
