//! Shows benchmark results and verdicts as a table, Markdown, JSON or a page.
//! Names and other text from a suite stay text in each.
//!
//! ```
//! use result_report::Report;
//! use result_tracker::{Results, RunId, Sample};
//!
//! let mut results = Results::default();
//! for (run, value) in [(0, 990.0), (1, 1000.0), (2, 1010.0)] {
//!     results.add_sample(&["Richards".into()], "score", Sample::new(RunId(run), value));
//! }
//! assert_eq!(
//!     Report::of_one_side(&results).text(),
//!     "Trace     Mean          Spread  Units  Samples\n\
//!      Richards  1000  ± 10.00 (1.0%)  score        3\n"
//! );
//! ```
#![forbid(unsafe_code)]

mod gate_line;
mod grid;
mod json;
mod markdown;
mod number;
mod page;
mod report;
mod section;
mod text;
mod wording;

pub use markdown::MOST_MARKDOWN_BYTES;
pub use number::{Scale, as_given, percent_change, rounded};
pub use report::Report;
pub use section::Section;

/// The colours, type and tables of a page, for other pages to match.
pub const PAGE_STYLE: &str = include_str!("../templates/base.css");
