//! Finds AWS Neuron profiles, gets each into Neuron Explorer once, and sums them up.
//!
//! An ingest is three steps: [`discover`] reads headers and pairs files, [`plan`] names the profiles
//! and compares them with the [`State`], and [`execute`] runs the explorer.
//!
//! ```no_run
//! use neuron_ingest::{ExecuteOptions, Explorer, PlanOptions, Store, discover, execute, plan};
//! use supervise::CancelToken;
//!
//! # fn main() -> Result<(), neuron_ingest::Error> {
//! let cancel = CancelToken::new();
//! let explorer = Explorer::new("/opt/aws/neuron/bin/neuron-explorer");
//! let mut store = Store::open("data".as_ref())?;
//!
//! let found = discover(&["profiles"], &cancel)?;
//! let mut options = PlanOptions::default();
//! options.explorer_version = Some(explorer.version(&cancel)?);
//! let plan = plan(&found.runs, store.state(), &options);
//! let outcomes = execute(plan, &explorer, &mut store, &ExecuteOptions::default(), &cancel, |_| {});
//! assert!(outcomes.iter().all(|outcome| !outcome.status.is_failure()));
//! # Ok(()) }
//! ```
//!
//! [`summarise`] reads the traces itself, and [`diff`] says what changed between two runs:
//!
//! ```no_run
//! use neuron_ingest::{SummaryOptions, diff, discover, summarise};
//!
//! # fn main() -> Result<(), neuron_ingest::Error> {
//! let cancel = supervise::CancelToken::new();
//! let runs = discover(&["before", "after"], &cancel)?.runs;
//! let sum_up = |run| summarise(run, None, &SummaryOptions::default(), &cancel, |_, _| {});
//! let (before, after) = (sum_up(&runs[0])?, sum_up(&runs[1])?);
//! for change in diff(&before, &after) {
//!     println!("{}: {:?}, most of all {:?}", change.name, change.time_ratio(), change.engines().first());
//! }
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

mod diff;
mod discover;
mod draft;
mod error;
mod execute;
mod explorer;
mod file;
mod item;
mod landing;
mod naming;
mod neff;
mod ntff;
mod ntrace;
mod plan;
mod problem;
mod run;
mod selection;
mod signature;
mod state;
mod summary;
mod timeline;
mod trace_name;

pub use diff::{Change, EngineChange, Match, OpcodeChange, diff};
pub use discover::{Found, discover};
pub use error::Error;
pub use execute::{Event, ExecuteOptions, Outcome, Status, execute};
pub use explorer::Explorer;
pub use file::ProfileFile;
pub use item::{Item, Kind, Need};
pub use naming::NameStyle;
pub use neff::Neff;
pub use plan::{Plan, PlanOptions, plan};
pub use problem::{Problem, Severity};
pub use run::{Run, Session, Trace};
pub use selection::Selection;
pub use state::{State, Store};
pub use summary::{
    Activity, Executions, Figures, OpcodeTime, Program, RankFigures, Source, Summary,
    SummaryOptions, summarise,
};
pub use timeline::write_timeline;
