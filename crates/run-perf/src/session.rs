//! What suites and `commands` do alike: check everything, run, and deliver the results.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use cli_support::Signals;
use result_compare::GateRule;
use result_tracker::JournalError;
use suite_runner::{Device, Experiment, Refusal, Schedule, StartError, Stop};

use crate::console::Console;
use crate::exit::Exit;
use crate::flags::{AndroidFlags, SessionFlags};
use crate::outputs::Outputs;
use crate::verdicts::Judge;
use crate::{android, dry_run, restore, settings};

/// What a session runs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subject {
    Suites {
        has_two_sides: bool,
    },
    /// No bot expects V8's log or V8's text of these, so a pipe gets what a person would.
    Commands,
}

pub(crate) struct Session<'a> {
    pub(crate) console: Console,
    flags: &'a SessionFlags,
    signals: Signals,
    experiment: Experiment,
    outputs: Outputs<'a>,
    is_suite: bool,
}

impl<'a> Session<'a> {
    /// `inputs` are the files that no output may overwrite, each with what it is.
    pub(crate) fn begin(
        flags: &'a SessionFlags,
        inputs: impl Iterator<Item = (&'a Path, &'static str)>,
        subject: Subject,
    ) -> Result<Self> {
        let is_suite = subject != Subject::Commands;
        let has_two_sides = subject != Subject::Suites { has_two_sides: false };
        let for_two = [
            (
                "--json-test-results-secondary",
                settings::given(&flags.json_test_results_secondary).is_some(),
            ),
            ("--fail-on-regression", flags.report.fail_on_regression.is_some()),
            ("--together", flags.together),
        ];
        if let Some((flag, _)) = for_two.iter().find(|(_, is_given)| *is_given && !has_two_sides) {
            bail!(
                "{flag} needs a baseline; give --outdir-secondary, --binary-secondary or --extra-flags-secondary"
            );
        }
        Ok(Self {
            console: Console::new(flags, is_suite),
            flags,
            signals: Signals::install(Exit::CouldNotRun.code())?,
            experiment: settings::experiment(flags)?,
            outputs: Outputs::new(flags, inputs, is_suite)?,
            is_suite,
        })
    }

    /// Shows the schedule's problems.
    pub(crate) fn check(&mut self, schedule: Result<Schedule, Refusal>) -> Option<Schedule> {
        let problems = schedule.as_ref().map_or_else(Refusal::problems, Schedule::warnings);
        problems.iter().for_each(|problem| self.console.problem(problem));
        schedule.ok()
    }

    /// `is_whole` is false for one shard of several.
    pub(crate) fn finish(
        self,
        mut schedule: Schedule,
        is_whole: bool,
        android: Option<&AndroidFlags>,
    ) -> Result<Exit> {
        let Self { mut console, flags, signals, experiment, outputs, is_suite } = self;
        let traces = schedule.traces().map(|(graphs, units)| (graphs.join("/"), units));
        let mut judge = Judge::new(&flags.report, true, traces, is_whole)?;
        // One command's time and memory have no meaningful mean.
        judge.settings.has_overall = is_suite;
        judge.suggests_together = cfg!(target_os = "linux") && android.is_none() && !flags.together;
        let has_gate = judge.settings.gate.is_some();
        if has_gate {
            schedule.run_until_decided(judge.settings.clone(), GateRule::new(flags.max_runs.get()));
        }
        if flags.dry_run {
            return dry_run::print(&schedule).map(|()| Exit::Fine);
        }
        restore::before_a_run(&flags.system_root);
        let mut phone = android.map(|it| android::connect(&it.device, Some(it))).transpose()?;
        let device =
            phone.as_mut().map(|it| Device::new(it.serial().to_owned(), it.facts().to_vec(), it));

        console.expect(&schedule);
        let outcome =
            experiment.run(&schedule, device, &signals.defer(), |event| console.event(event));
        drop(console);
        let outcome = outcome.map_err(with_next_step)?;
        let exit = outputs.deliver(&outcome, &judge)?;
        Ok(match &outcome.stop {
            Some(stop @ Stop::Governors(_)) => bail!("{stop}; `run-perf restore` tries again"),
            Some(_) => Exit::CouldNotRun,
            // A gate weighs the errors itself: a baseline may lack a new benchmark.
            None if has_gate || outcome.is_success() => exit,
            None => Exit::BenchmarkFailed,
        })
    }
}

fn with_next_step(error: StartError) -> anyhow::Error {
    match error {
        StartError::Journal(JournalError::Exists { .. }) => {
            anyhow!("{error}; add --resume to go on from it, or remove it to start again")
        }
        StartError::Journal(JournalError::OtherSetup { .. }) => {
            anyhow!("{error}; put that back, or use a new journal")
        }
        StartError::Governor(_) => anyhow!("--cpu-governor: {error}"),
        _ => error.into(),
    }
}
