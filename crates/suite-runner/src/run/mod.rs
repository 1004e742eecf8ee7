//! The loop over suites and runnables, and what ends it early.

mod attempt;
mod counting;
mod deciding;
mod ledger;
mod near_miss;
mod reading;
mod record;
mod reloading;
mod repeat;
mod round;
mod stopping;
mod trial;

use std::collections::HashSet;
use std::time::Instant;

use result_tracker::{FinishedRun, Journal};
use supervise::{CancelToken, Platform, Staging};

pub(crate) use self::attempt::last_words;
use self::ledger::Ledger;
use self::reloading::Reloading;
use self::stopping::Tally;
pub use self::trial::SHORTEST_SHARED_RUN;
use crate::schedule::{Entry, Turn};
use crate::warm_up::WarmUpCache;
use crate::{Event, Job, Options, Outcome, Schedule, Side, Stop, Suite};

struct Runner<'a> {
    schedule: &'a Schedule,
    options: &'a Options,
    platform: &'a mut dyn Platform,
    cancel: &'a CancelToken,
    ledger: Ledger<'a>,
    journal: Option<&'a mut Journal>,
    warm_ups: Option<WarmUpCache<'a>>,
    reloading: Reloading,
    /// The next job's place in the schedule.
    next_job: usize,
    /// The jobs and sides whose patterns have been shown what they met.
    explained: HashSet<(String, Side)>,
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
        schedule,
        options,
        platform,
        cancel,
        ledger: Ledger::new(schedule, on_event),
        journal,
        reloading: Reloading::default(),
        next_job: 0,
        explained: HashSet::new(),
        warm_ups: options.warm_up.as_ref().map(WarmUpCache::open),
        suite_started: Instant::now(),
        stop: stop.map(Stop::from),
    };

    let mut not_run = Vec::new();
    for entry in &schedule.entries {
        not_run.append(&mut runner.run_suite(entry));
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
    fn run_suite(&mut self, entry: &Entry) -> Vec<String> {
        if let (Some(Suite::Missing(path)), Some(last)) =
            (&entry.suite, Side::all(self.options.sides.len()).next_back())
        {
            self.ledger
                .error(last, format!("Configuration file {} does not exist.", path.display()));
        }
        self.suite_started = Instant::now();
        let (mut not_run, mut tallies) = (Vec::new(), Vec::new());
        for turn in &entry.turns {
            let is_halted = self.stop.is_some() || !not_run.is_empty();
            let job = match turn {
                Turn::Run(job) => job,
                Turn::Skip(_) if is_halted => continue,
                Turn::Skip(name) => {
                    self.ledger.emit(Event::Skipped { name });
                    continue;
                }
            };
            let mut tally = Tally::new(job, self.next_job);
            self.next_job += 1;
            // What the journal has is entered even when nothing more may start.
            let is_passed_over = is_halted && self.earlier_runs(tally.place).is_empty();
            if is_passed_over || self.run_as_planned(&mut tally).is_err() {
                not_run.push(match tally.done {
                    0 => job.name(),
                    done => format!("{} (after run {done})", job.name()),
                });
            }
            tallies.push(tally);
        }
        // Only now, so that a noisy runnable cannot use up the time of those after it.
        if not_run.is_empty() {
            self.run_until_decided(&mut tallies);
        }
        not_run
    }

    fn earlier_runs(&self, job: usize) -> &[FinishedRun] {
        self.journal.as_ref().map_or(&[], |journal| journal.earlier_runs(job))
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

fn needs(job: &Job) -> Vec<Staging> {
    let mut needs = Vec::new();
    for side in job.sides().rev() {
        let command = &job.commands[side.place()];
        let folder = command.folder.clone().unwrap_or_default();
        let mut staging = Staging::new(command.program.clone(), folder, Vec::new());
        if let Some(runnable) = &job.runnable {
            // Some of V8's suites have a `main` that is a test's name, and no file.
            let main = runnable.main.iter().map(|main| staging.folder.join(main));
            staging.files.extend(main.filter(|path| path.extension().is_some() || path.exists()));
            staging.files.extend(runnable.resources.iter().cloned());
            if let Ok(suite) = std::path::absolute(runnable.location.path()) {
                staging.root = suite.with_file_name("");
            }
        }
        if let Some(suffix) = side.v8_suffix() {
            staging.program_folder += &format!("_{suffix}");
        }
        needs.push(staging);
    }
    needs
}

fn stopped(cause: &str, not_run: &[String]) -> String {
    match not_run {
        [] => format!("Stopped: {cause}."),
        _ => format!("Stopped: {cause}. Not run: {}.", not_run.join(", ")),
    }
}
