use result_tracker::{Results, RunId, Sample};
use suite_model::Runnable;
use trace_extract::Reading;

use crate::{Event, Outcome, Schedule, Side, Stop};

/// Each side's results, and the listener that hears of every error put into them.
pub(super) struct Ledger<'a> {
    primary: Results,
    secondary: Option<Results>,
    run: RunId,
    on_event: &'a mut dyn FnMut(Event<'_>),
}

impl<'a> Ledger<'a> {
    pub(super) fn new(schedule: &Schedule, on_event: &'a mut dyn FnMut(Event<'_>)) -> Self {
        let mut primary = Results::default();
        for trace in schedule.jobs().flat_map(|job| &job.runnable.traces) {
            primary.plan_trace(trace.graphs(), trace.units());
        }
        let secondary = schedule.options.secondary.is_some().then(|| primary.clone());
        Self { primary, secondary, run: RunId(0), on_event }
    }

    pub(super) fn emit(&mut self, event: Event<'_>) {
        (self.on_event)(event);
    }

    pub(super) fn results(&mut self, side: Side) -> &mut Results {
        match (side, &mut self.secondary) {
            (Side::Secondary, Some(secondary)) => secondary,
            _ => &mut self.primary,
        }
    }

    pub(super) fn error(&mut self, side: Side, message: String) {
        self.emit(Event::Error { side, message: &message });
        self.results(side).add_error(message);
    }

    pub(super) fn error_on_all_sides(&mut self, message: &str) {
        self.error(Side::Primary, message.to_owned());
        if self.secondary.is_some() {
            self.error(Side::Secondary, message.to_owned());
        }
    }

    /// Enters one side's readings for the current run, with the errors in V8's order.
    pub(super) fn record(&mut self, side: Side, runnable: &Runnable, readings: Vec<Reading>) {
        for (trace, reading) in runnable.traces.iter().zip(readings) {
            let has_stddev = trace.rule().is_some_and(|rule| rule.stddev.is_some())
                && self
                    .results(side)
                    .trace(trace.graphs())
                    .is_some_and(|series| series.reported_stddev().is_some());
            let repeated = has_stddev.then(|| {
                format!(
                    "Test {} should only run once since a stddev is provided by the test.",
                    trace.name()
                )
            });
            for message in
                [reading.value_error, repeated, reading.stddev_error].into_iter().flatten()
            {
                self.error(side, message);
            }
            if let Some(value) = reading.value {
                let mut sample = Sample::new(self.run, value);
                sample.stddev = reading.stddev;
                self.results(side).add_sample(trace.graphs(), trace.units(), sample);
            }
        }
    }

    pub(super) fn finish_run(&mut self, runnable: &Runnable, succeeded: bool) {
        self.run.0 += 1;
        self.emit(Event::RunFinished { runnable, succeeded });
    }

    pub(super) fn into_outcome(self, stop: Option<Stop>) -> Outcome {
        Outcome { primary: self.primary, secondary: self.secondary, stop }
    }
}
