//! Shows benchmark results as a table.
//!
//! ```
//! use result_tracker::{Results, RunId, Sample};
//!
//! let mut results = Results::default();
//! for (run, value) in [(0, 990.0), (1, 1000.0), (2, 1010.0)] {
//!     results.add_sample(&["Richards".into()], "score", Sample::new(RunId(run), value));
//! }
//! assert_eq!(
//!     result_report::table(&results),
//!     "Trace     Mean          Spread  Units  Samples\n\
//!      Richards  1000  ± 10.00 (1.0%)  score        3\n"
//! );
//! ```
#![forbid(unsafe_code)]

mod number;
mod table;

pub use table::table;
