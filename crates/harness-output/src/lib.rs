//! Reads what benchmark harnesses print: Google Benchmark, `go test -bench`, criterion, divan,
//! libtest, pyperf, pytest-benchmark, hyperfine, JMH, and a plain list of names, units and values.
//!
//! It finds the benchmarks, converts their units, and leaves out warm-ups, aggregates and failed
//! rows. Iterations of one process are not independent, so each process gives one value.
//!
//! ```
//! use harness_output::{Format, read};
//!
//! # fn main() -> Result<(), harness_output::Error> {
//! let reading = read("parse/small             time:   [1.1 µs 1.2 µs 1.3 µs]\n", Format::Auto)?;
//! let parse = &reading.measurements[0];
//! assert_eq!((parse.name().as_str(), parse.units.as_str()), ("parse/small", "ns"));
//! assert_eq!(parse.values, [1200.0]);
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

mod documents;
mod format;
mod harnesses;
mod load;
mod prefixes;
mod reading;
mod sheet;

pub use format::{Error, Format, UnknownFormat, read};
pub use load::{LoadError, Saved};
pub use reading::{Failure, Measurement, Reading, Work};
