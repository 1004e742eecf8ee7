//! What was read from one output.

use std::collections::HashSet;
use std::fmt;

use result_tracker::{Machine, Origin, Results, Revision, RunId, Sample};

/// The benchmarks in one output.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    /// In the order in which they were printed.
    pub measurements: Vec<Measurement>,
    /// The benchmarks that failed. One that was skipped is in neither list.
    pub failures: Vec<Failure>,
    /// How much the harness ran them.
    pub work: Work,
    /// The machine, as far as the harness tells. What it does not tell is empty.
    pub machine: Machine,
    /// The commit, if the harness records it.
    pub revision: Option<Revision>,
}

/// One quantity of one benchmark.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measurement {
    pub(crate) name: Name,
    /// Times are in nanoseconds, sizes in bytes and rates by the second, however they were printed.
    pub units: String,
    /// One for each process. There is at least one, and all are finite.
    pub values: Vec<f64>,
}

/// A benchmark that ran and gave no value. It displays as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Failure {
    pub(crate) name: Name,
    /// What the harness said.
    pub cause: String,
}

/// How much a harness ran its benchmarks. Most go on for a set time, so that the cost of the whole
/// process says nothing of their speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Work {
    /// Nothing suggests that it varies.
    #[default]
    Fixed,
    /// A digest of each benchmark's count of iterations.
    Iterations(u64),
    /// The harness chooses, and does not say.
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Name {
    /// A package or a program.
    pub(crate) group: Option<String>,
    pub(crate) benchmark: String,
    /// Go's `-8`, if every benchmark had it.
    pub(crate) dropped_suffix: Option<String>,
    /// Empty for the benchmark's main quantity.
    pub(crate) metric: Vec<String>,
}

impl Name {
    fn graphs(&self) -> Vec<String> {
        self.group.iter().chain([&self.benchmark]).chain(&self.metric).cloned().collect()
    }

    fn restore_suffix(&mut self) {
        self.benchmark += &self.dropped_suffix.take().unwrap_or_default();
    }
}

impl Measurement {
    /// Any package or program, the benchmark, and for all but its main quantity a word for that.
    pub fn graphs(&self) -> Vec<String> {
        self.name.graphs()
    }

    /// The graphs, joined by `/`.
    pub fn name(&self) -> String {
        self.graphs().join("/")
    }

    /// One value for all the processes: their geometric mean, where there is one.
    pub fn value(&self) -> f64 {
        let count = self.values.len() as f64;
        match self.values[..] {
            [only] => only,
            ref all if all.iter().all(|&value| value > 0.0) => {
                (all.iter().map(|value| value.ln()).sum::<f64>() / count).exp()
            }
            ref all => all.iter().map(|value| value / count).sum(),
        }
    }
}

impl Failure {
    /// Those that its main quantity would have had.
    pub fn graphs(&self) -> Vec<String> {
        self.name.graphs()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&Results::failure_of(&self.graphs(), &self.cause))
    }
}

impl Reading {
    /// Makes the names of readings that will be compared agree.
    ///
    /// Go's `-8` is dropped where every benchmark has it. If another reading has a name with that
    /// ending, it was part of the name or of a `-cpu` list, and comes back.
    pub fn align(readings: &mut [&mut Self]) {
        let names = readings.iter().flat_map(|reading| &reading.measurements);
        let known: HashSet<(Option<String>, String)> =
            names.map(|own| (own.name.group.clone(), own.name.benchmark.clone())).collect();
        let is_known_whole = |own: &Measurement| {
            let mut name = own.name.clone();
            name.restore_suffix();
            own.name.dropped_suffix.is_some() && known.contains(&(name.group, name.benchmark))
        };
        for reading in readings {
            if reading.measurements.iter().any(is_known_whole) {
                reading.measurements.iter_mut().for_each(|own| own.name.restore_suffix());
                reading.failures.iter_mut().for_each(|own| own.name.restore_suffix());
            }
        }
    }

    /// Each process becomes a run, and each failure an error.
    pub fn into_results(self) -> Results {
        let mut results = Results::default();
        for measurement in &self.measurements {
            let graphs = measurement.graphs();
            for (run, &value) in (0..).zip(&measurement.values) {
                results.add_sample(&graphs, &measurement.units, Sample::new(RunId(run), value));
            }
        }
        self.failures.iter().for_each(|failure| results.add_error(failure.to_string()));
        if self.machine != Machine::default() || self.revision.is_some() {
            let mut origin = Origin::default();
            origin.machine = self.machine;
            origin.revision = self.revision;
            results.add_origin(origin);
        }
        results
    }
}
