//! Submits a Slurm job array, follows its tasks, and cancels it. Slurm does all the scheduling.
//!
//! It needs `sbatch`, `squeue` and `scancel` on PATH, and no accounting.
//!
//! ```no_run
//! use slurm_array::{Array, Phase};
//!
//! # fn main() -> Result<(), slurm_array::Error> {
//! let mut array = Array::submit("shard.sh".as_ref(), 8, "logs".as_ref(), &["--time=60".to_owned()])?;
//! while array.tasks().iter().any(|task| task.phase != Phase::Ended) {
//!     std::thread::sleep(std::time::Duration::from_secs(5));
//!     array.refresh()?;
//! }
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

mod array;
mod task;

pub use array::{Array, Error};
pub use task::{Phase, Task};
