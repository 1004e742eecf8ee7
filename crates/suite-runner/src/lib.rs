//! Runs benchmark suites or command lines on several sides, with warm-up, repeats and retries.
//!
//! A [`Schedule`] checks all that the runs will need. Running it reports [`Event`]s, and always
//! returns what was measured. An [`Experiment`] adds the tuning of the machine and a journal.
//!
//! ```
//! use platform_desktop::Desktop;
//! use suite_model::{Arch, Plan};
//! use suite_runner::{Engine, Event, Options, Schedule};
//! use supervise::CancelToken;
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let folder = tempfile::tempdir()?;
//! let suite = folder.path().join("Demo.json");
//! std::fs::write(&suite, r#"{main: "Speed: 42", run_count: 3, results_regexp: "Speed: (.+)"}"#)?;
//!
//! let plan = Plan::load(&suite, Arch::host()?)?;
//! // `echo` stands in for d8 here: it prints the name of the main file.
//! let schedule = Schedule::new([plan], Options::new(Engine::new("/bin/echo")))?;
//! let outcome = schedule.run(&mut Desktop::default(), &CancelToken::new(), |event| {
//!     if let Event::RunnableStarting { runnable, .. } = event {
//!         println!("running {}", runnable.name());
//!     }
//! });
//!
//! assert!(outcome.is_success());
//! let speed = &outcome.primary.traces()[0];
//! assert_eq!((speed.name().as_str(), speed.values()), ("Demo", &[42.0; 3][..]));
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

mod build_folder;
mod command;
mod command_line;
mod d8_compat;
mod event;
mod experiment;
mod explain;
mod job;
mod measure;
mod options;
mod order;
mod outcome;
mod pipeline;
mod preflight;
mod run;
mod schedule;
mod setup;
mod side;
mod twins;
mod warm_up;

pub use build_folder::{BuildFolderError, find_build_folder};
pub use event::{Attempt, Event};
pub use experiment::{Device, Experiment, StartError};
pub use explain::ExplainError;
pub use job::Job;
pub use options::{Engine, Options};
pub use order::Order;
pub use outcome::{Outcome, Stop};
pub use preflight::missing_files;
pub use run::SHORTEST_SHARED_RUN;
pub use schedule::{Refusal, Schedule, Suite};
pub use setup::SetupError;
pub use side::Side;
pub use warm_up::WarmUp;
