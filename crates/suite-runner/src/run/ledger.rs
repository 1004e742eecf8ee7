use result_tracker::{FinishedRun, Results, RunId, Sample};

use crate::{Event, Job, Outcome, Schedule, Side, Stop};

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
        schedule.traces().for_each(|(graphs, units)| primary.plan_trace(&graphs, units));
        let secondary = schedule.options.secondary.is_some().then(|| primary.clone());
        Self { primary, secondary, run: RunId(0), on_event }
    }

    pub(super) fn emit(&mut self, event: Event<'_>) {
        (self.on_event)(event);
    }

    pub(super) fn results(&self, side: Side) -> &Results {
        self.secondary.as_ref().filter(|_| side == Side::Secondary).unwrap_or(&self.primary)
    }

    fn results_mut(&mut self, side: Side) -> &mut Results {
        match (side, &mut self.secondary) {
            (Side::Secondary, Some(secondary)) => secondary,
            _ => &mut self.primary,
        }
    }

    pub(super) fn error(&mut self, side: Side, message: String) {
        self.emit(Event::Error { side, message: &message });
        self.results_mut(side).add_error(message);
    }

    pub(super) fn error_on_all_sides(&mut self, message: &str) {
        self.error(Side::Primary, message.to_owned());
        if self.secondary.is_some() {
            self.error(Side::Secondary, message.to_owned());
        }
    }

    /// Enters a run, be it fresh or from a journal. `traces` are the graphs and units of its values.
    pub(super) fn enter(&mut self, job: Job, traces: &[(Vec<String>, &str)], run: &FinishedRun) {
        self.enter_durations(job, run);
        for (&(side, _), found) in job.commands.iter().zip(&run.sides) {
            self.results_mut(side).add_retries(if run.failure.is_none() {
                found.failed_attempts
            } else {
                0
            });
            found.errors.iter().for_each(|message| self.error(side, message.clone()));
            for (index, ((graphs, units), value)) in traces.iter().zip(&found.values).enumerate() {
                if let Some(value) = *value {
                    let mut sample = Sample::new(self.run, value);
                    sample.stddev = found.stddevs.get(&index).cloned();
                    self.results_mut(side).add_sample(graphs, units, sample);
                }
            }
        }
        self.run.0 += 1;
    }

    /// All that counts of a run that was cut short.
    pub(super) fn enter_durations(
        &mut self,
        Job { runnable, commands, .. }: Job,
        run: &FinishedRun,
    ) {
        for (&(side, _), found) in commands.iter().zip(&run.sides) {
            for &duration in &found.durations {
                self.results_mut(side).add_duration(&runnable.graphs, runnable.timeout, duration);
            }
        }
    }

    pub(super) fn into_outcome(self, stop: Option<Stop>) -> Outcome {
        Outcome { primary: self.primary, secondary: self.secondary, stop }
    }
}
