//! What can go wrong in training.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use supervise::{Ending, ServerError};

use crate::{Damaged, MergeError};

/// A way in which a workload has lost counts. It displays as what follows the workload's name.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum Fault {
    /// A command did not succeed. `last_words` is the last line that it printed, if any.
    #[error("{ending}{}{last_words}", if last_words.is_empty() { "" } else { ": " })]
    Failed { ending: Ending, last_words: String },
    /// The runtime could not write a profile, which leaves the exit code as it is.
    #[error("could not write a profile: {0}")]
    Runtime(String),
    /// Children were killed, and a killed process writes nothing.
    #[error("left children that were still running {}s later, so their counts are lost", .0.as_secs_f64())]
    Outlived(Duration),
    /// This many instrumented processes started, and wrote nothing.
    #[error("lost the counts of processes that ended by a signal, abort, _exit or exec: {0}")]
    Unwritten(usize),
    /// Instrumented processes did much of the work, and wrote nothing.
    #[error("lost the counts of {:.2}s of work in {}, which ended by a signal, abort, _exit or exec", time.as_secs_f64(), program.display())]
    LostWork { program: PathBuf, time: Duration },
    /// The counts are far too few for the CPU time.
    #[error("left {counts} counts for {:.2}s of CPU time, where instrumented code makes hundreds of millions a second. {cause}", time.as_secs_f64())]
    TooFewCounts { counts: u128, time: Duration, cause: String },
    /// Nothing that it ran was instrumented, or ended normally.
    #[error("left no profile: it ran no instrumented program, or none that ended by `exit`")]
    NoProfile,
    /// A server writes its counts only if it exits by itself.
    #[error(
        "left no profile: its server {0}. It must be instrumented, and return from `main` or call `exit` when it is told to stop"
    )]
    ServerLeftNone(Ending),
    /// Some files are no profiles. Other damage shows when they are merged.
    #[error("left a damaged profile: {}", crate::merge::list(.0))]
    Damaged(Vec<Damaged>),
}

/// Why training stopped. The raw profiles stay where they are.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum TrainError {
    /// A workload lost counts.
    #[error("{workload} {fault}")]
    Fault { workload: String, fault: Fault },
    /// A workload's server did not run as it should.
    #[error("in {workload}, {cause}")]
    Server { workload: String, cause: ServerError },
    /// The folder for the profiles cannot be used.
    #[error("cannot put profiles in {}: {cause}", folder.display())]
    Folder { folder: PathBuf, cause: io::Error },
    /// A command would not start.
    #[error(transparent)]
    Start(#[from] supervise::Error),
    /// The profiles could not be looked at.
    #[error(transparent)]
    Read(#[from] MergeError),
    /// The token was cancelled.
    #[error("interrupted")]
    Interrupted,
}
