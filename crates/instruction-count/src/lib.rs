//! Counts the instructions that a program and its children run outside the kernel.
//!
//! The hardware's counters give the total, where a machine has them. valgrind's cachegrind works
//! anywhere, some tens of times slower, and also tells each function's share.
//!
//! ```no_run
//! use instruction_count::Counter;
//! use supervise::{CancelToken, Invocation};
//!
//! # fn main() -> Result<(), instruction_count::Error> {
//! let counter = Counter::best("/usr/bin".as_ref())?;
//! let sort = Invocation::new("sort", ["data.txt"]);
//! let counted = counter.count(&sort, |run| supervise::run(run, &CancelToken::new()))?;
//! println!("{} instructions, by {counter}", counted.total);
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

mod cachegrind;
mod counter;
#[cfg(target_os = "linux")]
mod hardware;

pub use cachegrind::add_cachegrind_costs;
pub use counter::{Counted, Counter, Error};
