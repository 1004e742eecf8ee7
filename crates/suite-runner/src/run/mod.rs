//! The loop over suites and runnables, and what ends it early.

mod attempt;
mod ledger;
mod reading;
mod repeat;
mod stopping;

use std::time::Instant;

use result_tracker::{FinishedRun, Journal};
use suite_model::Runnable;
use supervise::{CancelToken, Platform, Staging};

use self::ledger::Ledger;
use crate::schedule::Entry;
use crate::warm_up::WarmUpCache;
use crate::{Event, Job, Options, Outcome, Schedule, Side, Stop, Suite};

struct Runner<'a> {
    options: &'a Options,
    platform: &'a mut dyn Platform,
    cancel: &'a CancelToken,
    ledger: Ledger<'a>,
    journal: Option<&'a mut Journal>,
    warm_ups: Option<WarmUpCache<'a>>,
    /// The current job's place in the schedule.
    job: usize,
    suite_started: Instant,
    /// Once set, nothing more starts.
    stop: Option<Stop>,
}

/// The runnable cannot go on: its suite is out of time, or [`Runner::stop`] is set.
struct Halt;

pub(crate) fn run<'a>(
    schedule: &'a Schedule,
    platform: &'a mut dyn Platform,
    cancel: &'a CancelToken,
    journal: Option<&'a mut Journal>,
    on_event: &'a mut dyn FnMut(Event<'_>),
) -> Outcome {
    let options = &schedule.options;
    let stop = platform.stage(&schedule.jobs().flat_map(needs).collect::<Vec<_>>(), cancel).err();
    let mut runner = Runner {
        options,
        platform,
        cancel,
        ledger: Ledger::new(schedule, on_event),
        journal,
        job: 0,
        warm_ups: options.warm_up.as_ref().map(WarmUpCache::open),
        suite_started: Instant::now(),
        stop: stop.map(Stop::from),
    };

    let mut not_run = Vec::new();
    for entry in &schedule.entries {
        not_run.append(&mut runner.run_suite(schedule, entry));
        if let (None, Some(limit), false) =
            (&runner.stop, options.max_suite_duration, not_run.is_empty())
        {
            let cause =
                format!("the maximum total duration of {}s was reached", limit.as_secs_f64());
            runner.ledger.error_on_all_sides(&stopped(&cause, &std::mem::take(&mut not_run)));
        }
    }
    if cancel.is_cancelled() {
        runner.halt(Stop::Interrupted);
    }
    if let Some(stop) = &runner.stop {
        runner.ledger.error_on_all_sides(&stopped(&stop.to_string(), &not_run));
    }
    if let Err(error) = runner.platform.restore() {
        runner.ledger.error_on_all_sides(&format!("Could not clean up: {error}."));
        runner.stop.get_or_insert(error.into());
    }
    runner.ledger.into_outcome(runner.stop)
}

impl Runner<'_> {
    /// Returns the names of the runnables that did not get all their runs.
    fn run_suite(&mut self, schedule: &Schedule, entry: &Entry) -> Vec<String> {
        if let Suite::Missing(path) = &entry.suite {
            let message = format!("Configuration file {} does not exist.", path.display());
            self.ledger.error(Side::Primary, message);
        }
        self.suite_started = Instant::now();
        let mut not_run = Vec::new();
        for job in schedule.turns(entry) {
            // What the journal has is entered even when nothing more may start.
            let is_halted =
                (self.stop.is_some() || !not_run.is_empty()) && self.earlier_runs().is_empty();
            match (job.commands.is_empty(), is_halted) {
                (true, true) => {}
                (true, false) => self.ledger.emit(Event::Skipped { runnable: job.runnable }),
                (false, true) => not_run.push(job.runnable.name()),
                (false, false) => match self.repeat(job) {
                    Ok(()) => {}
                    Err(0) => not_run.push(job.runnable.name()),
                    Err(done) => {
                        not_run.push(format!("{} (after run {done})", job.runnable.name()))
                    }
                },
            }
            self.job += usize::from(!job.commands.is_empty());
        }
        not_run
    }

    fn earlier_runs(&self) -> &[FinishedRun] {
        self.journal.as_ref().map_or(&[], |journal| journal.earlier_runs(self.job))
    }

    fn halt(&mut self, stop: impl Into<Stop>) -> Halt {
        self.stop.get_or_insert(stop.into());
        Halt
    }

    fn may_start(&mut self) -> Result<(), Halt> {
        if self.cancel.is_cancelled() {
            return Err(self.halt(Stop::Interrupted));
        }
        let is_late = self
            .options
            .max_suite_duration
            .is_some_and(|limit| self.suite_started.elapsed() >= limit);
        if is_late || self.stop.is_some() { Err(Halt) } else { Ok(()) }
    }
}

fn needs(job: Job<'_>) -> impl Iterator<Item = Staging> {
    let Runnable { folder, main, resources, location, .. } = job.runnable;
    // Some of V8's suites have a `main` that is a test's name, and no file.
    let main = main.iter().map(|main| folder.value.join(main));
    let main = main.filter(|path| path.extension().is_some() || path.exists());
    let files: Vec<_> = main.chain(resources.iter().cloned()).collect();
    let suite_folder = std::path::absolute(location.path())
        .map_or_else(|_| folder.value.clone(), |suite| suite.with_file_name(""));
    job.commands.iter().map(move |(side, command)| {
        let mut staging =
            Staging::new(command.program.clone(), folder.value.clone(), files.clone());
        staging.suite_folder.clone_from(&suite_folder);
        staging.is_secondary = *side == Side::Secondary;
        staging
    })
}

fn stopped(cause: &str, not_run: &[String]) -> String {
    match not_run {
        [] => format!("Stopped: {cause}."),
        _ => format!("Stopped: {cause}. Not run: {}.", not_run.join(", ")),
    }
}
