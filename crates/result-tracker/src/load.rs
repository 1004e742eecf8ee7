use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::save::Attempts;
use crate::{FORMAT_VERSION, Origin, Remarks, Results, RunId};

/// Why a results file could not be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum LoadError {
    /// It is not readable text.
    #[error(transparent)]
    Read(#[from] text_file::ReadError),
    /// It is text, but not results that we can trust.
    #[error("{} is not a usable results file: {cause}", path.display())]
    Invalid { path: PathBuf, cause: String },
}

impl Results {
    /// The size of the largest file that is read.
    pub const MAX_BYTES: u64 = 1 << 30;

    /// Reads a results file, written by us or by any release of V8's runner.
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        Self::parse(&text_file::read(path, Self::MAX_BYTES)?, path)
    }

    /// Reads the text of such a file. `path` is for the error.
    pub fn parse(text: &str, path: &Path) -> Result<Self, LoadError> {
        let file = serde_json::from_str(text)
            .map_err(|error| lookalike(text).map_or_else(|| explain(&error, text), str::to_owned));
        file.and_then(File::into_results)
            .map_err(|cause| LoadError::Invalid { path: path.to_owned(), cause })
    }

    /// Whether a text that does not [`parse`](Self::parse) was still meant to be results.
    pub fn is_meant_by(text: &str) -> bool {
        lookalike(text).is_some() || text.contains("\"traces\"")
    }
}

/// Python writes numbers that are not finite, which JSON does not have.
fn explain(error: &serde_json::Error, text: &str) -> String {
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
    match ["NaN", "Infinity"].into_iter().find(|word| rest.starts_with(word)) {
        Some(word) => format!(
            "it has {word} at line {} column {}, and a value must be finite",
            error.line(),
            error.column()
        ),
        None => error.to_string(),
    }
}

/// Knows an empty file, and what else run-perf writes that may be taken for results.
fn lookalike(text: &str) -> Option<&'static str> {
    if text.trim().is_empty() {
        return Some("it is empty");
    }
    let start = text.trim_start_matches(['{', ' ', '\n', '"']);
    let kinds = [
        (
            "Primary results:",
            "it is a run's stdout; have the results written with --json-test-results",
        ),
        (
            "perfwright_journal",
            "it is a journal; resume it with --json-test-results to get its results",
        ),
        ("format_version", "it is a report; have the results written with --json-test-results"),
    ];
    kinds.into_iter().find(|(sign, _)| start.starts_with(sign)).map(|(_, cause)| cause)
}

#[derive(Deserialize)]
struct File {
    traces: Vec<Trace>,
    #[serde(default)]
    errors: Vec<String>,
    #[serde(default)]
    runnables: Vec<Runnable>,
    /// Its shape depends on its version.
    perfwright: Option<Value>,
}

#[derive(Deserialize)]
struct Trace {
    graphs: Vec<String>,
    units: String,
    results: Vec<Number>,
    stddev: Option<Number>,
}

/// Older runners wrote each value as the text that they had matched.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number")]
enum Number {
    Plain(f64),
    Text(String),
}

#[derive(Deserialize)]
struct Runnable {
    graphs: Vec<String>,
    /// V8's dry runs leave nulls.
    durations: Vec<Option<f64>>,
    timeout: Option<f64>,
}

#[derive(Default, Deserialize)]
struct Extension {
    traces: Vec<Planned>,
    #[serde(default)]
    origins: Vec<Origin>,
    #[serde(default)]
    retries: u64,
    #[serde(default)]
    runnables: Vec<Attempts>,
    #[serde(default)]
    looks: u32,
    #[serde(default)]
    notes: Vec<String>,
}

#[derive(Deserialize)]
struct Planned {
    graphs: Vec<String>,
    units: String,
    runs: Option<Vec<RunId>>,
    #[serde(flatten)]
    remarks: Remarks,
}

impl File {
    fn into_results(self) -> Result<Results, String> {
        let mut results = Results::default();
        let mut details_by_trace = HashMap::new();
        let extension = self.perfwright.map(Extension::read).transpose()?.unwrap_or_default();
        extension.origins.into_iter().for_each(|origin| results.add_origin(origin));
        results.add_retries(extension.retries);
        results.allow_for_looks(extension.looks);
        extension.notes.iter().for_each(|note| results.add_note(note));
        for planned in extension.traces {
            results.plan_trace(&planned.graphs, &planned.units);
            details_by_trace.insert(planned.graphs, (planned.runs, planned.remarks));
        }
        for trace in self.traces {
            let (runs, remarks) = details_by_trace.remove(&trace.graphs).unwrap_or_default();
            trace.add_to(&mut results, runs.as_deref(), remarks)?;
        }
        for runnable in self.runnables {
            let duration = |seconds| {
                Duration::try_from_secs_f64(seconds).map_err(|_| {
                    format!("{} has a time of {seconds} seconds", runnable.graphs.join("/"))
                })
            };
            let times =
                results.runnable_mut(&runnable.graphs, duration(runnable.timeout.unwrap_or(0.0))?);
            for &seconds in runnable.durations.iter().flatten() {
                times.durations.push(duration(seconds)?);
            }
        }
        for attempts in extension.runnables {
            let runnable = results.runnable_mut(&attempts.graphs, Duration::ZERO);
            runnable.failures = attempts.failures.min(runnable.durations.len() as u64);
            runnable.ran_together = attempts.together;
        }
        self.errors.into_iter().for_each(|error| results.add_error(error));
        Ok(results)
    }
}

impl Extension {
    fn read(value: Value) -> Result<Self, String> {
        match value["version"].as_u64() {
            Some(FORMAT_VERSION) => serde_json::from_value(value)
                .map_err(|error| format!("under `perfwright`, {error}")),
            Some(later) if later > FORMAT_VERSION => {
                Err(format!("it has format version {later}, which needs a later Perfwright"))
            }
            _ => Err(format!(
                "`perfwright` has the `version` {}, and not {FORMAT_VERSION}",
                value["version"]
            )),
        }
    }
}

impl Trace {
    fn add_to(
        self,
        results: &mut Results,
        runs: Option<&[RunId]>,
        remarks: Remarks,
    ) -> Result<(), String> {
        let name = self.graphs.join("/");
        if let Some(runs) = runs.filter(|runs| runs.len() != self.results.len()) {
            return Err(format!(
                "{name} has {} results but {} runs; after editing results, remove the `perfwright` key",
                self.results.len(),
                runs.len()
            ));
        }
        let stddev = match self.stddev {
            Some(Number::Plain(number)) => Some(number.to_string()),
            Some(Number::Text(text)) => Some(text).filter(|text| !text.is_empty()),
            None => None,
        };
        let values = self.results.into_iter().map(|number| match number {
            Number::Plain(value) => Ok(value),
            Number::Text(text) => text
                .trim()
                .parse()
                .map_err(|_| format!("{name} has the result {text:?}, which is no number")),
        });
        let values: Vec<f64> = values.collect::<Result<_, _>>()?;
        results.add_values(&self.graphs, &self.units, &values, runs, stddev, remarks)
    }
}
