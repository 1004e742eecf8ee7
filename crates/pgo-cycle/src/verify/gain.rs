//! What was measured, and what it comes to.

use result_compare::{Change, Comparison, Direction, Interval, Verdict};
use result_tracker::Results;

use crate::Build;

/// The chance of calling a gain real that is not.
const ALPHA: f64 = 0.05;

/// How the optimised builds compare with the baseline.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Verification {
    /// That of the delivered build, unless nothing was measured.
    pub measurement: Option<Measurement>,
    /// Each build that was measured, and its gain.
    pub builds: Vec<(Build, Option<Gain>)>,
    /// Whether some of the work was also trained on, which flatters the gain.
    pub is_on_training_work: bool,
    /// Whether running the builds together is worth trying, should the gain be unproven.
    pub could_run_together: bool,
}

/// One optimised build against the baseline.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Measurement {
    /// The baseline's results.
    pub baseline: Results,
    /// The optimised build's.
    pub optimized: Results,
    /// The one against the other.
    pub comparison: Comparison,
    pub(super) gain: Option<Gain>,
}

/// How many times as good the optimised build is: above 1 is better, whatever the units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gain {
    /// The estimate.
    pub factor: f64,
    /// Its 95% interval, unless there were too few runs.
    pub interval: Option<Interval>,
    /// Whether it is real.
    pub verdict: Verdict,
}

impl Verification {
    /// By a command's wall time or its figure, or by the geometric mean of a suite's traces if their
    /// units say which way is better.
    pub fn gain(&self) -> Option<Gain> {
        self.measurement.as_ref()?.gain
    }
}

impl Gain {
    /// Each of the `builds` is another chance of a false gain, and the verdict allows for that.
    pub(super) fn of(change: &Change, builds: usize) -> Option<Self> {
        let is_luck = change.adjusted_p_value.is_some_and(|chance| chance * builds as f64 >= ALPHA);
        let verdict = match change.verdict {
            Verdict::Improved if builds > 1 && is_luck => Verdict::Inconclusive,
            verdict => verdict,
        };
        let ratio = change.ratio?;
        Some(match change.direction? {
            Direction::HigherIsBetter => Self { factor: ratio, interval: change.interval, verdict },
            _ => {
                let invert =
                    |ends: Interval| Interval { low: ends.high.recip(), high: ends.low.recip() };
                Self { factor: ratio.recip(), interval: change.interval.map(invert), verdict }
            }
        })
    }
}
