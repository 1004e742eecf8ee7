use std::fmt;

use display_text::counted;

use crate::Failures;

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
    /// The values may not be what the suite meant, for this reason.
    InDoubt(String),
    /// The units are only a default, so there is no direction.
    NoUnits,
    /// Trimming left out runs that are far from the rest and on one side, as a rare slow path would be.
    #[non_exhaustive]
    Lopsided {
        /// How many.
        runs: usize,
        /// Whether the candidate's values are the higher in them.
        are_higher: bool,
    },
    /// Such runs decide the verdict, so the change is that of the mean of all runs.
    #[non_exhaustive]
    ByMean {
        /// How many.
        runs: usize,
        /// Whether the candidate's values are the higher in them.
        are_higher: bool,
    },
    /// The candidate crashes or times out more often.
    Fails(Failures),
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::NoValues => "no run gave values",
            Self::Lopsided { runs, are_higher } => {
                return write!(formatter, "but {}", far(*runs, *are_higher));
            }
            Self::ByMean { runs, are_higher } => {
                return write!(formatter, "by the mean: {}", far(*runs, *are_higher));
            }
            Self::Fails(Failures { failed: [old, new], attempts: [_, attempts] }) => {
                return write!(formatter, "{new} of {attempts} attempts failed, against {old}");
            }
            Self::InDoubt(doubt) => doubt,
            Self::NoUnits => "the suite gives no units",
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

fn far(runs: usize, are_higher: bool) -> String {
    format!("far {} in {}", if are_higher { "higher" } else { "lower" }, counted(runs, "run"))
}
