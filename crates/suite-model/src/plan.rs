use std::path::PathBuf;
use std::time::Duration;

use harness_output::Format;
use trace_extract::Trace;

use crate::{Location, Problem};

/// What a suite asks for on one architecture.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) runnables: Vec<Runnable>,
    pub(crate) problems: Vec<Problem>,
}

impl Plan {
    /// What there is to run, in order.
    pub fn runnables(&self) -> &[Runnable] {
        &self.runnables
    }

    /// Warnings and notes. A suite with an error has no plan.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }
}

/// One command to run repeatedly, and the traces that its output feeds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Runnable {
    /// The names from the suite's root down to here.
    pub graphs: Vec<String>,
    /// Where the suite defines it.
    pub location: Location,
    /// The absolute working folder.
    pub folder: Located<PathBuf>,
    /// The program to use in place of the engine, relative to the engine's folder.
    pub binary: Option<Located<String>>,
    /// Arguments before `main`.
    pub flags: Vec<String>,
    /// The script, unless the suite gives an empty one.
    pub main: Option<String>,
    /// Arguments for the script, which follow `--`.
    pub test_flags: Vec<String>,
    /// Changes to the environment, in order. `None` removes a variable.
    pub env: Vec<(String, Option<String>)>,
    /// Absolute paths of the files that a device needs. One that ends in `*` is a whole folder.
    pub resources: Vec<PathBuf>,
    /// How often to run. At least 1.
    pub run_count: u32,
    /// How often to repeat a failed attempt.
    pub retry_count: u32,
    /// The time-out as the suite gives it. See [`time_limit`](Self::time_limit).
    pub timeout: Duration,
    /// Whether to add stderr and the peak memory to the output.
    pub process_size: bool,
    /// The traces, in the order of the results. A total follows its parts.
    pub traces: Vec<Trace>,
    /// The harness whose output gives further traces, which are known only once it has run.
    pub read: Option<Format>,
    /// Scripts that rewrite the output before traces read it.
    pub processors: Vec<Processor>,
}

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

impl Runnable {
    /// The graphs, joined by `/`.
    pub fn name(&self) -> String {
        self.graphs.join("/")
    }

    /// How long an attempt may take. A time-out of zero stands for the default.
    pub fn time_limit(&self) -> Duration {
        if self.timeout.is_zero() { DEFAULT_TIMEOUT } else { self.timeout }
    }
}

/// A Python script that turns a run's output into the text that some traces read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Processor {
    /// The script's absolute path.
    pub script: Located<PathBuf>,
    /// Indexes into [`Runnable::traces`].
    pub traces: Vec<usize>,
    /// Whether [`Runnable::read`] reads its text too.
    pub feeds_harness: bool,
}

/// A setting, and the place that set it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Located<T> {
    /// The setting.
    pub value: T,
    /// Where to point if it proves wrong.
    pub location: Location,
}
