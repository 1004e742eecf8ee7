//! Runs a benchmark suite's plan on a platform, with warm-up, repeats, retries and two sides.
//!
//! A [`Schedule`] checks all that the runs will need. Running it reports [`Event`]s, and always
//! returns what was measured.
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
mod d8_compat;
mod event;
mod measure;
mod options;
mod order;
mod outcome;
mod preflight;
mod run;
mod schedule;
mod setup;
mod warm_up;

pub use build_folder::{BuildFolderError, find_build_folder};
pub use event::{Attempt, Event};
pub use options::{Engine, Options, Side};
pub use order::Order;
pub use outcome::{Outcome, Stop};
pub use preflight::missing_files;
pub use schedule::{Job, Refusal, Schedule, Suite};
pub use setup::SetupError;
pub use warm_up::WarmUp;
