//! Writes the diagnosis of a distributed PyTorch job as text, JSON, a page or a timeline.
//!
//! These are the outputs of `fr-read`, for a program that makes the diagnosis itself.
//!
//! ```
//! use flight_recorder::{Job, Rank, diagnose};
//! use flight_report::{Report, TextOptions};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let dump = |entries: &str| format!(
//!     r#"{{"version": "2.10", "pg_config": {{"0": {{"ranks": "[0, 1]"}}}}, "entries": [{entries}]}}"#
//! );
//! let waiting = r#"{"process_group": ["0", "default_pg"], "collective_seq_id": 1,
//!                   "profiling_name": "nccl:all_reduce", "state": "started"}"#;
//! let job = Job::from_bytes([(Rank(0), dump(waiting)), (Rank(1), dump(""))])?;
//! let diagnosis = diagnose(&job);
//!
//! let text = flight_report::text(&job, &diagnosis, &TextOptions::default());
//! assert!(text.starts_with("HANG: the culprit is rank 1"));
//! let json = serde_json::to_value(Report::new(&job, &diagnosis))?;
//! assert_eq!(json["culprits"][0], 1);
//! assert!(flight_report::page(&job, &diagnosis).contains("<h1>HANG"));
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

mod data;
mod listing;
mod page;
mod pickle;
mod selection;
mod stacks;
mod text;
mod timeline;
mod wording;

pub use data::Report;
pub use listing::listing;
pub use page::page;
pub use pickle::write_pickle;
pub use selection::Selection;
pub use text::{TextOptions, text};
pub use timeline::write_timeline;
