use std::path::{Path, PathBuf};
use std::time::Duration;

use result_compare::{GateRule, Settings};
use result_tracker::{Journal, Secrets};
use suite_model::{Plan, Problem, Runnable, Severity};
use supervise::{CancelToken, Invocation, Platform};

use crate::command::Commands;
use crate::d8_compat::Shim;
use crate::preflight::Findings;
use crate::{Engine, Event, Job, Options, Outcome, Side};
use crate::{command_line, measure, preflight, run, twins};

/// A suite that was asked for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Suite {
    /// It loaded.
    Loaded(Plan),
    /// Its file does not exist. That becomes an error in the results, and the others still run.
    Missing(PathBuf),
}

impl From<Plan> for Suite {
    fn from(plan: Plan) -> Self {
        Self::Loaded(plan)
    }
}

impl Suite {
    pub(crate) fn runnables(&self) -> &[Runnable] {
        match self {
            Self::Loaded(plan) => plan.runnables(),
            Self::Missing(_) => &[],
        }
    }
}

/// Jobs that are ready to run: every command is built, and all that it needs exists.
#[derive(Debug)]
pub struct Schedule {
    pub(crate) options: Options,
    pub(crate) entries: Vec<Entry>,
    pub(crate) gate: Option<Gating>,
    pub(crate) secrets: Secrets,
    /// For the results, if two sides run the same thing.
    pub(crate) twins_note: Option<String>,
    /// A gate allows for the other shards' traces too, since their results will be judged as one.
    pub(crate) traces_in_all_shards: usize,
    warnings: Vec<Problem>,
    /// Commands name this temporary file.
    _shim: Option<Shim>,
}

/// The gate's settings, for traces with these names and units.
type SettingsFor = dyn Fn(&[(String, String)]) -> Settings + Send + Sync;

pub(crate) struct Gating {
    pub(crate) settings_for: Box<SettingsFor>,
    pub(crate) rule: GateRule,
}

impl std::fmt::Debug for Gating {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Gating").field("rule", &self.rule).finish_non_exhaustive()
    }
}

/// The jobs that share one limit of time.
#[derive(Debug)]
pub(crate) struct Entry {
    /// Command lines have none.
    pub(crate) suite: Option<Suite>,
    pub(crate) turns: Vec<Turn>,
}

#[derive(Debug)]
pub(crate) enum Turn {
    Run(Box<Job>),
    /// The name of a runnable that the filter or the shard passes over.
    Skip(String),
}

impl Entry {
    pub(crate) fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.turns.iter().filter_map(|turn| match turn {
            Turn::Run(job) => Some(&**job),
            Turn::Skip(_) => None,
        })
    }

    /// With those that are passed over.
    pub(crate) fn all_runnables(&self) -> &[Runnable] {
        self.suite.as_ref().map_or(&[], Suite::runnables)
    }
}

/// Why suites cannot run.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .problems.iter().map(Problem::to_string).collect::<Vec<_>>().join("\n"))]
pub struct Refusal {
    problems: Vec<Problem>,
}

impl Refusal {
    /// All that was found. At least one is an error.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }
}

impl Schedule {
    /// Builds the commands, and checks the programs, folders and processors that they need.
    /// It runs no benchmark, though under [`Options::d8_compat`] it asks node for its flags.
    pub fn new(
        suites: impl IntoIterator<Item: Into<Suite>>,
        options: Options,
    ) -> Result<Self, Refusal> {
        let mut schedule = Self::empty(options);
        let (options, mut findings) = (&schedule.options, Findings::default());
        let mut commands = Commands::new(options);
        let mut place = 0;
        for suite in suites {
            let suite: Suite = suite.into();
            let chosen = preflight::choose(suite.runnables(), options, &mut findings);
            let mut turns = Vec::new();
            for (runnable, is_chosen) in suite.runnables().iter().zip(chosen) {
                let is_in_shard = options.shard.is_none_or(|shard| shard.has(place));
                turns.push(if is_chosen && is_in_shard {
                    Turn::Run(Box::new(commands.job(runnable, &mut findings)))
                } else {
                    Turn::Skip(runnable.name())
                });
                if is_chosen {
                    place += 1;
                    schedule.traces_in_all_shards +=
                        runnable.traces.len() + measure::traces(&[], options).len();
                }
            }
            schedule.entries.push(Entry { suite: Some(suite), turns });
        }
        schedule._shim = commands.into_shim();
        schedule.checked(findings)
    }

    /// Runs each side's engine and flags as a whole command line, in `folder`: 20 times, unless
    /// the options say otherwise. The traces are those of [`Options::read`], or without that those
    /// of [`Options::measure`], below `commands`.
    pub fn of_commands(
        mut options: Options,
        folder: &Path,
        timeout: Option<Duration>,
    ) -> Result<Self, Refusal> {
        options.measure |= options.read.is_none();
        options.home.get_or_insert_with(|| folder.to_owned());
        let (mut schedule, mut findings) = (Self::empty(options), Findings::default());
        let job = command_line::job(&schedule.options, folder, timeout, &mut findings);
        schedule.traces_in_all_shards = job.traces.len();
        schedule.entries.push(Entry { suite: None, turns: vec![Turn::Run(Box::new(job))] });
        schedule.checked(findings)
    }

