//! Says whether sets of benchmark results really differ.
//!
//! Each trace gets the ratio candidate / baseline, its 95% interval and a [`Verdict`]. The chance
//! of any false alarm is held to 5% over all the traces together. Nothing here does I/O.
//!
//! ```
//! use result_compare::{Gate, Pairing, Settings, Verdict, compare};
//! use result_tracker::{Results, RunId, Sample};
//!
//! # fn main() -> Result<(), result_compare::UnequalCounts> {
//! let (mut baseline, mut candidate) = (Results::default(), Results::default());
//! // The machine drifts by far more than the change, but alike for both halves of a pair.
//! let pairs = [(100.0, 105.1), (131.0, 137.3), (92.0, 96.7), (150.0, 157.2), (117.0, 123.0)];
//! for (run, (old, new)) in (0..).zip(pairs) {
//!     baseline.add_sample(&["Sort".into()], "ms", Sample::new(RunId(run), old));
//!     candidate.add_sample(&["Sort".into()], "ms", Sample::new(RunId(run), new));
//! }
//!
//! let comparison = compare(&baseline, &candidate, &Settings::new(Pairing::Paired))?;
//! assert_eq!(comparison.rows[0].change.verdict, Verdict::Regressed);
//! assert_eq!(Gate::new(0.03).judge(&comparison).regressed, [0]);
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

mod agreement;
mod caveats;
mod compare;
mod comparison;
mod direction;
mod effect;
mod estimate;
mod explanation;
mod failures;
mod family;
mod gate;
mod looks;
mod modes;
mod note;
mod novelty;
mod overall;
mod precision;
mod ranking;
mod rare;
mod rounding;
mod row;
mod samples;
mod slow_path;

pub use agreement::chance_of_agreement;
pub use caveats::Caveat;
pub use compare::{Pairing, Settings, UnequalCounts, compare, compare_sides};
pub use comparison::{Change, Comparison, Interval, Overall, Row, Summary, Verdict};
pub use direction::Direction;
pub use estimate::trimmed_mean;
pub use explanation::{Costs, Explanation, FunctionChange};
pub use failures::Failures;
pub use gate::{Decision, Gate, Ruling};
pub use looks::GateRule;
pub use note::Note;
pub use precision::PrecisionRule;
pub use ranking::{Rank, Ranking};

/// Keeps a change of exactly 10% from passing a bound of 10% through rounding.
const SLACK: f64 = 1e-12;
