//! One runnable: how many runs it gets, and how many attempts each of them gets.

use result_tracker::ConfidenceRule;
use trace_extract::Extractor;

use super::attempt::Failure;
use super::reading::Readings;
use super::{Halt, Runner};
use crate::{Attempt, Event, Job, Side};

impl Runner<'_> {
    /// If halted, returns how many runs were done.
    pub(super) fn repeat(&mut self, job: Job) -> Result<(), u64> {
        let Job { runnable, planned_runs, .. } = job;
        self.ledger.emit(Event::RunnableStarting { runnable, planned_runs });
        let mut extractor = Extractor::new(&runnable.traces);
        // For each side and trace: the runs since it last had a value.
        let mut droughts = vec![vec![0_u32; runnable.traces.len()]; job.commands.len()];
        let (mut done, mut failed, mut last_failure) = (0, 0, None);
        let mut is_halted = false;

        while self.needs_another_run(job, done, &droughts) {
            let Ok(run) = self.run_with_retries(job, done, &mut extractor) else {
                is_halted = true;
                break;
            };
            droughts.iter_mut().flatten().for_each(|runs| *runs = runs.saturating_add(1));
            let succeeded = run.is_ok();
            match run {
                Ok(sides) => {
                    for ((side, readings), droughts) in sides.into_iter().zip(&mut droughts) {
                        let fed = droughts
                            .iter_mut()
                            .zip(&readings.traces)
                            .filter(|(_, reading)| reading.value.is_some());
                        fed.for_each(|(runs, _)| *runs = 0);
                        readings
                            .errors
                            .into_iter()
                            .for_each(|message| self.ledger.error(side, message));
                        self.ledger.record(side, runnable, readings.traces);
                    }
                }
                Err(failure) => (failed, last_failure) = (failed + 1, Some(failure)),
            }
            done += 1;
            self.ledger.finish_run(runnable, succeeded);
        }

        if let Some(failure) = last_failure {
            // Both sides lost these runs, so both say why.
            self.ledger.error_on_all_sides(&failure.summary(job, failed, done));
        }
        if is_halted { Err(done) } else { Ok(()) }
    }

    fn needs_another_run(&mut self, job: Job, done: u64, droughts: &[Vec<u32>]) -> bool {
        let Some(rule) = self.options.confidence else { return done < job.planned_runs.into() };
        let (mut is_met, mut lowest) = (true, Some(f64::INFINITY));
        for ((side, _), droughts) in job.commands.iter().zip(droughts) {
            for (trace, &drought) in job.runnable.traces.iter().zip(droughts) {
                // Totals are left out, as in V8. A trace that has dried up has its errors already.
                if trace.rule().is_some() && drought < ConfidenceRule::MIN_RUNS {
                    let series = self.ledger.results(*side).trace(trace.graphs());
                    is_met &= series.is_some_and(|series| rule.is_met(series));
                    lowest = lowest
                        .zip(series.and_then(ConfidenceRule::level_of))
                        .map(|(a, b)| a.min(b));
                }
            }
        }
        if let Some(level) = lowest.filter(|level| level.is_finite()) {
            self.ledger.emit(Event::Confidence { runnable: job.runnable, level });
        }
        !is_met
    }

    /// Returns each side's readings from the first attempt in which all sides succeed.
    fn run_with_retries(
        &mut self,
        job: Job,
        run: u64,
        extractor: &mut Extractor,
    ) -> Result<Result<Vec<(Side, Readings)>, Failure>, Halt> {
        let runnable = job.runnable;
        let mut retries_left = runnable.retry_count;
        loop {
            self.may_start()?;
            self.warm_up(job)?;
            let (mut sides, mut failure) = (Vec::new(), None);
            for (side, invocation) in job.commands {
                let attempt = Attempt { runnable, side: *side, run, is_warm_up: false };
                match self.attempt(attempt, invocation)? {
                    Err(own) => drop(failure.get_or_insert(own)),
                    Ok(_) if failure.is_some() => {}
                    // Read at once, so that only one output is ever held.
                    Ok(stdout) => sides.push((*side, self.read(attempt, &stdout, extractor)?)),
                }
            }
            match failure {
                None => return Ok(Ok(sides)),
                Some(failure) if retries_left == 0 => return Ok(Err(failure)),
                Some(_) => retries_left -= 1,
            }
            self.ledger.emit(Event::Retrying { runnable });
        }
    }

    fn warm_up(&mut self, job: Job) -> Result<(), Halt> {
        let runnable = job.runnable;
        for &(side, ref invocation) in job.commands {
            if self.warm_ups.as_ref().is_none_or(|cache| cache.is_warm(&runnable.name(), side)) {
                continue;
            }
            // If it fails, the measured runs will show that.
            let _ =
                self.attempt(Attempt { runnable, side, run: 0, is_warm_up: true }, invocation)?;
            if let Some(Err(cause)) =
                self.warm_ups.as_mut().map(|cache| cache.mark(&runnable.name(), side))
            {
                self.ledger.emit(Event::Warning {
                    message: &format!("the warm-up will not be remembered: {cause}"),
                });
            }
        }
        Ok(())
    }
}
