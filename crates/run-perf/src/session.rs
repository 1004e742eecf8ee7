//! What suites and `commands` do alike: check everything, run, and deliver the results.

use std::path::Path;

use anyhow::{Context, Result, bail};
use cli_support::Signals;
use platform_desktop::{Desktop, Governors, SetGovernors, host_name, machine_facts};
use result_tracker::{Journal, Origin, Shard};
use suite_runner::{Refusal, Schedule};
use supervise::Platform;

use crate::console::Console;
use crate::exit::Exit;
use crate::flags::{AndroidFlags, SessionFlags};
use crate::outputs::Outputs;
use crate::verdicts::Judge;
use crate::{android, dry_run, journal, restore, settings};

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
    desktop: Desktop,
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
            desktop: settings::desktop(flags)?,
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

    pub(crate) fn finish(
        self,
        schedule: &Schedule,
        shard: Option<Shard>,
        android: Option<&AndroidFlags>,
    ) -> Result<Exit> {
        let Self { mut console, flags, signals, mut desktop, outputs, is_suite } = self;
        let traces = schedule.traces().map(|(graphs, units)| (graphs.join("/"), units));
        let mut judge = Judge::new(&flags.report, true, traces, shard.is_none())?;
        if !is_suite {
            // One command's time and memory have no meaningful mean.
            judge.leave_out_overall();
        }
        if flags.dry_run {
            return dry_run::print(schedule).map(|()| Exit::Fine);
        }
        restore::before_a_run(&flags.system_root);
        let mut device = android.map(|it| android::connect(&it.device, Some(it))).transpose()?;
        let cancel = signals.defer();
        let governors = flags
            .cpu_governor
            .as_ref()
            .filter(|_| device.is_none())
            .map(|name| Governors::new(&flags.system_root).set(name));
        let governors = governors.transpose().context("--cpu-governor")?;
        let mut origin = match &device {
            Some(device) => Origin::now(device.serial().to_owned(), device.facts().to_vec()),
            None => Origin::now(host_name(), machine_facts(&flags.system_root)),
        };
        (origin.shard, origin.shard_set) =
            (shard, shard.map(|_| schedule.shard_set()).transpose()?);
        let mut journal = flags
            .journal
            .as_deref()
            .map(|path| journal::open(path, flags, schedule, origin.clone(), device.is_some()))
            .transpose()?;

        console.expect(schedule);
        let on_event = |event: suite_runner::Event| console.event(event);
        let platform = device.as_mut().map_or(&mut desktop as &mut dyn Platform, |device| device);
        let mut outcome = match &mut journal {
            Some(journal) => schedule.run_with_journal(platform, &cancel, journal, on_event),
            None => schedule.run(platform, &cancel, on_event),
        };
        drop(console);
        let restored = governors.map_or(Ok(()), SetGovernors::restore);

        outcome.add_origins(schedule, journal.as_ref().map_or(&[origin], Journal::origins));
        let exit = outputs.deliver(&outcome, &judge)?;
        restored
            .context("the governors are not back as they were; `run-perf restore` tries again")?;
        Ok(exit.max(match outcome.stop {
            Some(_) => Exit::CouldNotRun,
            None if outcome.is_success() => Exit::Fine,
            None => Exit::BenchmarkFailed,
        }))
    }
}
