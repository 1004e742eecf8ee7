//! What each stage leaves.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Build, Verification};

/// What a cycle made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// A copy of the optimised binary, which no later build replaces.
    pub binary: PathBuf,
    /// Copies of the shared libraries and helper programs that were built with it.
    pub companions: Vec<PathBuf>,
    /// Which build that is. It is the best of those that were tried.
    pub build: Build,
    /// The profile: a file, or for GCC a folder.
    pub profile: PathBuf,
    /// How it compares with the baseline.
    pub verification: Verification,
    /// What is known of its answers.
    pub answers: Answers,
    /// How much of a saved profile no longer fits.
    pub stale: Option<Stale>,
    /// How many functions, or for GCC files too, the compiler found no profile for.
    pub missing_profiles: usize,
    /// How many faults in training leniency let pass.
    pub tolerated: usize,
}

/// What is known of an optimised build's answers. Wrong ones are an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Answers {
    /// There is no `check`, and no output to compare.
    Unchecked,
    /// It printed the same as the baseline, where that agrees with itself.
    Same,
    /// The plan's `check` passed too.
    Checked,
}

/// The part of a saved profile that no longer fits the code.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Stale {
    /// Of all counts, from 0 to 1: the sum of the next two.
    pub share: f64,
    /// In functions whose control flow has changed.
    pub changed: f64,
    /// In functions that the build no longer has.
    pub absent: f64,
    /// The hottest few of them. GCC's profiles have no names.
    pub functions: Vec<String>,
}

/// What [`instrument`](crate::instrument) made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Instrumented {
    /// All that [`train`](crate::train) needs of the build.
    pub folder: PathBuf,
}

/// What [`train`](crate::train) made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The profile: a file, or for GCC a folder.
    pub profile: PathBuf,
    /// How many faults leniency let pass.
    pub tolerated: usize,
}
