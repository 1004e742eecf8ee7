//! Reads the logs of a distributed PyTorch job: who timed out where, and what failed first.
//!
//! [`scan`] reads one file, of any size, and keeps only the lines that matter. [`attempts`] puts
//! the files together. Neither blames a rank: the `flight-recorder` crate does that.
//!
//! ```
//! use job_log::{Cause, attempts, scan};
//!
//! let text = "\
//! 1: [rank1]: Traceback (most recent call last):
//! 1: [rank1]: KeyError: 'label'
//! srun: error: node1: task 1: Exited with exit code 1
//! ";
//! let (log, outcome) = scan("job.log".as_ref(), text.as_bytes());
//! assert!(outcome.is_ok());
//!
//! let last = &attempts(vec![log])[0];
//! let failure = &last.failures[0];
//! assert_eq!((failure.rank, failure.cause), (Some(1), Cause::Exception));
//! assert_eq!((failure.quotes[0].line, last.hosts[&1].as_str()), (2, "node1"));
//! ```
#![forbid(unsafe_code)]

mod attempt;
mod event;
mod facts;
mod lines;
mod restarts;
mod scan;
mod segments;

pub use attempt::attempts;
pub use facts::{
    Attempt, Cause, Counters, Failure, Frame, Group, Quote, RankLog, Symptom, TimeOfYear, Timeout,
};
pub use scan::{Log, scan};
