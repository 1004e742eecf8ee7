//! A journal is one of these on each line, as JSON.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Origin, Remarks};

pub(super) const VERSION: u64 = 1;

/// What the runs depend on, as a value for each name. A journal resumes only under the same.
///
/// Settings at their defaults are left out, so that a new one does not orphan old journals.
pub type Setup = BTreeMap<String, String>;

/// Starts the name of a [`Setup`]'s entry for a program that a command line mentions. The runs may
/// create such a file, so it is compared only if the journal has an entry for it.
pub const FOUND_PROGRAM: &str = "the program ";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Line {
    PerfwrightJournal {
        version: u64,
        setup: Setup,
    },
    Origin(Box<Origin>),
    Run(FinishedRun),
    /// A step of a search, whose runs are not known beforehand.
    Step(serde_json::Value),
}

/// A run, or a pair, with all that it added to the results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FinishedRun {
    /// The runnable's place among those that run, from 0.
    pub job: usize,
    /// Which of its runs this is, from 0.
    pub run: u64,
    /// From the last side to the first, so that V8's primary leads.
    pub sides: Vec<SideRun>,
    /// How the last attempt ended, if every one failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// Whether the sides ran at the same time on one core.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub together: bool,
    /// Why they did not, though that was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub in_turn_because: Option<String>,
    /// If a gate asked for this run: how many chances it had to stop.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub looks: Option<u32>,
}

impl FinishedRun {
    /// A run in which nothing has happened yet on any of its `sides`.
    pub fn new(job: usize, run: u64, sides: usize) -> Self {
        let sides = vec![SideRun::default(); sides];
        Self { job, run, sides, failure: None, together: false, in_turn_because: None, looks: None }
    }
}

/// One side's share of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SideRun {
    /// One for each attempt.
    pub durations: Vec<Duration>,
    /// How many of those failed on this side.
    #[serde(default)]
    pub failed_attempts: u64,
    /// One for each of the runnable's traces, unless the run failed.
    pub values: Vec<Option<f64>>,
    /// Standard deviations that the benchmark printed, by the trace's place.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub stddevs: BTreeMap<usize, String>,
    /// What else is known of the values, likewise.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub remarks: BTreeMap<usize, Remarks>,
    /// The graphs, units and value of each trace that a harness gave.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub found: Vec<(Vec<String>, String, f64)>,
    /// What went wrong in reading the values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<String>,
}
