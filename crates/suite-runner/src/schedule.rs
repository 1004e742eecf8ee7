use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use result_compare::PrecisionRule;
use result_tracker::{ConfidenceRule, Journal};
use suite_model::{Plan, Problem, Runnable, Severity};
use supervise::{CancelToken, Invocation, Platform};

use crate::command::{Commands, Programs};
use crate::d8_compat::Shim;
use crate::options::Stopping;
use crate::preflight::Findings;
use crate::{Event, Options, Outcome, Side, measure, preflight, run};

const COMMAND_RUNS: NonZeroU32 = NonZeroU32::new(20).expect("it is not zero");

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

/// Suites that are ready to run: every command is built, and all that it needs exists.
#[derive(Debug)]
pub struct Schedule {
    pub(crate) options: Options,
    pub(crate) entries: Vec<Entry>,
    pub(crate) programs: Programs,
    warnings: Vec<Problem>,
    /// Commands name this temporary file.
    _shim: Option<Shim>,
}

#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) suite: Suite,
    /// For each runnable, a command for each side. One that is filtered out has none.
    pub(crate) commands: Vec<Vec<(Side, Invocation)>>,
}

/// A runnable that will run.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Job<'a> {
    /// What the suite says.
    pub runnable: &'a Runnable,
    /// Its command on each side.
    pub commands: &'a [(Side, Invocation)],
    /// How often it will run. Under a confidence or precision rule, this is the least.
    pub planned_runs: u32,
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
        Self::build(suites, options, |builder, runnable, findings| {
            builder.for_each_side(runnable, findings)
        })
    }

    /// Runs each engine as a whole command line, in `folder` and with no suite: 20 times, unless
    /// the options say otherwise. The traces are those of [`Options::measure`], below `commands`.
    pub fn of_commands(
        mut options: Options,
        folder: PathBuf,
        timeout: Option<Duration>,
    ) -> Result<Self, Refusal> {
        options.measure = true;
        let plan = Plan::bare("commands", folder, COMMAND_RUNS);
        Self::build([plan], options, |builder, runnable, findings| {
            builder.verbatim(runnable, timeout, findings)
        })
    }

    fn build(
        suites: impl IntoIterator<Item: Into<Suite>>,
        mut options: Options,
        commands_of: impl Fn(&mut Commands, &Runnable, &mut Findings) -> Vec<(Side, Invocation)>,
    ) -> Result<Self, Refusal> {
        let mut findings = Findings::default();
        // Children run in other folders.
        let engines = std::iter::once(&mut options.primary).chain(&mut options.secondary);
        let programs = engines.map(|engine| &mut engine.path);
        for path in programs.chain(&mut options.python).chain(&mut options.tick_processor) {
            if let Ok(absolute) = std::path::absolute(&path) {
                *path = absolute;
            }
        }

        let mut builder = Commands::new(&options);
        let (mut entries, mut places) = (Vec::new(), 0..);
        let mut is_in_shard =
            || options.shard.zip(places.next()).is_none_or(|(shard, place)| shard.has(place));
        for suite in suites {
            let suite: Suite = suite.into();
            let chosen = preflight::choose(suite.runnables(), &options, &mut findings);
            let commands = (suite.runnables().iter().zip(chosen))
                .map(|(runnable, is_chosen)| {
                    if is_chosen && is_in_shard() {
                        commands_of(&mut builder, runnable, &mut findings)
                    } else {
                        Vec::new()
                    }
                })
                .collect();
            entries.push(Entry { suite, commands });
        }
        let (programs, _shim) = builder.finish();
        let mut schedule = Self { options, entries, programs, warnings: Vec::new(), _shim };
        preflight::check(&schedule, &mut findings);

        schedule.warnings = findings.into_problems();
        if schedule.warnings.iter().any(|problem| problem.severity == Severity::Error) {
            return Err(Refusal { problems: schedule.warnings });
        }
        Ok(schedule)
    }

    /// What may surprise the user, beyond the plans' own problems.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// What will run, in order.
    pub fn jobs(&self) -> impl Iterator<Item = Job<'_>> {
        self.entries
            .iter()
            .flat_map(|entry| self.turns(entry))
            .filter(|job| !job.commands.is_empty())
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

    /// The graphs and units of each trace that the results will plan.
    pub fn traces(&self) -> impl Iterator<Item = (Vec<String>, &str)> {
        self.jobs().flat_map(|job| measure::all_traces(job.runnable, &self.options))
    }

    /// A suite's runnables, with those that are filtered out.
    pub(crate) fn turns<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = Job<'a>> {
        entry.suite.runnables().iter().zip(&entry.commands).map(|(runnable, commands)| {
            let asked = self.options.run_count.map(NonZeroU32::get);
            let planned_runs = match self.options.stopping(runnable) {
                Stopping::Count => asked.unwrap_or(runnable.run_count),
                Stopping::Confidence(_) => ConfidenceRule::MIN_RUNS,
                Stopping::Precision(rule) => {
                    PrecisionRule::MIN_RUNS.min(rule.max_runs).max(asked.unwrap_or(1))
                }
            };
            Job { runnable, commands, planned_runs }
        })
    }
}
