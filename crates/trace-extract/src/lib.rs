//! Reads measurements out of a benchmark's output, with patterns in the dialect of Python 3.11.
//!
//! ```
//! use trace_extract::{Extractor, Pattern, Rule, Trace};
//!
//! # fn main() -> Result<(), trace_extract::PatternError> {
//! let rule = Rule::new(Pattern::new(r"^Richards: (.+)$")?);
//! let traces = [Trace::measured(vec!["Octane".into(), "Richards".into()], "score".into(), rule)];
//!
//! let readings = Extractor::new(&traces).read("warming up\nRichards: 1_250.5\n");
//! assert_eq!(readings[0].value, Some(1250.5));
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

mod choice;
mod extract;
mod filter;
mod matcher;
mod nearest;
mod number;
mod pattern;
mod printed_unit;
mod surroundings;
mod template;
mod trace;
mod translate;
mod unit;
mod value;

pub use choice::Choice;
pub use extract::{Extractor, PrintedUnit, Reading};
pub use filter::NameFilter;
pub use nearest::NearMiss;
pub use number::parse_number;
pub use pattern::{Pattern, PatternError};
pub use template::{TemplateError, fill_template};
pub use trace::{Rule, Trace};
pub use unit::in_base_units;
