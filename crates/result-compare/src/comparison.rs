//! What a comparison found.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Caveat, Direction, Pairing};

/// Two sides' results, compared.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// One for each trace that either side planned or has, in the candidate's order.
    pub rows: Vec<Row>,
    /// The geometric mean of the ratios, if any can be averaged.
    pub overall: Option<Overall>,
    /// How values were matched.
    pub pairing: Pairing,
    /// The fraction within which a change counts as none.
    pub tolerance: f64,
    /// What a reader must know before trusting the rest.
    pub caveats: Vec<Caveat>,
}

/// One trace.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Row {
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
}

impl Row {
    /// The graphs, joined by `/`.
    pub fn name(&self) -> String {
        self.graphs.join("/")
    }
}

/// The values of one side that were used.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Summary {
    /// Their median.
    pub median: f64,
    /// How many runs gave them.
    pub runs: usize,
}

/// The geometric mean over traces. Totals are left out, as are traces with a value of zero or less.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Overall {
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
            Self::Inconclusive => "inconclusive",
            Self::Unchanged => "unchanged",
        }
    }
}

/// What is special about a row. It displays as a short phrase.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    /// Neither side has a value.
    NoValues,
    /// Only the candidate has.
    NoBaseline,
    /// Only the baseline has.
    NoCandidate,
    /// Both have, but never from the same run.
    NoPairs,
    /// The baseline is in these other units.
    OtherUnits(String),
    /// There is no interval.
    TooFewRuns,
    /// The interval excludes no change, but so many traces would give such a one by chance.
    CouldBeChance,
    /// A value is zero or less.
    ByDifference,
    /// Trimming left out pairs that are far from the rest and on one side, as a rare slow path would be.
    #[non_exhaustive]
    Lopsided {
        /// How many.
        pairs: usize,
        /// Whether the candidate's values are the higher in them.
        are_higher: bool,
    },
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::NoValues => "no run gave values",
            Self::Lopsided { pairs, are_higher } => {
                return write!(
                    formatter,
                    "but far {} in {pairs} pairs",
                    if *are_higher { "higher" } else { "lower" }
                );
            }
            Self::NoBaseline => "no values for the baseline",
            Self::NoCandidate => "no values for the candidate",
            Self::NoPairs => "no run gave both sides a value",
            Self::OtherUnits(units) => return write!(formatter, "the baseline is in {units}"),
            Self::TooFewRuns => "too few runs",
            Self::CouldBeChance => "could still be chance",
            Self::ByDifference => "has values of zero or less",
        })
    }
}
