//! What all that runs benchmarks does alike: check everything, run, and deliver the results.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use cli_support::Signals;
use instruction_count::Counter;
use result_compare::{GateRule, Pairing, Settings};
use result_report::Report;
use result_tracker::{JournalError, Results};
use suite_runner::{Device, Experiment, Outcome, Refusal, Schedule, StartError, Stop};
use supervise::CancelToken;

use crate::console::Console;
use crate::exit::Exit;
use crate::flags::{AndroidFlags, SessionFlags};
use crate::outputs::Outputs;
use crate::revisions::Guard;
use crate::sides::Sketch;
use crate::verdicts::{Judge, Judgement, traces_of};
use crate::{android, dry_run, restore, settings, why};

/// What a session runs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subject {
    /// Suites as V8's runner takes them. Only of these does a bot expect V8's log and V8's text.
    V8Suites,
    SuitesOfRevisions,
    Lines,
}

pub(crate) struct Session<'a> {
    pub(crate) console: Console,
    pub(crate) experiment: Experiment,
    pub(crate) outputs: Outputs<'a>,
    pub(crate) judge: Judge,
    /// Set under `--why`.
    pub(crate) profiler: Option<Counter>,
    /// Watches the next runs, if they are of revisions.
    pub(crate) guard: Option<Guard>,
    flags: &'a SessionFlags,
    signals: Signals,
}

impl<'a> Session<'a> {
    /// `inputs` are the files that no output may overwrite, each with what it is.
    pub(crate) fn begin(
        flags: &'a SessionFlags,
        inputs: impl IntoIterator<Item = (&'a Path, &'static str)>,
        subject: Subject,
        sides: &[Sketch],
    ) -> Result<Self> {
        let for_two = [
            (
                "--json-test-results-secondary",
                settings::given(&flags.json_test_results_secondary).is_some(),
            ),
            ("--fail-on-regression", flags.report.fail_on_regression.is_some()),
            ("--together", flags.together),
            ("--why", flags.why),
        ];
        let is_for_bots = subject == Subject::V8Suites;
        if let Some((flag, _)) = for_two.iter().find(|(_, is_given)| *is_given && sides.len() < 2) {
            let remedy = if is_for_bots {
                "--outdir-secondary, --binary-secondary or --extra-flags-secondary"
            } else {
                "a second side"
            };
            bail!("{flag} needs a baseline; give {remedy}");
        }
        let mut judge = Judge::new(&flags.report, Pairing::Paired);
        // One command's time and memory have no meaningful mean.
        judge.has_overall = subject != Subject::Lines || flags.read.is_some();
        judge.suggests_together = cfg!(target_os = "linux") && !flags.together;
        Ok(Self {
            console: Console::new(flags, is_for_bots),
            signals: Signals::install(Exit::CouldNotRun.code())?,
            experiment: settings::experiment(flags)?,
            profiler: flags.why.then(settings::profiler).transpose()?,
            outputs: Outputs::new(flags, inputs, is_for_bots, sides)?,
            guard: None,
            judge,
            flags,
        })
    }

    /// From now on there is work to save, so a signal only cancels this token.
    pub(crate) fn cancel_token(&self) -> CancelToken {
        self.signals.defer()
    }

    /// Shows the schedule's problems.
    pub(crate) fn check(&mut self, schedule: Result<Schedule, Refusal>) -> Option<Schedule> {
        let problems = schedule.as_ref().map_or_else(Refusal::problems, Schedule::warnings);
        problems.iter().for_each(|problem| self.console.problem(problem));
        schedule.ok()
    }

