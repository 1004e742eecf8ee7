use std::fmt;

use pgo::Share;
use supervise::Activity;

use crate::Workload;

/// Something that happened in a cycle.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// This has begun.
    Starting(Step<'a>),
    /// A build or a workload has done this.
    Running(Activity<'a>),
    /// Each workload that left a profile, and its part in the merged one. It comes only if there are several.
    Shares(&'a [(&'a Workload, Share)]),
    /// This many pairs have been measured, of at least so many.
    Measured(u64, u64),
    /// What the user should know, as a sentence without its full stop.
    Warning(&'a str),
}

/// A part of a cycle. It displays as in `Building the baseline`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Step<'a> {
    /// One of the three builds.
    Build(Phase),
    /// A workload.
    Train(&'a Workload),
    /// Merging what they left.
    Merge,
    /// Comparing the last build with the first.
    Verify,
}

/// One of the three builds. It displays as the build command gets it in `PGO_PHASE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// With no flags of ours.
    Baseline,
    /// To record a profile.
    Instrumented,
    /// By that profile.
    Optimized,
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Build(Phase::Baseline) => formatter.write_str("Building the baseline"),
            Self::Build(Phase::Instrumented) => {
                formatter.write_str("Building with instrumentation")
            }
            Self::Build(Phase::Optimized) => formatter.write_str("Building with the profile"),
            Self::Train(workload) => {
                write!(formatter, "Training on {}", display_text::printable(&workload.name))
            }
            Self::Merge => formatter.write_str("Merging the profiles"),
            Self::Verify => formatter.write_str("Measuring the gain"),
        }
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Baseline => "baseline",
            Self::Instrumented => "instrumented",
            Self::Optimized => "optimized",
        })
    }
}
