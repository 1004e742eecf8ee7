//! One job: its runs, and the attempts that each of them gets.

use super::reading::Readers;
use super::record::{Method, Run};
use super::stopping::Tally;
use super::{Halt, Runner};
use crate::{Attempt, Event, Job};

impl Runner<'_> {
    /// Enters what the journal has, and then runs until the job's own count or rule is met.
    pub(super) fn run_as_planned(&mut self, tally: &mut Tally) -> Result<(), Halt> {
        let job = tally.job;
        self.ledger.emit(Event::RunnableStarting { runnable: job, planned_runs: job.planned_runs });
        let earlier = self.journal.as_ref().map(|journal| journal.earlier_runs(tally.place));
        for stored in earlier.unwrap_or_default() {
            let run = Run::from_journal(stored, job);
            tally.count(&run);
            self.ledger.enter(job, run);
        }
        if tally.done > 0 {
            self.ledger.emit(Event::Resumed { runnable: job, runs: tally.done });
        }

        let mut readers = Readers::of(job);
        let mut ending = Ok(());
        while ending.is_ok() && self.needs_another_run(tally) {
            ending = self.add_run(tally, &mut readers, None);
        }
        self.report_lost_runs(tally);
        ending
    }

    /// `looks` is set if a gate asks for the run.
    pub(super) fn add_run(
        &mut self,
        tally: &mut Tally,
        readers: &mut Readers,
        looks: Option<u32>,
    ) -> Result<(), Halt> {
        let job = tally.job;
        self.may_start()?;
        self.reloading.before_a_run(job, self.platform);
        if !std::mem::replace(&mut tally.is_warm, true) {
            self.warm_up(job)?;
        }
        let method = match &tally.method {
            Some(method) => method.clone(),
            None if self.options.together && self.options.skips_trial => Method::Together,
            None if self.options.together => self.choose_method(job, readers)?,
            None => Method::InTurn,
        };
        let mut run = Run::new(job, tally.done, method);
        run.looks = looks;
        if let Err(halt) = self.run_with_retries(job, &mut run, readers) {
            self.ledger.enter_attempts(job, &run);
            return Err(halt);
        }
        if let Some(journal) = &mut self.journal
            && let Err(error) = journal.append(&run.to_journal(job, tally.place))
        {
            self.halt(error);
        }
        let succeeded = run.failure.is_none();
        tally.count(&run);
        self.ledger.enter(job, run);
        self.ledger.emit(Event::RunFinished { runnable: job, succeeded });
        Ok(())
    }

    /// Every side lost these runs, so each says why.
    pub(super) fn report_lost_runs(&mut self, tally: &Tally) {
        let Some(failure) = &tally.last_failure else { return };
        let attempts = match tally.job.retry_count {
            0 => String::new(),
            retries => format!(", with {} attempts each", u64::from(retries) + 1),
        };
        let (name, lost, done) = (tally.job.name(), tally.lost, tally.done);
        self.ledger.error_on_all_sides(&format!(
            "{name} failed in {lost} of {done} runs{attempts}. The last attempt {failure}"
        ));
    }

    /// Fills in `run` from the first round in which all sides succeed.
    fn run_with_retries(
        &mut self,
        job: &Job,
        run: &mut Run,
        readers: &mut Readers,
    ) -> Result<(), Halt> {
        for retries_left in (0..=job.retry_count).rev() {
            match self.round(job, run, readers)? {
                None => break,
                Some(failure) if retries_left == 0 => {
                    run.failure = Some(failure.describe(job, self.schedule))
                }
                Some(_) => {
                    self.ledger.emit(Event::Retrying { runnable: job });
                    self.may_start()?;
                }
            }
        }
        Ok(())
    }

    /// Each side gets the runs that the options ask for, and one if the cache says that it is cold.
    fn warm_up(&mut self, job: &Job) -> Result<(), Halt> {
        let name = job.name();
        for side in job.sides().rev() {
            let is_cold = self.warm_ups.as_ref().is_some_and(|cache| !cache.is_warm(&name, side));
            for _ in 0..self.options.warm_up_runs.max(is_cold.into()) {
                // If it fails, the measured runs will show that.
                self.attempt(Attempt { runnable: job, side, run: 0, is_warm_up: true })?;
            }
            let cache = self.warm_ups.as_mut().filter(|_| is_cold);
            if let Some(Err(cause)) = cache.map(|cache| cache.mark(&name, side)) {
                self.ledger.warn(&format!("the warm-up will not be remembered: {cause}"));
            }
        }
        Ok(())
    }
}
