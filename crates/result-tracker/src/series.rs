use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Remarks;

/// A run's number among all the runs that led to one results file, from 0.
/// With two sides, both halves of a pair have the same one.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct RunId(pub u64);

/// One value of one trace.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// The run that gave it.
    pub run: RunId,
    /// The value.
    pub value: f64,
    /// The benchmark's own standard deviation, as it printed it.
    pub stddev: Option<String>,
    /// What else is known of it.
    pub remarks: Remarks,
}

impl Sample {
    /// A sample with no standard deviation.
    pub fn new(run: RunId, value: f64) -> Self {
        Self { run, value, stddev: None, remarks: Remarks::default() }
    }
}

/// The values of one trace. There is at least one, and all are finite.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    graphs: Vec<String>,
    units: String,
    values: Vec<f64>,
    runs: Option<Vec<RunId>>,
    stddev: Option<String>,
    pub(crate) remarks: Remarks,
    /// Welford's running sums: the confidence rule asks after every run.
    mean: f64,
    squared_deviations: f64,
}

impl Series {
    pub(crate) fn new(graphs: &[String], units: &str) -> Self {
        Self {
            graphs: graphs.to_vec(),
            units: units.to_owned(),
            values: Vec::new(),
            runs: Some(Vec::new()),
            stddev: None,
            remarks: Remarks::default(),
            mean: 0.0,
            squared_deviations: 0.0,
        }
    }

    pub(crate) fn push(&mut self, value: f64, run: Option<RunId>, stddev: Option<String>) {
        self.values.push(value);
        match (&mut self.runs, run) {
            (Some(runs), Some(run)) => runs.push(run),
            _ => self.runs = None,
        }
        if stddev.is_some() {
            self.stddev = stddev;
        }
        let deviation = value - self.mean;
        self.mean += deviation / self.values.len() as f64;
        self.squared_deviations += deviation * (value - self.mean);
    }

    /// The names from the suite's root down to this trace.
    pub fn graphs(&self) -> &[String] {
        &self.graphs
    }

    /// The graphs, joined by `/`.
    pub fn name(&self) -> String {
        self.graphs.join("/")
    }

    /// What the values count.
    pub fn units(&self) -> &str {
        &self.units
    }

    /// The values, in the order of their runs.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The run behind each value. V8's own files do not say.
    pub fn runs(&self) -> Option<&[RunId]> {
        self.runs.as_deref()
    }

    /// The last standard deviation that the benchmark itself printed.
    pub fn reported_stddev(&self) -> Option<&str> {
        self.stddev.as_deref()
    }

    /// What else is known of the values.
    pub fn remarks(&self) -> &Remarks {
        &self.remarks
    }

    /// The arithmetic mean.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The sample standard deviation, which takes two values.
    pub fn spread(&self) -> Option<f64> {
        let count = self.values.len();
        (count > 1).then(|| (self.squared_deviations / (count - 1) as f64).sqrt())
    }
}
