//! Slices, instants, counters, flows and GPU tracks, from a running program to a Perfetto trace.
//!
//! An event costs its thread a reading of the clock and a write to a [`gpu_buffer`]. The buffer's
//! callback thread encodes the trace. There is no daemon.
//!
//! ```
//! use gpu_trace::{Event, Tracer};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("app.pftrace");
//! let tracer = Tracer::create(&path, gpu_trace::options())?;
//! let (launch, queue) = (tracer.name("launch"), tracer.name("GPU 0, queue 0"));
//!
//! let slice = tracer.slice(Event::new(launch).flows(&[1]));
//! drop(slice);
//!
//! // Later, on any thread, when the device has told its times.
//! let start = gpu_trace::now();
//! tracer.complete(Event::new("matmul").ending_flows(&[1]), queue, start, start + 40_000);
//! tracer.close()?;
//! # Ok(()) }
//! ```
//!
//! With the feature `tracing`, `Layer` records the spans and events of that crate.

mod clock;
mod encoder;
mod error;
mod event;
mod glossary;
#[allow(unsafe_code, reason = "it calls the system")]
mod kept_file;
#[cfg(feature = "tracing")]
mod layer;
mod output;
mod perfetto;
mod record;
mod recover;
mod sink;
#[allow(unsafe_code, reason = "it calls the system")]
mod system;
mod thread_slices;
mod tracer;
mod writing;

pub use clock::now;
pub use encoder::Summary;
pub use error::Error;
pub use event::{Arg, Event, Name, Value};
pub use gpu_buffer::{Options, Ordering, Policy};
#[cfg(feature = "tracing")]
pub use layer::Layer;
pub use recover::{Recovered, recover};
pub use tracer::{Tracer, options};
pub use writing::{OpenSlice, Slice};
