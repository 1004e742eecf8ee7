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
    /// What the user may like to know, in the same form.
    Note(&'a str),
}

/// A part of a cycle. It displays as in `Building the baseline`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Step<'a> {
    /// A run of the build command.
    Build(Build),
    /// A workload.
    Train(&'a Workload),
    /// Merging what they left.
    Merge,
    /// Comparing an optimised build's answers with the baseline's.
    Check(Build),
    /// Measuring the optimised builds against the baseline.
    Verify,
}

/// A way of building the project. It displays as in `PGO and LTO`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Build {
    /// The user's own.
    Baseline,
    /// To record a profile.
    Instrumented,
    /// By that profile.
    Pgo,
    /// With link-time optimisation, and no profile.
    Lto,
    /// With both.
    PgoAndLto,
}

impl Build {
    /// What it does with profiles.
    pub fn phase(self) -> Phase {
        match self {
            Self::Baseline | Self::Lto => Phase::Baseline,
            Self::Instrumented => Phase::Instrumented,
            Self::Pgo | Self::PgoAndLto => Phase::Optimized,
        }
    }

    pub(crate) fn has_lto(self) -> bool {
        matches!(self, Self::Lto | Self::PgoAndLto)
    }

    /// All are equally long, since the length of a path or a variable can change a program's speed.
    pub(crate) fn side_name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Instrumented => "training",
            Self::Pgo => "profiled",
            Self::Lto => "lto-only",
            Self::PgoAndLto => "lto-both",
        }
    }
}

impl fmt::Display for Build {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Baseline => "baseline",
            Self::Instrumented => "instrumented",
            Self::Pgo => "PGO",
            Self::Lto => "LTO",
            Self::PgoAndLto => "PGO and LTO",
        })
    }
}

/// What a build does with profiles. It displays as the build command gets it in `PGO_PHASE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Nothing.
    Baseline,
    /// It records one.
    Instrumented,
    /// It uses one.
    Optimized,
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Build(build) => formatter.write_str(match build {
                Build::Baseline => "Building the baseline",
                Build::Instrumented => "Building with instrumentation",
                Build::Pgo => "Building with the profile",
                Build::Lto => "Building with LTO",
                Build::PgoAndLto => "Building with the profile and LTO",
            }),
            Self::Check(build) => write!(formatter, "Checking the answers of the {build} build"),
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
