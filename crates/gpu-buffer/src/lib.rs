//! Carries a profiler's trace records to a callback, and never loses one quietly.
//!
//! Any number of threads write records into one half of a [`Buffer`], while a background thread
//! hands the other half to the callback, which reads them in place. Every write ends in one of
//! three ways: the record is delivered once, it is counted as dropped, or the write is an error.
//!
//! ```
//! use std::sync::mpsc;
//! use gpu_buffer::{Buffer, Options};
//!
//! gpu_buffer::plain! {
//!     struct Kernel { start: u64, end: u64 }
//! }
//! const TRACING: u32 = 1;
//! const KERNEL: u32 = 7;
//!
//! # fn main() -> Result<(), gpu_buffer::Error> {
//! let (sender, durations) = mpsc::channel();
//! let buffer = Buffer::new(Options::new(1 << 20), move |batch| {
//!     for record in batch.records().filter(|record| record.kind() == KERNEL) {
//!         let kernel: &Kernel = record.get().expect("this kind is a Kernel");
//!         sender.send(kernel.end - kernel.start).unwrap();
//!     }
//! })?;
//!
//! buffer.write(TRACING, KERNEL, &Kernel { start: 100, end: 140 })?;
//! buffer.flush()?;
//! assert_eq!(durations.try_recv(), Ok(40));
//! buffer.destroy()
//! # }
//! ```

mod batch;
mod buffer;
mod callback_thread;
mod deadlock;
mod delivery;
mod error;
mod head;
mod options;
#[allow(unsafe_code, reason = "each module states its invariants")]
mod raw;
mod registry;
mod shared;
#[cfg_attr(loom, path = "sync/model.rs")]
#[cfg_attr(not(loom), path = "sync/real.rs")]
mod sync;
mod thread_exit;

pub use batch::{Batch, Record};
pub use buffer::{Buffer, Handle, Outcome};
pub use callback_thread::CallbackThread;
pub use error::Error;
pub use options::{MAX_SIZE, Options, Ordering, Policy};
pub use raw::plain::Plain;
pub use registry::BufferId;
#[cfg(loom)]
pub use thread_exit::clean_up;
