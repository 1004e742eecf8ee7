use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::executions::Executions;
use super::figures::{Figures, Source};
use crate::Neff;

/// One program, over all its ranks.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Program {
    /// Its name. Different NEFFs with one name get what tells them apart.
    pub name: String,
    /// The slowest rank's time, which the others wait for, and the mean of every other figure.
    pub figures: Figures,
    /// How much longer the slowest rank took than the fastest, as a share of that. One rank has none.
    pub skew: Option<f64>,
    /// Each rank's own figures.
    pub ranks: Vec<RankFigures>,
    /// Whether its time is from a replay.
    pub is_replay: bool,
    /// Whether its time is that of a first execution, which can be a millisecond longer than the rest.
    pub is_cold: bool,
    /// Its executions in the job itself, on the slowest rank, if a system trace has them.
    pub executions: Option<Executions>,
    /// Whether an execution began on some rank and never ended, as in a job that hung.
    pub has_unended_execution: bool,
    /// The slowest device trace over time, if we could read it.
    pub activity: Option<Activity>,
    /// The kinds of machine that it ran on.
    pub instance_types: BTreeSet<String>,
    /// Its name before anything was added to that.
    pub(crate) plain_name: String,
    pub(crate) neffs: Vec<Neff>,
}

/// When each engine was busy.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Activity {
    /// How long the execution took.
    pub seconds: f64,
    /// For each engine, the share of each of some equal stretches of that.
    pub engines: BTreeMap<&'static str, Vec<f32>>,
}

/// One rank of a program.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RankFigures {
    /// The worker's folder, if any.
    pub worker: Option<String>,
    /// The rank or core in the trace's name.
    pub rank: Option<u32>,
    /// How many executions the figures are the mean of. From a system trace, they are the median.
    pub executions: usize,
    /// What it did.
    #[serde(flatten)]
    pub figures: Figures,
}

impl Program {
    /// The time of the execution that its engines' shares are of. It is another than its own if that
    /// is from a system trace.
    pub fn traced_seconds(&self) -> f64 {
        let is_from_system = self.figures.sources.get("seconds") == Some(&Source::SystemTrace);
        let traced = self.activity.as_ref().filter(|_| is_from_system);
        traced.map_or(self.figures.seconds, |activity| activity.seconds)
    }
}
