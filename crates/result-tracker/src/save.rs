use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Number;

use crate::{FORMAT_VERSION, Origin, Remarks, Results, RunId, Series, python_json};

#[derive(Serialize, JsonSchema)]
pub(crate) struct File<'a> {
    #[serde(flatten)]
    v8: V8Keys<'a>,
    perfwright: OwnKeys<'a>,
}

#[derive(Serialize, JsonSchema)]
struct V8Keys<'a> {
    traces: Vec<Trace<'a>>,
    /// Empty only if the results are complete.
    errors: &'a [String],
    runnables: Vec<Runnable<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Trace<'a> {
    /// The names from the suite's root down.
    graphs: &'a [String],
    units: &'a str,
    /// In the order of their runs.
    results: &'a [f64],
    /// What `stddev_regexp` last matched, or nothing.
    stddev: &'a str,
}

#[derive(Serialize, JsonSchema)]
struct Runnable<'a> {
    /// The names from the suite's root down.
    graphs: &'a [String],
    /// Seconds for each attempt.
    durations: Vec<f64>,
    /// Seconds, written as an integer if they are whole.
    timeout: Number,
}

/// What V8's runner does not write.
#[derive(Serialize, JsonSchema)]
struct OwnKeys<'a> {
    #[schemars(extend("const" = FORMAT_VERSION))]
    version: u64,
    /// Every planned trace.
    traces: Vec<Planned<'a>>,
    /// How many attempts failed in runs that then succeeded.
    #[serde(skip_serializing_if = "is_zero")]
    retries: u64,
    /// The runnables that had failed attempts, or whose sides ran together.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    runnables: Vec<Attempts>,
    /// How many chances a gate had to stop the runs, if more than one.
    #[serde(skip_serializing_if = "Option::is_none")]
    looks: Option<u32>,
    /// What a reader should know of how they were measured.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notes: &'a [String],
    /// One for each invocation or shard.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    origins: &'a [Origin],
}

#[derive(Serialize, JsonSchema)]
struct Planned<'a> {
    /// The names from the suite's root down.
    graphs: &'a [String],
    units: &'a str,
    /// The run that gave each result.
    runs: Option<&'a [RunId]>,
    #[serde(flatten)]
    remarks: Option<&'a Remarks>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Attempts {
    /// The names from the suite's root down.
    pub(crate) graphs: Vec<String>,
    /// How many attempts failed on this side.
    pub(crate) failures: u64,
    /// Whether the sides ran at the same time on one core.
    pub(crate) together: bool,
}

impl Results {
    /// Writes the results file, whole or not at all: V8's three keys, then `perfwright`.
    pub fn save(&self, path: &Path) -> Result<(), text_file::WriteError> {
        let line_end = if text_file::is_stdout(path) { "\n" } else { "" };
        text_file::write(path, (self.to_json() + line_end).as_bytes())
    }

    /// The text of the results file.
    pub fn to_json(&self) -> String {
        let planned = self.planned().iter().map(|trace| Planned {
            graphs: &trace.graphs,
            units: &trace.units,
            runs: self.trace(&trace.graphs).map_or(Some(&[][..]), Series::runs),
            remarks: self.trace(&trace.graphs).map(Series::remarks),
        });
        let notable = self.runnables().iter().filter(|own| own.failures > 0 || own.ran_together);
        let runnables = notable.map(|own| Attempts {
            graphs: own.graphs.clone(),
            failures: own.failures,
            together: own.ran_together,
        });
        let perfwright = OwnKeys {
            version: FORMAT_VERSION,
            traces: planned.collect(),
            retries: self.retries(),
            runnables: runnables.collect(),
            looks: (self.looks() > 1).then_some(self.looks()),
            notes: self.notes(),
            origins: self.origins(),
        };
        let file = File { v8: self.v8_keys(), perfwright };
        python_json::to_string(&file, false)
    }

    /// The indented JSON that V8's runner prints after `Primary results:`. It has V8's keys only.
    pub fn to_v8_json(&self) -> String {
        python_json::to_string(&self.v8_keys(), true)
    }

    fn v8_keys(&self) -> V8Keys<'_> {
        let traces = self.traces().iter().map(|series| Trace {
            graphs: series.graphs(),
            units: series.units(),
            results: series.values(),
            stddev: series.reported_stddev().unwrap_or_default(),
        });
        let runnables = self.runnables().iter().map(|times| Runnable {
            graphs: &times.graphs,
            durations: times.durations.iter().map(seconds).collect(),
            timeout: match times.timeout.subsec_nanos() {
                0 => times.timeout.as_secs().into(),
                _ => Number::from_f64(seconds(&times.timeout)).expect("a duration is finite"),
            },
        });
        V8Keys { traces: traces.collect(), errors: self.errors(), runnables: runnables.collect() }
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// One division gives the nearest double. `as_secs_f64` adds two, and can end in `…0000002`.
fn seconds(duration: &Duration) -> f64 {
    duration.as_nanos() as f64 / 1e9
}
