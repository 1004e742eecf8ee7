//! Whether a job has had its planned runs.

use indexmap::IndexMap;
use result_compare::PrecisionRule;
use result_tracker::ConfidenceRule;
use trace_extract::Trace;

use super::Runner;
use super::record::{Method, Run};
use crate::job::Stopping;
use crate::{Event, Job};

/// A trace with no value in this many runs is not waited for. It has its errors already.
const RUNS_WITHOUT_VALUE: u64 = ConfidenceRule::MIN_RUNS as u64;

/// How a job's runs have gone so far.
pub(super) struct Tally<'a> {
    pub(super) job: &'a Job,
    /// The job's place in the schedule.
    pub(super) place: usize,
    pub(super) done: u64,
    pub(super) lost: u64,
    pub(super) last_failure: Option<String>,
    /// Whether this invocation has warmed it up.
    pub(super) is_warm: bool,
    /// That of its first run, which all others keep to.
    pub(super) method: Option<Method>,
    /// Whether a gate has asked for any of its runs.
    pub(super) has_extra_runs: bool,
    lost_in_a_row: u32,
    /// For each trace and side: how many runs were done when it last had a value.
    last_values: IndexMap<Vec<String>, Vec<u64>>,
}

impl<'a> Tally<'a> {
    pub(super) fn new(job: &'a Job, place: usize) -> Self {
        let never = |(graphs, _): &(Vec<String>, _)| (graphs.clone(), vec![0; job.commands.len()]);
        Self {
            job,
            place,
            done: 0,
            lost: 0,
            last_failure: None,
            is_warm: false,
            method: None,
            has_extra_runs: false,
            lost_in_a_row: 0,
            last_values: job.traces.iter().map(never).collect(),
        }
    }

    pub(super) fn count(&mut self, run: &Run) {
        self.done += 1;
        for (side, share) in run.shares.iter().enumerate() {
            for sample in &share.reading.samples {
                let last = self.last_values.entry(sample.graphs.clone());
                last.or_insert_with(|| vec![0; run.shares.len()])[side] = self.done;
            }
        }
        self.method.get_or_insert_with(|| run.method.clone());
        self.has_extra_runs |= run.looks.is_some();
        if run.failure.is_some() {
            self.lost += 1;
            self.lost_in_a_row = self.lost_in_a_row.saturating_add(1);
            self.last_failure.clone_from(&run.failure);
        } else {
            self.lost_in_a_row = 0;
        }
    }

    fn is_given_up_on(&self, side: usize, trace: &[String]) -> bool {
        let last = self.last_values.get(trace).map_or(0, |sides| sides[side]);
        self.done - last >= RUNS_WITHOUT_VALUE
    }

    /// The job's traces, with those that its harness has given, but for any that some side has
    /// stopped giving a value.
    pub(super) fn live_traces(&self) -> impl Iterator<Item = &Vec<String>> {
        let sides = 0..self.job.commands.len();
        let traces = self.last_values.keys();
        traces.filter(move |trace| !sides.clone().any(|side| self.is_given_up_on(side, trace)))
    }

    /// Those that only its harness has named.
    pub(super) fn found_traces(&self) -> impl Iterator<Item = &[String]> {
        let is_planned = |graphs: &[String]| self.job.traces.iter().any(|(own, _)| own == graphs);
        let traces = self.last_values.keys().map(Vec::as_slice);
        traces.filter(move |graphs| self.job.read.is_some() && !is_planned(graphs))
    }
}

impl Runner<'_> {
    pub(super) fn needs_another_run(&mut self, tally: &Tally) -> bool {
        let keeps_failing =
            self.options.max_lost_runs.is_some_and(|most| tally.lost_in_a_row >= most.get());
        if keeps_failing || tally.has_extra_runs {
            return false;
        }
        let is_short = tally.done < tally.job.planned_runs.into();
        match tally.job.stopping {
            Stopping::Count => is_short,
            Stopping::Confidence(rule) => !self.is_confident(tally, rule),
            Stopping::Precision(rule) => is_short || !self.is_precise(tally, rule),
        }
    }

    fn is_confident(&mut self, tally: &Tally, rule: ConfidenceRule) -> bool {
        // A harness's traces are not known before it has run.
        let (mut is_met, mut lowest) =
            (tally.job.read.is_none() || tally.done > 0, Some(f64::INFINITY));
        for (side, results) in self.ledger.sides().iter().enumerate() {
            // Only what the benchmark prints counts, and as in V8 not its totals.
            let own = tally.job.runnable.iter().flat_map(|runnable| &runnable.traces);
            let own = own.filter(|trace| trace.rule().is_some()).map(Trace::graphs);
            for graphs in own.chain(tally.found_traces()) {
                if !tally.is_given_up_on(side, graphs) {
                    let series = results.trace(graphs);
                    is_met &= series.is_some_and(|series| rule.is_met(series));
                    let level = series.and_then(ConfidenceRule::level_of);
                    lowest = lowest.zip(level).map(|(lowest, level)| lowest.min(level));
                }
            }
        }
        if let Some(level) = lowest.filter(|level| level.is_finite()) {
            self.ledger.emit(Event::Confidence { runnable: tally.job, level });
        }
        is_met
    }

    /// At the cap it gives up, with a warning.
    fn is_precise(&mut self, tally: &Tally, rule: PrecisionRule) -> bool {
        let is_last = tally.done >= rule.max_runs.into();
        if !is_last && !PrecisionRule::is_due(tally.done) {
            return false;
        }
        let (baseline, candidates) = match self.ledger.sides() {
            [baseline, candidates @ ..] if !candidates.is_empty() => (Some(baseline), candidates),
            only => (None, only),
        };
        let (mut is_met, mut widest) = (true, (0.0, &tally.job.graphs));
        for graphs in tally.live_traces() {
            let old = baseline.and_then(|results| results.trace(graphs));
            if baseline.is_some() && old.is_none() {
                continue;
            }
            for new in candidates.iter().filter_map(|results| results.trace(graphs)) {
                is_met &= rule.is_met(old, new);
                let reach = PrecisionRule::reach_of(old, new).unwrap_or(f64::INFINITY);
                widest = if reach > widest.0 { (reach, graphs) } else { widest };
            }
        }
        let (reach, name) = (widest.0, widest.1.join("/"));
        self.ledger.emit(Event::Precision { runnable: tally.job, reach });
        if is_last && reach > rule.reach {
            let width = if reach.is_finite() {
                format!("only within ±{:.2}%", 100.0 * reach)
            } else {
                "to no precision".to_owned()
            };
            self.ledger.warn(&format!(
                "{name} is known {width} after {} runs, which is the cap",
                tally.done
            ));
        }
        is_met || is_last
    }
}
