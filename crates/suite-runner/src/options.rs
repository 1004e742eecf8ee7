use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use harness_output::Format;
use instruction_count::Counter;
use result_compare::PrecisionRule;
use result_tracker::{ConfidenceRule, Revision, Shard};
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
    /// Whether they run together without a trial, because an earlier one of the same commands passed.
    pub skips_trial: bool,
    /// The folder that a side's own [`folder`](Engine::folder) stands in for.
    pub home: Option<PathBuf>,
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
    /// The harness whose output gives the traces of command lines. A suite says that itself.
    pub read: Option<Format>,
    /// Adds the trace `instructions` to each runnable, from runs of its own that are not timed.
    pub counter: Option<Counter>,
    /// A runnable is given up once this many runs in a row are lost.
    pub max_lost_runs: Option<NonZeroU32>,
    /// The time-out of command lines that are given none.
    pub line_timeout: Option<Duration>,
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
            skips_trial: false,
            home: None,
            filter: None,
            shard: None,
            run_count: None,
            confidence: None,
            precision: None,
            measure: false,
            read: None,
            counter: None,
            max_lost_runs: None,
            line_timeout: None,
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

    /// Where a side runs what would otherwise run in `folder`.
    pub(crate) fn folder_for(&self, engine: &Engine, folder: &Path) -> PathBuf {
        let normal = text_file::normal_path(folder);
        let inside = self.home.as_ref().and_then(|home| normal.strip_prefix(home).ok());
        match engine.folder.as_ref().zip(inside) {
            Some((own, inside)) => own.components().chain(inside.components()).collect(),
            None => folder.to_owned(),
        }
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
    /// Changes to this side's environment, after those that all sides get and the suite's.
    pub env: Vec<(OsString, Option<OsString>)>,
    /// An absolute folder. What would run in [`Options::home`], or below it, runs here instead.
    pub folder: Option<PathBuf>,
    /// A line for the shell, which runs before each of this side's runs and is not measured.
    pub prepare: Option<String>,
    /// What messages and reports call this side.
    pub name: Option<String>,
    /// For the results: the name and value of each parameter that made this side.
    pub parameters: Vec<(String, String)>,
    /// For the results: the commit that it was built from.
    pub revision: Option<Revision>,
    /// For the results: the flags that would build and run that commit again.
    pub recipe: Vec<String>,
}

impl Engine {
    /// An engine with no extra flags.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            extra_flags: Vec::new(),
            env: Vec::new(),
            folder: None,
            prepare: None,
            name: None,
            parameters: Vec::new(),
            revision: None,
            recipe: Vec::new(),
        }
    }
}
