//! What a comparison found.

use schemars::JsonSchema;
use serde::Serialize;

use crate::effect::{Scale, Test};
use crate::rare::{Evidence, Family};
use crate::slow_path::FarRuns;
use crate::{Caveat, Direction, Failures, Note, Pairing, Ranking};

/// Each candidate's results, compared with the baseline's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// One for each candidate and each trace that it or the baseline planned or has. Those of a
    /// trace are together, and the traces are in the candidates' order.
    pub rows: Vec<Row>,
    /// The geometric mean of each candidate's ratios, if any can be averaged.
    pub overalls: Vec<Overall>,
    /// The sides from best to worst, if there are more than two and a trace that ranks them.
    pub ranking: Option<Ranking>,
    /// How values were matched.
    pub pairing: Pairing,
    /// The fraction within which a change counts as none.
    pub tolerance: f64,
    /// What a reader must know before trusting the rest.
    pub caveats: Vec<Caveat>,
    pub(crate) family: Family,
}

impl Comparison {
    /// Whether more precise runs could settle a trace that has no verdict.
    pub fn is_left_open_by_noise(&self) -> bool {
        let is_open =
            |change: &Change| change.verdict == Verdict::Inconclusive && change.test.is_some();
        self.rows.iter().any(|row| is_open(&row.change) && !row.ran_together)
    }
}

/// One trace of one candidate.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// The candidate's place among the sides. The baseline's is 0.
    pub side: usize,
    /// The names from the suite's root down to this trace.
    pub graphs: Vec<String>,
    /// What its values count.
    pub units: String,
    /// The baseline's values, if it has any.
    pub baseline: Option<Summary>,
    /// The candidate's.
    pub candidate: Option<Summary>,
    /// From the one to the other.
    pub change: Change,
    /// Why there is no ratio, or a weaker verdict than it suggests.
    pub note: Option<Note>,
    /// Whether its sides ran at the same time on one core, which lengthens every time.
    pub ran_together: bool,
    /// The change of the usual run. It is `change`, unless something rare overrules it.
    pub(crate) usual: Change,
    pub(crate) tolerance: f64,
    pub(crate) far_runs: Option<FarRuns>,
    pub(crate) slow_path: Evidence,
    pub(crate) failures: Option<Failures>,
    pub(crate) flakiness: Evidence,
}

impl Row {
    /// The graphs, joined by `/`.
    pub fn name(&self) -> String {
        self.graphs.join("/")
    }

    /// Whether its runnable is shown to crash or time out more often on the candidate.
    pub fn fails_more_often(&self) -> bool {
        self.flakiness == Evidence::Proven
    }

    /// The group whose total it is, if it is one.
    pub(crate) fn total_of(&self) -> Option<&[String]> {
        let (last, group) = self.graphs.split_last()?;
        (last == "Total" && !group.is_empty()).then_some(group)
    }

    /// Moves the sides' levels apart by just the change. Two medians can differ by far more, or
    /// the other way, when the machine drifts.
    pub(crate) fn align_levels(&mut self) {
        let (Some(old), Some(new)) = (&mut self.baseline, &mut self.candidate) else { return };
        if let Some(difference) = self.change.difference {
            new.level = (old.level + difference).clamp(f64::MIN, f64::MAX);
        } else if let Some(ratio) = self.change.ratio {
            new.level = (old.level * ratio).min(f64::MAX);
        }
    }

    /// Shows the means of all runs in place of the usual run.
    pub(crate) fn go_by_means(&mut self, far_runs: &FarRuns) {
        let ([old, new], change) = (far_runs.means, &mut self.change);
        let has_ratio = change.ratio.is_some() && old > 0.0;
        let ratio = |relative: f64| (1.0 + relative).clamp(0.0, f64::MAX);
        change.ratio = has_ratio.then(|| ratio(far_runs.relative));
        change.interval = has_ratio.then(|| far_runs.relative_interval.map(ratio));
        change.difference = (!has_ratio).then_some(new - old);
        change.difference_interval = None;
        change.relative = Some(far_runs.relative);
        change.relative_interval = Some(far_runs.relative_interval);
        for (side, mean) in [(&mut self.baseline, old), (&mut self.candidate, new)] {
            side.iter_mut().for_each(|side| side.level = mean);
        }
    }
}

/// The values of one side that were used.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Summary {
    /// Their median.
    pub median: f64,
    /// What tables show. The baseline's is its median, and the candidate's is that with the change
    /// applied. If a slow path decides the verdict, both are means.
    pub level: f64,
    /// How many runs gave them.
    pub runs: usize,
}

/// The geometric mean over traces. Totals are left out, as are traces with a value of zero or less.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Overall {
    /// The candidate's place among the sides.
    pub side: usize,
    /// How many traces are in it.
    pub traces: usize,
    /// Where directions are mixed, scores and rates are inverted, so that lower is better.
    pub change: Change,
}

/// How the candidate differs from the baseline. Every number is finite.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// The conclusion.
    pub verdict: Verdict,
    /// Which way is better, if that is known.
    pub direction: Option<Direction>,
    /// Candidate / baseline.
    pub ratio: Option<f64>,
    /// The ratio's 95% interval.
    pub interval: Option<Interval>,
    /// Candidate - baseline, where values of zero or less rule out logarithms.
    pub difference: Option<f64>,
    /// The difference's 95% interval.
    pub difference_interval: Option<Interval>,
    /// Two-sided, for this trace alone.
    pub p_value: Option<f64>,
    /// The same, allowing for all the others. Below 0.05, the change is taken to be real.
    pub adjusted_p_value: Option<f64>,
    /// The change as a fraction of the baseline's magnitude, which is infinite if that is zero.
    pub(crate) relative: Option<f64>,
    pub(crate) relative_interval: Option<Interval>,
    pub(crate) test: Option<(Test, Scale)>,
}

impl Change {
    pub(crate) fn missing(direction: Option<Direction>) -> Self {
        Self {
            verdict: Verdict::Missing,
            direction,
            ratio: None,
            interval: None,
            difference: None,
            difference_interval: None,
            p_value: None,
            adjusted_p_value: None,
            relative: None,
            relative_interval: None,
            test: None,
        }
    }
}

/// A range of plausible values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// Its lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Interval {
    /// `rising` must not reverse the ends.
    pub(crate) fn map(self, rising: impl Fn(f64) -> f64) -> Self {
        Self { low: rising(self.low), high: rising(self.high) }
    }
}

/// The conclusion about one trace. Those that need attention sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The candidate is really worse.
    Regressed,
    /// A side has nothing to compare.
    Missing,
    /// It really differs, and which way is better is not known.
    Changed,
    /// It is really better.
    Improved,
    /// Only the candidate has the trace.
    New,
    /// The runs show neither a change nor that there is none.
    Inconclusive,
    /// The interval lies within the tolerance.
    Unchanged,
}

impl Verdict {
    /// Its name in reports, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Regressed => "regressed",
            Self::Missing => "missing",
            Self::Changed => "changed",
            Self::Improved => "improved",
            Self::New => "new",
            Self::Inconclusive => "inconclusive",
            Self::Unchanged => "unchanged",
        }
    }
}
