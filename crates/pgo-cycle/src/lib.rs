//! Builds, trains, rebuilds and verifies a profile-guided build with clang or rustc.
//!
//! A [`Plan`] comes from a file, or from a Cargo package. [`run`] takes it through the whole cycle.
//!
//! ```no_run
//! use pgo_cycle::{Event, Options, Plan};
//! use supervise::CancelToken;
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let plan = Plan::load("pgo.json5".as_ref())?;
//! let options = Options::new(std::env::vars_os());
//! let outcome = pgo_cycle::run(&plan, &options, &CancelToken::new(), |event| {
//!     if let Event::Warning(message) = event {
//!         eprintln!("{message}");
//!     }
//! })?;
//! if let Some(gain) = outcome.verification.gain() {
//!     println!("{} is {:.2} times as fast", outcome.binary.display(), gain.factor);
//! }
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

mod build;
mod cargo;
mod complaints;
mod cycle;
mod error;
mod event;
mod flags;
mod options;
mod plan;
mod verify;
mod work;

pub use cargo::CargoTarget;
pub use cycle::{Outcome, run};
pub use error::Error;
pub use event::{Event, Phase, Step};
pub use options::Options;
pub use plan::{Command, Compiler, Plan, PlanError, Verify, Work, Workload};
pub use verify::{Gain, Verification};