    fn empty(mut options: Options) -> Self {
        // Children run in other folders.
        let engines = options.sides.iter_mut().map(|engine| &mut engine.path);
        for path in engines.chain(&mut options.python).chain(&mut options.tick_processor) {
            if let Ok(absolute) = std::path::absolute(&path) {
                *path = absolute;
            }
        }
        Self {
            options,
            entries: Vec::new(),
            gate: None,
            secrets: Secrets::default(),
            twins_note: None,
            traces_in_all_shards: 0,
            warnings: Vec::new(),
            _shim: None,
        }
    }

    fn checked(mut self, mut findings: Findings) -> Result<Self, Refusal> {
        preflight::check(&self, &mut findings);
        self.warnings = findings.into_problems();
        if self.warnings.iter().any(|problem| problem.severity == Severity::Error) {
            return Err(Refusal { problems: self.warnings });
        }
        self.twins_note = twins::note(&self);
        self.secrets = self.find_secrets();
        Ok(self)
    }

    fn find_secrets(&self) -> Secrets {
        let mut secrets = Secrets::default();
        let commands = || self.jobs().flat_map(|job| &job.commands);
        let changed = commands().flat_map(|command| &command.env);
        let changed = changed.filter_map(|(name, value)| Some((name, value.as_ref()?)));
        for (name, value) in self.options.inherited.iter().chain(changed) {
            secrets.add_variable(&name.to_string_lossy(), &value.to_string_lossy());
        }
        for command in commands().chain(self.jobs().flat_map(|job| &job.preparations).flatten()) {
            secrets.add_arguments(&arguments_of(command));
            // Some flags are secret only for one program, as `-p` is for mysql.
            secrets.add_arguments(&[command.to_string()]);
        }
        secrets
    }

    /// A command's line, fit to be stored.
    pub(crate) fn masked(&self, command: &Invocation) -> String {
        let mut masked = command.with_visible_variables();
        let arguments = self.secrets.mask_arguments(&arguments_of(&masked));
        masked.args = arguments.into_iter().map(Into::into).collect();
        masked.to_string()
    }

    /// Makes the planned runs a minimum. Once a suite has had those, each runnable goes on until
    /// a gate can decide all its traces, or `rule` allows no more.
    ///
    /// Harnesses name their traces only when they run, so the settings with that gate are asked
    /// for then, with each trace's name and units.
    pub fn run_until_decided(
        &mut self,
        settings_for: impl Fn(&[(String, String)]) -> Settings + Send + Sync + 'static,
        rule: GateRule,
    ) {
        self.gate = Some(Gating { settings_for: Box::new(settings_for), rule });
    }

    /// What may surprise the user, beyond the plans' own problems.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// What each side runs, the baseline first.
    pub fn sides(&self) -> &[Engine] {
        &self.options.sides
    }

    /// What a message calls a side.
    pub(crate) fn name_of(&self, side: Side) -> String {
        match &self.options.sides[side.place()].name {
            Some(name) => self.secrets.mask(name),
            None => side.to_string(),
        }
    }

    /// What will run, in order.
    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.entries.iter().flat_map(Entry::jobs)
    }

    /// What the suites say of those jobs.
    pub(crate) fn runnables(&self) -> impl Iterator<Item = &Runnable> {
        self.jobs().filter_map(|job| job.runnable.as_ref())
    }

    /// Runs it all. A failed benchmark is an error in the results, and the rest goes on.
    pub fn run(
        &self,
        platform: &mut dyn Platform,
        cancel: &CancelToken,
        mut on_event: impl FnMut(Event<'_>),
    ) -> Outcome {
        run::run(self, platform, cancel, None, &mut on_event)
    }

    /// Like [`run`](Self::run), but takes the runs that `journal` has from it, and adds the others
    /// to it. It must have been opened with this schedule's [`setup`](Self::setup).
    pub fn run_with_journal(
        &self,
        platform: &mut dyn Platform,
        cancel: &CancelToken,
        journal: &mut Journal,
        mut on_event: impl FnMut(Event<'_>),
    ) -> Outcome {
        run::run(self, platform, cancel, Some(journal), &mut on_event)
    }

    /// The graphs and units of each trace that the results will plan. Harnesses add theirs.
    pub fn traces(&self) -> impl Iterator<Item = (&[String], &str)> {
        self.jobs().flat_map(|job| &job.traces).map(|(graphs, units)| (&graphs[..], &units[..]))
    }
}

fn arguments_of(command: &Invocation) -> Vec<String> {
    command.args.iter().map(|argument| argument.to_string_lossy().into_owned()).collect()
}
