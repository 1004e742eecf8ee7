use std::num::NonZeroU32;
use std::path::PathBuf;

use result_tracker::ConfidenceRule;
use suite_model::{Plan, Problem, Runnable, Severity};
use supervise::{CancelToken, Invocation, Platform};

use crate::command::Commands;
use crate::d8_compat::Shim;
use crate::preflight::Findings;
use crate::{Event, Options, Outcome, Side, preflight, run};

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
    /// How often it will run. Under a confidence rule, this is the least.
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
        mut options: Options,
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
        let mut entries = Vec::new();
        for suite in suites {
            let suite: Suite = suite.into();
            let chosen = preflight::choose(suite.runnables(), &options, &mut findings);
            let commands = (suite.runnables().iter().zip(chosen))
                .map(|(runnable, is_chosen)| {
                    if is_chosen {
                        builder.for_each_side(runnable, &mut findings)
                    } else {
                        Vec::new()
                    }
                })
                .collect();
            entries.push(Entry { suite, commands });
        }
        let _shim = builder.into_shim();
        let mut schedule = Self { options, entries, warnings: Vec::new(), _shim };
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
        run::run(self, platform, cancel, &mut on_event)
    }

    /// A suite's runnables, with those that are filtered out.
    pub(crate) fn turns<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = Job<'a>> {
        entry.suite.runnables().iter().zip(&entry.commands).map(|(runnable, commands)| {
            let planned_runs = match self.options.confidence {
                Some(_) => ConfidenceRule::MIN_RUNS,
                None => self.options.run_count.map_or(runnable.run_count, NonZeroU32::get),
            };
            Job { runnable, commands, planned_runs }
        })
    }
}
