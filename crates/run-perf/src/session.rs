//! What suites and `commands` do alike: check everything, run, and deliver the results.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use chrono::{SecondsFormat, Utc};
use cli_support::{Diagnostic, Level, Signals, Stream};
use platform_android::Android;
use platform_desktop::{Desktop, Governors, SetGovernors};
use result_tracker::{Journal, JournalError, Origin, Results, Role, Setup, Shard};
use suite_runner::{Outcome, Refusal, Schedule, Side};
use supervise::Platform;
use text_file::counted;

use crate::console::Console;
use crate::dry_run::{self, shell_line};
use crate::exit::Exit;
use crate::flags::{AndroidFlags, SessionFlags};
use crate::outputs::Outputs;
use crate::verdicts::Judge;
use crate::wording::warn;
use crate::{android, restore, settings};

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
        has_two_sides: bool,
    ) -> Result<Self> {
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
            console: Console::new(flags, true),
            flags,
            signals: Signals::install(Exit::CouldNotRun.code()).context("cannot handle signals")?,
            desktop: settings::desktop(flags)?,
            outputs: Outputs::new(flags, inputs)?,
            is_suite: true,
        })
    }

    /// No bot expects V8's log or V8's text, so a pipe gets what a person would.
    pub(crate) fn without_suite(mut self) -> Self {
        self.is_suite = false;
        self.console = Console::new(self.flags, false);
        self.outputs.default_to_text();
        self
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
        let origin = origin(schedule, shard, device.as_ref())?;
        let mut journal = flags
            .journal
            .as_deref()
            .map(|path| open_journal(path, flags, schedule, origin.clone(), device.is_some()))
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

        record_origins(
            &mut outcome,
            schedule,
            journal.as_ref().map_or(&[origin], Journal::origins),
        );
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

/// What both sides have in common.
fn origin(schedule: &Schedule, shard: Option<Shard>, device: Option<&Android>) -> Result<Origin> {
    let mut origin = Origin::default();
    origin.started = Utc::now().to_rfc3339_opts(SecondsFormat::Micros, true);
    (origin.machine.host, origin.machine.facts) = match device {
        Some(device) => (device.serial().to_owned(), device.facts().to_vec()),
        None => (platform_desktop::host_name(), platform_desktop::machine_facts()),
    };
    (origin.shard, origin.shard_set) = (shard, shard.map(|_| schedule.shard_set()).transpose()?);
    Ok(origin)
}

fn tuning(flags: &SessionFlags, is_android: bool) -> Setup {
    let on = |is_on: bool| is_on.then(|| "on".to_owned());
    let cores = flags
        .affinitize
        .as_ref()
        .map(|cores| Vec::from_iter(cores.iter().map(|core| core.to_string())).join(","));
    let tuning = [
        ("--affinitize", cores),
        ("--prioritize", on(flags.prioritize)),
        ("--noaslr", on(flags.noaslr)),
        ("--cpu-governor", flags.cpu_governor.clone()),
        ("running on Android", on(is_android)),
    ];
    tuning.into_iter().filter_map(|(flag, value)| Some((flag.to_owned(), value?))).collect()
}

fn open_journal(
    path: &Path,
    flags: &SessionFlags,
    schedule: &Schedule,
    origin: Origin,
    is_android: bool,
) -> Result<Journal> {
    let mut setup = schedule.setup()?;
    setup.extend(tuning(flags, is_android));

    let open = if flags.resume { Journal::resume } else { Journal::create };
    let journal = open(path, &setup, origin).map_err(|error| match error {
        JournalError::Exists { .. } => {
            anyhow!("{error}; add --resume to go on from it, or remove it to start again")
        }
        JournalError::OtherSetup { .. } => anyhow!("{error}; put that back, or use a new journal"),
        _ => error.into(),
    })?;
    if let [.., last, this] = journal.origins()
        && last.machine.host != this.machine.host
    {
        warn(&format!(
            "the journal's last runs were on {}, so values may jump where this machine takes over",
            last.machine.host
        ));
    }
    let earlier: usize =
        (0..schedule.jobs().count()).map(|job| journal.earlier_runs(job).len()).sum();
    if let ([first, ..], 1.., false) = (journal.origins(), earlier, flags.quiet) {
        let message = format!(
            "taking {} from the journal, which was begun at {}",
            counted(earlier, "run"),
            first.started
        );
        let _ = Diagnostic::new(Level::Note, &message).print(Stream::Stderr);
    }
    Ok(journal)
}

fn record_origins(outcome: &mut Outcome, schedule: &Schedule, origins: &[Origin]) {
    let record = |results: &mut Results, side: Side, role: Option<Role>| {
        let commands = schedule.jobs().flat_map(|job| {
            let own = job.commands.iter().filter(move |(own, _)| *own == side);
            own.map(move |(_, command)| (job.runnable.name(), shell_line(command)))
        });
        // Each sitting ran the same commands, so the first speaks for all.
        let mut commands = commands.collect();
        for mut origin in origins.iter().cloned() {
            (origin.role, origin.commands) = (role, std::mem::take(&mut commands));
            results.add_origin(origin);
        }
    };
    record(
        &mut outcome.primary,
        Side::Primary,
        outcome.secondary.is_some().then_some(Role::Candidate),
    );
    outcome
        .secondary
        .iter_mut()
        .for_each(|results| record(results, Side::Secondary, Some(Role::Baseline)));
}
