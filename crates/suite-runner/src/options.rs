use std::ffi::OsString;
use std::fmt;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use result_compare::PrecisionRule;
use result_tracker::{ConfidenceRule, Shard};
use suite_model::Runnable;
use trace_extract::NameFilter;

use crate::{Order, WarmUp};

/// How to run suites.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The engine to measure. With two sides, it is the candidate.
    pub primary: Engine,
    /// The baseline. Runs then go in pairs, and a pair counts only if both halves succeed.
    pub secondary: Option<Engine>,
    /// Which half of each pair goes first.
    pub order: Order,
    /// Which runnables to run.
    pub filter: Option<NameFilter>,
    /// Runs just this part of those.
    pub shard: Option<Shard>,
    /// Replaces every runnable's own count.
    pub run_count: Option<NonZeroU32>,
    /// Replaces all counts: each runnable runs until its traces meet the rule on every side.
    pub confidence: Option<ConfidenceRule>,
    /// Each runnable runs until its traces meet the rule, and at least `run_count` times if that is
    /// set. It takes the place of `confidence`.
    pub precision: Option<PrecisionRule>,
    /// Adds the traces `wall_time`, `cpu_time` and `peak_memory` to each runnable.
    pub measure: bool,
    /// A runnable is given up once this many runs in a row are lost.
    pub max_lost_runs: Option<NonZeroU32>,
    /// No attempt starts once its suite has taken this long.
    pub max_suite_duration: Option<Duration>,
    /// Whether any exit code is a success. A signal or a time-out still fails.
    pub ignore_exit_code: bool,
    /// Adds one unmeasured run of each runnable that has not run since the machine started.
    pub warm_up: Option<WarmUp>,
    /// Adds this many unmeasured runs of each runnable, whatever has run before.
    pub warm_up_runs: u32,
    /// The interpreter for processors and `.py` binaries.
    pub python: Option<PathBuf>,
    /// V8's tick processor, to run after each good attempt of an engine that has `--prof`.
    pub tick_processor: Option<PathBuf>,
    /// Whether the engines are node, and should run scripts as d8 does.
    pub d8_compat: bool,
    /// Changes to the benchmarks' environment. `None` removes a variable.
    pub env: Vec<(OsString, Option<OsString>)>,
}

impl Options {
    /// Runs everything on one engine, as the suites say.
    pub fn new(primary: Engine) -> Self {
        Self {
            primary,
            secondary: None,
            order: Order::default(),
            filter: None,
            shard: None,
            run_count: None,
            confidence: None,
            precision: None,
            measure: false,
            max_lost_runs: None,
            max_suite_duration: None,
            ignore_exit_code: false,
            warm_up: None,
            warm_up_runs: 0,
            python: None,
            tick_processor: None,
            d8_compat: false,
            env: Vec::new(),
        }
    }

    pub(crate) fn sides(&self) -> impl Iterator<Item = (Side, &Engine)> {
        let secondary = self.secondary.iter().map(|engine| (Side::Secondary, engine));
        std::iter::once((Side::Primary, &self.primary)).chain(secondary)
    }

    pub(crate) fn stopping(&self, runnable: &Runnable) -> Stopping {
        // A benchmark that prints its own standard deviation must not be repeated.
        let mut rules = runnable.traces.iter().filter_map(|trace| trace.rule());
        match (self.precision, self.confidence) {
            (Some(_), _) if rules.any(|rule| rule.stddev.is_some()) => Stopping::Count,
            (Some(rule), _) => Stopping::Precision(rule),
            (None, rule) => rule.map_or(Stopping::Count, Stopping::Confidence),
        }
    }
}

/// What decides when a runnable has had enough runs.
#[derive(Clone, Copy)]
pub(crate) enum Stopping {
    Count,
    Confidence(ConfidenceRule),
    Precision(PrecisionRule),
}

/// The program that one side runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Engine {
    /// Its path. A suite's `binary` replaces the file name.
    pub path: PathBuf,
    /// Flags to put after each runnable's own.
    pub extra_flags: Vec<String>,
}

impl Engine {
    /// An engine with no extra flags.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), extra_flags: Vec::new() }
    }
}

/// One of the two things being measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Side {
    /// The candidate, or the only side.
    Primary,
    /// The baseline.
    Secondary,
}

impl fmt::Display for Side {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(if *self == Self::Primary { "primary" } else { "secondary" })
    }
}
