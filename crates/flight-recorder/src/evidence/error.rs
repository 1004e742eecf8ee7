use std::path::PathBuf;

use crate::model::{Rank, Unreadable};

/// Why there is no job to diagnose. One bad file is no such reason: see [`crate::Job::unreadable`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum LoadError {
    /// The folder cannot be listed.
    #[error("cannot read {}: {cause}", path.display())]
    Folder { path: PathBuf, cause: std::io::Error },
    /// It holds nothing that looks like a dump.
    #[error("no flight-recorder dumps in {}, or up to three folders below it: a dump is named like {}0", path.display(), prefix.as_deref().unwrap_or("comm_lib_trace_rank_"))]
    NoDumps { path: PathBuf, prefix: Option<String> },
    /// Two files claim one rank, and neither is from before the other.
    #[error("{} and {} are both rank {rank}, so there are two runs here", first.display(), second.display())]
    TwoRuns { rank: Rank, first: PathBuf, second: PathBuf },
    /// There are fewer attempts than the number asked for.
    #[error("there is no attempt {wanted}: the dumps are from {}", display_text::counted(*found, "attempt"))]
    NoSuchAttempt { wanted: usize, found: usize },
    /// Every dump is unreadable.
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
