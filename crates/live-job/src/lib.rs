//! Fetches the dumps and stacks of a running PyTorch job from its debug servers.
//!
//! [`fetch`] looks at every rank twice, and writes a folder that `flight-recorder` reads. It
//! changes nothing in the job.
//!
//! ```no_run
//! use std::ops::ControlFlow;
//! use std::path::Path;
//!
//! use flight_recorder::{Job, LoadOptions, diagnose};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let options = live_job::Options::default();
//! let workers = live_job::find_workers(&["node0:29500".to_owned()], &options)?;
//! live_job::fetch(&workers, Path::new("saved"), &options, |_| {})?;
//!
//! let job = Job::load(Path::new("saved"), &LoadOptions::default(), |_| ControlFlow::Continue(()))?;
//! println!("{:?}", diagnose(&job).verdict);
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

mod address;
mod error;
mod fetch;
mod find;
mod http;
mod store;

use std::time::Duration;

pub use address::Address;
pub use error::Error;
pub use fetch::{Fetching, fetch};
pub use find::{Worker, find_workers};

/// How long to wait.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// For each request.
    pub timeout: Duration,
    /// Between the two looks.
    pub interval: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(5), interval: Duration::from_secs(5) }
    }
}
