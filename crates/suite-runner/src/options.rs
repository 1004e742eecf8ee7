use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use result_compare::PrecisionRule;
use result_tracker::{ConfidenceRule, Shard};
use trace_extract::NameFilter;

use crate::{Order, Side, WarmUp};

/// How to run suites.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What each side runs. The first of several is the baseline. Runs then go in rounds, and a
    /// round counts only if every side succeeds.
    pub sides: Vec<Engine>,
    /// Which side goes first in each round.
    pub order: Order,
    /// Whether to run the sides of a round at the same time on one core, where that hides nothing.
    pub together: bool,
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
    /// Whether any exit code is a success, if all sides give the same. A signal or a time-out still fails.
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
    /// The variables that benchmarks inherit. They tell which programs a command line names, and
    /// which values are secrets.
    pub inherited: BTreeMap<OsString, OsString>,
}

impl Options {
    /// Runs everything on one engine, as the suites say.
    pub fn new(engine: Engine) -> Self {
        Self::of_sides(vec![engine])
    }

    /// Runs everything on each of these, and compares them with the first.
    pub fn of_sides(sides: Vec<Engine>) -> Self {
        Self {
            sides,
            order: Order::default(),
            together: false,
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
            inherited: BTreeMap::new(),
        }
    }

    pub(crate) fn engines(&self) -> impl Iterator<Item = (Side, &Engine)> {
        Side::all(self.sides.len()).zip(&self.sides)
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&OsStr> {
        self.inherited.get(OsStr::new(name)).map(OsString::as_os_str)
    }
}

/// The program that one side runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Engine {
    /// Its path. A suite's `binary` replaces the file name.
    pub path: PathBuf,
    /// Flags to put after each runnable's own.
    pub extra_flags: Vec<String>,
    /// Changes to this side's environment, after those that all sides get.
    pub env: Vec<(OsString, Option<OsString>)>,
}

impl Engine {
    /// An engine with no extra flags.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), extra_flags: Vec::new(), env: Vec::new() }
    }
}