    /// `is_whole` is false for one shard of several.
    pub(crate) fn finish(
        mut self,
        mut schedule: Schedule,
        is_whole: bool,
        android: Option<&AndroidFlags>,
    ) -> Result<Exit> {
        self.judge.is_whole = is_whole;
        self.judge.suggests_together &= android.is_none();
        self.check_flags(&schedule)?;
        if self.flags.report.fail_on_regression.is_some() {
            let judge = self.judge.clone();
            // Flags that prove faulty ask for no more runs, and are reported with the results.
            let settings = move |traces: &[_]| {
                judge.settings(traces).unwrap_or(Settings::new(Pairing::Paired))
            };
            schedule.run_until_decided(settings, GateRule::new(self.flags.max_runs.get()));
        }
        if self.flags.dry_run {
            return dry_run::print(&schedule).map(|()| Exit::Fine);
        }
        let mut outcome = self.run(&schedule, android)?;
        let stop = outcome.stop.take();
        self.deliver(&schedule, &outcome.into_sides(), stop)
    }

    /// Holds the flags that name traces against those that are known before the runs.
    pub(crate) fn check_flags(&self, schedule: &Schedule) -> Result<()> {
        let traces = schedule.traces().map(|(graphs, units)| (graphs.join("/"), units.to_owned()));
        if has_harness(schedule) { Ok(()) } else { self.judge.check(&Vec::from_iter(traces)) }
    }

    /// Saves, judges and reports the results of `schedule`.
    pub(crate) fn deliver(
        mut self,
        schedule: &Schedule,
        sides: &[Results],
        stop: Option<Stop>,
    ) -> Result<Exit> {
        let saved = self.outputs.save(sides);
        let checked =
            if has_harness(schedule) { self.judge.check(&traces_of(sides)) } else { Ok(()) };
        let judgement = match checked.and_then(|()| self.judge.judge(sides)) {
            Ok(judgement) => judgement,
            Err(error) => return self.outputs.print(saved).and(Err(error)),
        };
        let explanations = match (&judgement, &stop) {
            (Some(judgement), None) => {
                why::explain(&mut self, schedule, &judgement.comparison.rows)
            }
            _ => Vec::new(),
        };
        let report = match &judgement {
            Some(judgement) => judgement.report(sides).with_explanations(&explanations),
            None => Report::of_one_side(&sides[0]),
        };
        drop(self.console);
        self.outputs.present(saved, &report, &report)?;
        // A gate weighs the errors itself: a baseline may lack a new benchmark.
        let has_gate = self.flags.report.fail_on_regression.is_some();
        Ok(match stop {
            Some(stop @ Stop::Governors(_)) => bail!("{stop}; `run-perf restore` tries again"),
            Some(_) => Exit::CouldNotRun,
            None if !has_gate && sides.iter().any(|side| !side.errors().is_empty()) => {
                Exit::BenchmarkFailed
            }
            None => judgement.as_ref().map_or(Exit::Fine, Judgement::exit),
        })
    }

    pub(crate) fn run(
        &mut self,
        schedule: &Schedule,
        android: Option<&AndroidFlags>,
    ) -> Result<Outcome> {
        restore::before_a_run(&self.flags.system_root);
        let mut phone = android.map(|it| android::connect(&it.device, Some(it))).transpose()?;
        let device =
            phone.as_mut().map(|it| Device::new(it.serial().to_owned(), it.facts().to_vec(), it));
        self.console.expect(schedule);
        let cancel = self.cancel_token();
        let (mut guard, mut refusal) = (self.guard.take(), None);
        let outcome = self.experiment.run(schedule, device, &cancel, |event| {
            match guard.as_mut().map(|guard| guard.hear(&event)) {
                None | Some(Ok(false)) => {}
                Some(Ok(true)) => guard = None,
                Some(Err(error)) => {
                    refusal = Some(error);
                    cancel.cancel();
                }
            }
            if refusal.is_none() {
                self.console.event(event);
            }
        });
        self.console.clear();
        refusal.map_or(Ok(()), Err)?;
        outcome.map_err(with_next_step)
    }
}

fn has_harness(schedule: &Schedule) -> bool {
    schedule.jobs().any(|job| job.read.is_some())
}

pub(crate) fn with_next_step(error: StartError) -> anyhow::Error {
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
