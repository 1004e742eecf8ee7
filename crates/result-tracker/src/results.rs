use std::collections::HashMap;
use std::time::Duration;

use schemars::JsonSchema;

use crate::{Origin, Remarks, RunId, Sample, Series};

const FAILED_START: &str = "The benchmark ";
const FAILED_END: &str = " failed: ";

/// All that one side measured: the contents of one results file.
#[derive(Clone, Debug, Default, PartialEq, JsonSchema)]
#[schemars(with = "crate::save::File")]
pub struct Results {
    traces: ByGraphs<Series>,
    planned: ByGraphs<PlannedTrace>,
    runnables: ByGraphs<RunnableTimes>,
    errors: Vec<String>,
    origins: Vec<Origin>,
    retries: u64,
    looks: u32,
    notes: Vec<String>,
}

/// A trace that was meant to get values, whether or not it did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlannedTrace {
    /// The names from the suite's root down to this trace.
    pub graphs: Vec<String>,
    /// What its values count.
    pub units: String,
}

/// How a runnable's attempts went.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RunnableTimes {
    /// The names from the suite's root down to this runnable.
    pub graphs: Vec<String>,
    /// One for each attempt, failed ones too.
    pub durations: Vec<Duration>,
    /// The time-out that the suite gave it.
    pub timeout: Duration,
    /// How many of the attempts failed on this side.
    pub failures: u64,
    /// Whether the sides ran at the same time on one core, which lengthens every time.
    pub ran_together: bool,
}

impl Results {
    /// The traces that have values, in the order of their first.
    pub fn traces(&self) -> &[Series] {
        &self.traces.items
    }

    /// The trace with these graphs, if it has a value.
    pub fn trace(&self, graphs: &[String]) -> Option<&Series> {
        self.traces.get(graphs)
    }

    /// Every trace that was planned or has a value.
    pub fn planned(&self) -> &[PlannedTrace] {
        &self.planned.items
    }

    /// The runnables that were attempted.
    pub fn runnables(&self) -> &[RunnableTimes] {
        &self.runnables.items
    }

    /// What went wrong, in order.
    pub fn errors(&self) -> &[String] {
        &self.errors
    }

    /// How many of this side's attempts failed in runs that then succeeded.
    pub fn retries(&self) -> u64 {
        self.retries
    }

    /// Counts more of those.
    pub fn add_retries(&mut self, count: u64) {
        self.retries = self.retries.saturating_add(count);
    }

    /// The runnable that has these graphs, if it was attempted.
    pub fn runnable(&self, graphs: &[String]) -> Option<&RunnableTimes> {
        self.runnables.get(graphs)
    }

    /// The runnable whose output feeds a trace.
    pub fn runnable_of(&self, trace: &[String]) -> Option<&RunnableTimes> {
        let above = (1..=trace.len()).rev().find_map(|depth| self.runnable(&trace[..depth]));
        match self.runnables() {
            // What a harness finds in the output of a command line is not named after that.
            [only] => above.or(Some(only)),
            _ => above,
        }
    }

    /// How many chances a gate had to stop the runs. Each is a chance of a false alarm.
    pub fn looks(&self) -> u32 {
        self.looks.max(1)
    }

    /// Notes that a gate had at least so many.
    pub fn allow_for_looks(&mut self, looks: u32) {
        if looks > self.looks() {
            self.looks = looks;
        }
    }

    /// What a reader should know of how they were measured, each a sentence without its full stop.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Adds one, unless it is there.
    pub fn add_note(&mut self, note: &str) {
        if !self.notes.iter().any(|known| known == note) {
            self.notes.push(note.to_owned());
        }
    }

    /// How they were measured. V8's own files do not say.
    pub fn origins(&self) -> &[Origin] {
        &self.origins
    }

    /// Adds a record of how some of them were measured.
    pub fn add_origin(&mut self, origin: Origin) {
        self.origins.push(origin);
    }

