//! One runnable: its runs, and the attempts that each of them gets.

use result_tracker::FinishedRun;
use trace_extract::Extractor;

use super::stopping::Tally;
use super::{Halt, Runner};
use crate::{Attempt, Event, Job};

impl Runner<'_> {
    /// If halted, returns how many runs were done.
    pub(super) fn repeat(&mut self, job: Job) -> Result<(), u64> {
        let Job { runnable, planned_runs, .. } = job;
        self.ledger.emit(Event::RunnableStarting { runnable, planned_runs });
        let mut tally = Tally::new(job, self.options);
        for run in self.journal.iter().flat_map(|journal| journal.earlier_runs(self.job)) {
            self.ledger.enter(job, &tally.traces, run);
            tally.count(run);
        }
        if tally.done > 0 {
            self.ledger.emit(Event::Resumed { runnable, runs: tally.done });
        }

        let ending = self.run_the_rest(job, &mut tally);
        if let Some(failure) = &tally.last_failure {
            let attempts = match runnable.retry_count {
                0 => String::new(),
                retries => format!(", with {} attempts each", u64::from(retries) + 1),
            };
            let (name, lost, done) = (runnable.name(), tally.lost, tally.done);
            // Both sides lost these runs, so both say why.
            self.ledger.error_on_all_sides(&format!(
                "{name} failed in {lost} of {done} runs{attempts}. The last attempt {failure}"
            ));
        }
        ending.map_err(|Halt| tally.done)
    }

    fn run_the_rest(&mut self, job: Job, tally: &mut Tally) -> Result<(), Halt> {
        let mut extractor = Extractor::new(&job.runnable.traces);
        let mut warm_ups = self.options.warm_up_runs;
        while self.needs_another_run(job, tally) {
            self.may_start()?;
            self.warm_up(job, std::mem::take(&mut warm_ups))?;
            let mut run = FinishedRun::new(self.job, tally.done, job.commands.len());
            if let Err(halt) = self.run_with_retries(job, &mut run, &mut extractor) {
                self.ledger.enter_durations(job, &run);
                return Err(halt);
            }
            if let Some(Err(error)) = self.journal.as_mut().map(|journal| journal.append(&run)) {
                self.halt(error);
            }
            self.ledger.enter(job, &tally.traces, &run);
            tally.count(&run);
            self.ledger.emit(Event::RunFinished {
                runnable: job.runnable,
                succeeded: run.failure.is_none(),
            });
        }
        Ok(())
    }

    /// Fills in `run` from the first attempt in which all sides succeed.
    fn run_with_retries(
        &mut self,
        job: Job,
        run: &mut FinishedRun,
        extractor: &mut Extractor,
    ) -> Result<(), Halt> {
        let runnable = job.runnable;
        let mut turns = Vec::from_iter(job.commands.iter().enumerate());
        if turns.len() > 1 && self.options.order.is_secondary_first(&runnable.name(), run.run) {
            turns.reverse();
        }
        for retries_left in (0..=runnable.retry_count).rev() {
            let (mut readings, mut failure) = (Vec::new(), None);
            for &(place, &(side, ref invocation)) in &turns {
                let attempt = Attempt { runnable, side, run: run.run, is_warm_up: false };
                match self.attempt(attempt, invocation, &mut run.sides[place].durations)? {
                    Err(own) => {
                        run.sides[place].failed_attempts += 1;
                        failure.get_or_insert(own);
                    }
                    Ok(_) if failure.is_some() => {}
                    // Read at once, so that only one output is ever held.
                    Ok(success) => readings.push((place, self.read(attempt, &success, extractor)?)),
                }
            }
            match failure {
                None => {
                    for (place, mut side) in readings {
                        side.durations = std::mem::take(&mut run.sides[place].durations);
                        side.failed_attempts = run.sides[place].failed_attempts;
                        run.sides[place] = side;
                    }
                    break;
                }
                Some(failure) if retries_left == 0 => run.failure = Some(failure.describe(job)),
                Some(_) => {
                    self.ledger.emit(Event::Retrying { runnable });
                    self.may_start()?;
                }
            }
        }
        Ok(())
    }

    /// Each side gets `runs`, and at least one if the cache says that it is cold.
    fn warm_up(&mut self, job: Job, runs: u32) -> Result<(), Halt> {
        let runnable = job.runnable;
        for &(side, ref invocation) in job.commands {
            let is_cold =
                self.warm_ups.as_ref().is_some_and(|cache| !cache.is_warm(&runnable.name(), side));
            for _ in 0..runs.max(is_cold.into()) {
                // If it fails, the measured runs will show that.
                let _ = self.attempt(
                    Attempt { runnable, side, run: 0, is_warm_up: true },
                    invocation,
                    &mut Vec::new(),
                )?;
            }
            let cache = self.warm_ups.as_mut().filter(|_| is_cold);
            if let Some(Err(cause)) = cache.map(|cache| cache.mark(&runnable.name(), side)) {
                self.ledger.emit(Event::Warning {
                    message: &format!("the warm-up will not be remembered: {cause}"),
                });
            }
        }
        Ok(())
    }
}
