use result_tracker::{Results, RunId, Sample};

use super::record::{Method, Run};
use crate::{Event, Job, Outcome, Schedule, Side, Stop};

/// Each side's results, and the listener that hears of every error put into them.
pub(super) struct Ledger<'a> {
    sides: Vec<Results>,
    run: RunId,
    on_event: &'a mut dyn FnMut(Event<'_>),
}

impl<'a> Ledger<'a> {
    pub(super) fn new(schedule: &Schedule, on_event: &'a mut dyn FnMut(Event<'_>)) -> Self {
        let mut results = Results::default();
        schedule.traces().for_each(|(graphs, units)| results.plan_trace(graphs, units));
        schedule.twins_note.iter().for_each(|note| results.add_note(note));
        if let Some(counter) = &schedule.options.counter {
            results
                .add_note(&format!("instructions were counted by {counter}, outside the kernel"));
        }
        Self { sides: vec![results; schedule.options.sides.len()], run: RunId(0), on_event }
    }

    pub(super) fn emit(&mut self, event: Event<'_>) {
        (self.on_event)(event);
    }

    pub(super) fn warn(&mut self, message: &str) {
        self.emit(Event::Warning { message });
    }

    /// The baseline's first.
    pub(super) fn sides(&self) -> &[Results] {
        &self.sides
    }

    pub(super) fn allow_for_looks(&mut self, looks: u32) {
        self.sides.iter_mut().for_each(|results| results.allow_for_looks(looks));
    }

    pub(super) fn error(&mut self, side: Side, message: String) {
        self.emit(Event::Error { side, message: &message });
        self.sides[side.place()].add_error(message);
    }

    pub(super) fn error_on_all_sides(&mut self, message: &str) {
        for side in Side::all(self.sides.len()).rev() {
            self.error(side, message.to_owned());
        }
    }

    /// Enters a run, be it fresh or from a journal.
    pub(super) fn enter(&mut self, job: &Job, run: Run) {
        self.enter_attempts(job, &run);
        self.allow_for_looks(run.looks.unwrap_or(1));
        for (side, share) in job.sides().rev().zip(run.shares.into_iter().rev()) {
            share.reading.errors.into_iter().for_each(|message| self.error(side, message));
            let results = &mut self.sides[side.place()];
            if run.failure.is_none() {
                results.add_retries(share.failed_attempts);
            }
            if let (Method::InTurnBecause(reason), 0) = (&run.method, run.number) {
                results.add_note(&format!("{} was measured in turn, since {reason}", job.name()));
            }
            for named in share.reading.samples {
                let mut sample = Sample::new(self.run, named.value);
                sample.stddev = named.stddev;
                sample.remarks = named.remarks;
                results.add_sample(&named.graphs, &named.units, sample);
            }
        }
        self.run.0 += 1;
    }

    /// All that counts of a run that was cut short.
    pub(super) fn enter_attempts(&mut self, job: &Job, run: &Run) {
        for (results, share) in self.sides.iter_mut().zip(&run.shares) {
            if !share.durations.is_empty() {
                let attempts = results.runnable_mut(&job.graphs, job.stated_timeout());
                attempts.durations.extend(&share.durations);
                attempts.failures += share.failed_attempts;
                attempts.ran_together = run.method == Method::Together;
            }
        }
    }

    pub(super) fn into_outcome(mut self, stop: Option<Stop>) -> Outcome {
        Outcome { primary: self.sides.pop().unwrap_or_default(), earlier: self.sides, stop }
    }
}
