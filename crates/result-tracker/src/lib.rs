//! Collects benchmark results, reads and writes V8's results file, and keeps a journal of runs.
//!
//! ```
//! use result_tracker::{Results, RunId, Sample};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let graphs = ["Octane".to_owned(), "Richards".to_owned()];
//! let mut results = Results::default();
//! results.add_sample(&graphs, "score", Sample::new(RunId(0), 990.0));
//! results.add_sample(&graphs, "score", Sample::new(RunId(1), 1010.0));
//!
//! let folder = tempfile::tempdir()?;
//! results.save(&folder.path().join("results.json"))?;
//! let stored = Results::load(&folder.path().join("results.json"))?;
//! assert_eq!(stored.traces()[0].mean(), 1000.0);
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

mod confidence;
mod journal;
mod load;
mod merge;
mod origin;
mod python_json;
mod remarks;
mod results;
mod revision;
mod save;
mod secrets;
mod series;

pub use confidence::ConfidenceRule;
pub use journal::{FOUND_PROGRAM, FinishedRun, Journal, JournalError, Setup, SideRun};
pub use load::LoadError;
pub use merge::MergeError;
pub use origin::{BadShard, Machine, Origin, Role, Shard};
pub use remarks::Remarks;
pub use results::{PlannedTrace, Results, RunnableTimes};
pub use revision::Revision;
pub use secrets::Secrets;
pub use series::{RunId, Sample, Series};

/// The version of what we keep under the file's `perfwright` key.
const FORMAT_VERSION: u64 = 1;
