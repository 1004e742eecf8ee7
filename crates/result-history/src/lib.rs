//! Finds the steps in a history of benchmark results.
//!
//! All traces of a run met the same machine. So what they have in common is taken out first, and
//! each is then searched for steps among its own drift and spikes. A lasting step in what they have
//! in common may be the code or the machine, and is reported once.
//!
//! ```
//! use result_compare::{Pairing, Settings, Verdict};
//! use result_history::{Entry, History};
//! use result_tracker::{Results, RunId, Sample};
//!
//! let entries = (0..30).map(|commit| {
//!     let time = if commit < 20 { 100.0 } else { 110.0 } + f64::from(commit % 3);
//!     let mut results = Results::default();
//!     results.add_sample(&["Parse".into()], "ms", Sample::new(RunId(0), time));
//!     Entry::new(format!("{commit}.json"), &results)
//! });
//! let history = History::new(entries.collect());
//!
//! let changes = history.analyse(&Settings::new(Pairing::Unpaired)).changes;
//! assert_eq!((changes.len(), changes[0].verdict), (1, Verdict::Regressed));
//! assert_eq!(history.commits[changes[0].at].file, "20.json");
//! ```
#![forbid(unsafe_code)]

mod analysis;
mod builds;
mod change;
mod common;
mod entry;
mod folder;
mod gate;
mod history;
mod machine;
mod names;
mod order;
mod robust;
mod series;
mod setting;

pub use analysis::{Analysis, Curve};
pub use change::{Change, Size};
pub use entry::Entry;
pub use folder::{Folder, FolderError, Unread};
pub use gate::{Charge, Ruling};
pub use history::{Commit, History, Trace};
