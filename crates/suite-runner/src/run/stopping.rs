//! Whether a runnable has had enough runs.

use result_compare::PrecisionRule;
use result_tracker::{ConfidenceRule, FinishedRun};

use super::Runner;
use crate::options::Stopping;
use crate::{Event, Job, Side, measure};

/// A trace with no value in this many runs is not waited for. It has its errors already.
const DROUGHT: u32 = ConfidenceRule::MIN_RUNS;

/// How a runnable's runs have gone so far.
pub(super) struct Tally<'a> {
    /// The graphs and units of each value.
    pub(super) traces: Vec<(Vec<String>, &'a str)>,
    pub(super) done: u64,
    pub(super) lost: u64,
    pub(super) last_failure: Option<String>,
    lost_in_a_row: u32,
    /// For each side and trace: the runs since it last had a value.
    droughts: Vec<Vec<u32>>,
}

impl<'a> Tally<'a> {
    pub(super) fn new(job: Job<'a>, options: &crate::Options) -> Self {
        let traces = Vec::from_iter(measure::all_traces(job.runnable, options));
        let droughts = vec![vec![0; traces.len()]; job.commands.len()];
        Self { traces, done: 0, lost: 0, last_failure: None, lost_in_a_row: 0, droughts }
    }

    pub(super) fn count(&mut self, run: &FinishedRun) {
        for (droughts, side) in self.droughts.iter_mut().zip(&run.sides) {
            for (trace, runs) in droughts.iter_mut().enumerate() {
                let has_value = side.values.get(trace).is_some_and(Option::is_some);
                *runs = if has_value { 0 } else { runs.saturating_add(1) };
            }
        }
        self.done += 1;
        self.lost += u64::from(run.failure.is_some());
        self.lost_in_a_row =
            if run.failure.is_some() { self.lost_in_a_row.saturating_add(1) } else { 0 };
        self.last_failure = run.failure.clone().or(self.last_failure.take());
    }
}

impl Runner<'_> {
    pub(super) fn needs_another_run(&mut self, job: Job, tally: &Tally) -> bool {
        if self.options.max_lost_runs.is_some_and(|most| tally.lost_in_a_row >= most.get()) {
            return false;
        }
        let is_short = tally.done < job.planned_runs.into();
        match self.options.stopping(job.runnable) {
            Stopping::Count => is_short,
            Stopping::Confidence(rule) => !self.is_confident(job, tally, rule),
            Stopping::Precision(rule) => is_short || !self.is_precise(job, tally, rule),
        }
    }

    fn is_confident(&mut self, job: Job, tally: &Tally, rule: ConfidenceRule) -> bool {
        let (mut is_met, mut lowest) = (true, Some(f64::INFINITY));
        for ((side, _), droughts) in job.commands.iter().zip(&tally.droughts) {
            // Only the suite's own traces count, and as in V8 not its totals.
            for (trace, &drought) in job.runnable.traces.iter().zip(droughts) {
                if trace.rule().is_some() && drought < DROUGHT {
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
        is_met
    }

    /// At the cap it gives up, with a warning.
    fn is_precise(&mut self, job: Job, tally: &Tally, rule: PrecisionRule) -> bool {
        let is_last = tally.done >= rule.max_runs.into();
        if !is_last && !PrecisionRule::is_due(tally.done) {
            return false;
        }
        let (mut is_met, mut widest) = (true, (0.0, &job.runnable.graphs));
        for (index, (graphs, _)) in tally.traces.iter().enumerate() {
            let [candidate, baseline] = [Side::Primary, Side::Secondary]
                .map(|side| self.ledger.results(side).trace(graphs));
            let is_dry = tally.droughts.iter().any(|droughts| droughts[index] >= DROUGHT);
            if let (Some(candidate), Some(baseline), false) = (candidate, baseline, is_dry) {
                let baseline = (job.commands.len() > 1).then_some(baseline);
                is_met &= rule.is_met(baseline, candidate);
                let reach = PrecisionRule::reach_of(baseline, candidate).unwrap_or(f64::INFINITY);
                widest = if reach > widest.0 { (reach, graphs) } else { widest };
            }
        }
        let (reach, name) = (widest.0, widest.1.join("/"));
        self.ledger.emit(Event::Precision { runnable: job.runnable, reach });
        if is_last && reach > rule.reach {
            let width = if reach.is_finite() {
                format!("only within ±{:.2}%", 100.0 * reach)
            } else {
                "to no precision".to_owned()
            };
            let message =
                format!("{name} is known {width} after {} runs, which is the cap", tally.done);
            self.ledger.emit(Event::Warning { message: &message });
        }
        is_met || is_last
    }
}
