//! Builds, trains, rebuilds and verifies a profile-guided build with clang, GCC or rustc.
//!
//! A [`Plan`] comes from a file, or from a Cargo package. [`run`] takes it through the whole cycle.
//! [`instrument`], [`train`] and [`build_from`] are its stages, for running apart.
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

mod answers;
mod building;
mod cargo;
mod cycle;
mod error;
mod event;
mod options;
mod outcome;
mod plan;
mod profile;
mod stages;
mod toolchain;
mod verify;
mod work;

pub use cargo::{CargoPlan, CargoTarget};
pub use error::Error;
pub use event::{Build, Event, Phase, Step};
pub use options::Options;
pub use outcome::{Answers, Instrumented, Outcome, Stale, Trained};
pub use plan::{
    Artifact, Command, Compiler, Figure, Plan, PlanError, Product, Ready, Server, Stop, Verify,
    Work, Workload,
};
pub use stages::{build_from, instrument, run, train};
pub use verify::{Gain, Measurement, Verification};