    /// Notes that a trace should get values. Its first units stand.
    pub fn plan_trace(&mut self, graphs: &[String], units: &str) {
        self.planned
            .entry(graphs, || PlannedTrace { graphs: graphs.to_vec(), units: units.to_owned() });
    }

    /// Adds a value to a trace. One that is not finite, or is in other units than the trace's
    /// earlier values, is recorded as an error instead.
    pub fn add_sample(&mut self, graphs: &[String], units: &str, sample: Sample) {
        let Sample { run, value, stddev, remarks } = sample;
        if let Err(error) = self.add_values(graphs, units, &[value], Some(&[run]), stddev, remarks)
        {
            self.add_error(error);
        }
    }

    /// Adds the duration of an attempt. A runnable's first time-out stands.
    pub fn add_duration(&mut self, graphs: &[String], timeout: Duration, duration: Duration) {
        self.runnable_mut(graphs, timeout).durations.push(duration);
    }

    /// Adds an error.
    pub fn add_error(&mut self, error: impl Into<String>) {
        self.errors.push(error.into());
    }

    /// The error for a benchmark that its harness reports as failed.
    pub fn failure_of(graphs: &[String], cause: &str) -> String {
        format!("{FAILED_START}{}{FAILED_END}{cause}", graphs.join("/"))
    }

    /// The name of the benchmark, if `error` is such a [failure](Self::failure_of).
    pub fn failed_benchmark(error: &str) -> Option<&str> {
        Some(error.strip_prefix(FAILED_START)?.split_once(FAILED_END)?.0)
    }

    /// The record of a runnable's attempts, which is started if there is none.
    pub fn runnable_mut(&mut self, graphs: &[String], timeout: Duration) -> &mut RunnableTimes {
        self.runnables.entry(graphs, || RunnableTimes {
            graphs: graphs.to_vec(),
            durations: Vec::new(),
            timeout,
            failures: 0,
            ran_together: false,
        })
    }

    /// `runs` has one for each value.
    pub(crate) fn add_values(
        &mut self,
        graphs: &[String],
        units: &str,
        values: &[f64],
        runs: Option<&[RunId]>,
        mut stddev: Option<String>,
        remarks: Remarks,
    ) -> Result<(), String> {
        self.plan_trace(graphs, units);
        if values.is_empty() {
            return Ok(());
        } else if let Some(value) = values.iter().find(|value| !value.is_finite()) {
            return Err(format!(
                "Test {} has the value {value}, which is not finite.",
                graphs.join("/")
            ));
        }
        let series = self.traces.entry(graphs, || Series::new(graphs, units));
        if series.units() != units {
            return Err(format!(
                "Test {} is in both {:?} and {units:?}.",
                series.name(),
                series.units()
            ));
        }
        series.remarks.absorb(remarks);
        for (index, &value) in values.iter().enumerate() {
            series.push(value, runs.map(|runs| runs[index]), stddev.take());
        }
        Ok(())
    }
}

/// Items in the order of their arrival.
#[derive(Clone, Debug, PartialEq)]
struct ByGraphs<T> {
    items: Vec<T>,
    indexes: HashMap<Vec<String>, usize>,
}

impl<T> Default for ByGraphs<T> {
    fn default() -> Self {
        Self { items: Vec::new(), indexes: HashMap::new() }
    }
}

impl<T> ByGraphs<T> {
    fn get(&self, graphs: &[String]) -> Option<&T> {
        self.indexes.get(graphs).map(|&index| &self.items[index])
    }

    fn entry(&mut self, graphs: &[String], create: impl FnOnce() -> T) -> &mut T {
        let index = self.indexes.get(graphs).copied().unwrap_or_else(|| {
            self.indexes.insert(graphs.to_vec(), self.items.len());
            self.items.push(create());
            self.items.len() - 1
        });
        &mut self.items[index]
    }
}
