//! Carries a profiler's trace records to a callback, and never loses one quietly.
//!
//! Any number of threads write records into one half of a [`Buffer`], while a background thread
//! hands the other half to the callback, which reads them in place. Every write ends in one of
//! three ways: the record is delivered once, it is counted as dropped, or the write is an error.
//!
//! It is made to be a guest. A signal handler or an allocator hook may write, and the program's exit
//! delivers what is left. With [`Policy::KeepNewest`] it is a flight recorder, and in a
//! [`file`](Options::file) it outlives a crash.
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
#![cfg_attr(loom, allow(dead_code, reason = "a model neither forks nor exits"))]

mod batch;
mod buffer;
mod callback_thread;
mod courier;
mod delivery;
mod directory;
mod entry;
mod error;
#[cfg(not(loom))]
mod exit;
mod file;
mod handle;
mod head;
mod host;
mod id;
mod item;
mod mend;
mod options;
#[cfg(not(loom))]
#[allow(unsafe_code, reason = "it calls the system")]
mod os;
#[cfg(any(feature = "bytemuck", feature = "zerocopy"))]
mod plain_crates;
mod policy;
#[allow(unsafe_code, reason = "each module states its invariants")]
mod raw;
mod registry;
mod requests;
mod shared;
mod slow_write;
mod snapshot;
mod sync;
mod thread_state;
mod waits;
mod writing;

pub use batch::Batch;
pub use buffer::Buffer;
pub use callback_thread::CallbackThread;
pub use error::{Error, FileProblem};
pub use file::recover::{Recovered, recover};
pub use handle::{Handle, thread_id};
pub use head::MAX_SIZE;
pub use id::BufferId;
pub use options::Options;
#[cfg(not(loom))]
pub use os::uncancellable;
pub use policy::{Ordering, Outcome, Policy};
pub use raw::plain::Plain;
pub use raw::record::Record;
pub use snapshot::Snapshot;
#[cfg(loom)]
pub use sync::end_thread;
