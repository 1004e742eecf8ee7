//! Reads PyTorch flight-recorder dumps and logs, and names the rank that hung a distributed job.
//!
//! [`Job::load`] reads a folder or an archive of dumps and logs, and executes nothing in them.
//! [`diagnose`] gives one verdict. It blames a rank only on evidence, and otherwise names candidates.
//!
//! ```
//! use flight_recorder::{Job, Rank, Verdict, diagnose};
//!
//! # fn main() -> Result<(), flight_recorder::LoadError> {
//! let dump = |entries: &str| format!(
//!     r#"{{"version": "2.10", "pg_config": {{"0": {{"ranks": "[0, 1]"}}}}, "entries": [{entries}]}}"#
//! );
//! let waiting = r#"{"process_group": ["0", "default_pg"], "collective_seq_id": 1,
//!                   "profiling_name": "nccl:all_reduce", "state": "started"}"#;
//! let job = Job::from_bytes([(Rank(0), dump(waiting)), (Rank(1), dump(""))])?;
//!
//! let diagnosis = diagnose(&job);
//! assert_eq!((diagnosis.verdict, diagnosis.culprits), (Verdict::Hang, vec![Rank(1)]));
//! println!("{}", diagnosis.findings[0].evidence);
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

// The stages, in order. Each knows only those before it.
mod model;

mod read;

mod evidence;

mod backend;

mod load;

mod program;

mod graph;

mod blame;

mod findings;

pub use evidence::inputs::Loading;
pub use evidence::{LoadError, LoadOptions};
pub use findings::{Blame, Diagnosis, Finding, Kind, SharedStack, Stop, Verdict, diagnose, span};
pub use graph::Wait;
pub use job_log::Quote;
pub use model::{
    Answer, Attempt, Call, Dump, Entry, Frame, Group, Job, LiveRank, LiveRecord, Rank, State,
    Tensors, Unreadable, name_ranks, ranges, user_frame,
};
