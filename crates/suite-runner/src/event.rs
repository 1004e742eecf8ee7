use std::time::Duration;

use supervise::{Ending, Invocation};

use crate::{Job, Side};

/// Something that happened while a schedule ran. No event comes while a benchmark is running.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub enum Event<'a> {
    /// The filter or the shard passed over a runnable.
    #[non_exhaustive]
    Skipped { name: &'a str },
    /// A runnable's turn has come. Under a stopping rule or a gate, `planned_runs` is the least.
    #[non_exhaustive]
    RunnableStarting { runnable: &'a Job, planned_runs: u32 },
    /// A process is about to start.
    #[non_exhaustive]
    AttemptStarting { attempt: Attempt<'a>, invocation: &'a Invocation },
    /// It has ended.
    #[non_exhaustive]
    AttemptFinished {
        attempt: Attempt<'a>,
        ending: Ending,
        duration: Duration,
        stdout: &'a str,
        stderr: &'a str,
    },
    /// A processor has rewritten its output.
    #[non_exhaustive]
    Processed { attempt: Attempt<'a>, stdout: &'a str },
    /// The tick processor has summed up its profile.
    #[non_exhaustive]
    Profiled { attempt: Attempt<'a>, summary: &'a str, stderr: &'a str },
    /// An attempt failed, and another follows.
    #[non_exhaustive]
    Retrying { runnable: &'a Job },
    /// A run is over: recorded, or failed in every attempt.
    #[non_exhaustive]
    RunFinished { runnable: &'a Job, succeeded: bool },
    /// A journal had this many of the runnable's runs, which are not repeated.
    #[non_exhaustive]
    Resumed { runnable: &'a Job, runs: u64 },
    /// How far the widest of the runnable's intervals reaches, at a look under a precision rule.
    #[non_exhaustive]
    Precision { runnable: &'a Job, reach: f64 },
    /// The lowest level among the runnable's traces, after a run under a confidence rule.
    #[non_exhaustive]
    Confidence { runnable: &'a Job, level: f64 },
    /// The gate has yet to decide a runnable, which goes on from `runs` to its `next_look`.
    #[non_exhaustive]
    Undecided { runnable: &'a Job, runs: u64, next_look: u64 },
    /// Something that the user may like to know.
    #[non_exhaustive]
    Note { message: &'a str },
    /// An error went into one side's results.
    #[non_exhaustive]
    Error { side: Side, message: &'a str },
    /// Something failed that does not touch the results.
    #[non_exhaustive]
    Warning { message: &'a str },
}

/// One execution of a runnable on one side.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Attempt<'a> {
    /// What runs.
    pub runnable: &'a Job,
    /// On which side.
    pub side: Side,
    /// Which of the runnable's runs it is for, from 0.
    pub run: u64,
    /// Whether its output will be thrown away.
    pub is_warm_up: bool,
}
