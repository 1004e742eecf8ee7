//! Whether a job's sides can share a core without hiding anything. None of these runs counts.

use std::collections::BTreeMap;
use std::time::Duration;

use result_compare::chance_of_agreement;
use supervise::CoreUse;

use super::reading::Readers;
use super::record::{Method, Reading};
use super::{Halt, Runner};
use crate::{Attempt, Event, Job};

/// The rounds of each method, and how many there are in all if those leave a doubt.
const ROUNDS: [u64; 2] = [4, 12];
/// Shorter runs are not measured together. Too much of their time would be the start of the
/// other side.
pub const SHORTEST_SHARED_RUN: Duration = Duration::from_millis(20);
/// The most waiting, and the most use of further cores, that still count as one busy core.
const MOST_WAITING: f64 = 0.2;
const MOST_EXTRA_CORES: f64 = 0.25;
/// Sides differ in either if all runs of one are so far beyond all runs of the other.
const LEAST_GAP: f64 = 0.01;
/// Sides that share a core fairly are slowed alike. Beyond this factor, one waited for the other.
const MOST_UNFAIRNESS: f64 = 1.15;
/// The chance of going back to runs in turn for no reason.
const ALPHA: f64 = 0.05;

/// For each trace and side: the baseline's value and that side's, in each round.
type Pairs = BTreeMap<(Vec<String>, usize), Vec<[f64; 2]>>;

/// What the trial has shown so far.
#[derive(Default)]
struct Trial {
    alone: Pairs,
    together: Pairs,
    /// For each side, that of each run alone.
    core_uses: BTreeMap<usize, Vec<CoreUse>>,
    durations: Vec<Duration>,
    /// The rounds together in which one side was slowed far more than another.
    unfair_rounds: u64,
}

/// Why a job cannot be measured together, as a phrase that follows "since".
type Objection = Option<String>;

impl Runner<'_> {
    pub(super) fn choose_method(
        &mut self,
        job: &Job,
        readers: &mut Readers,
    ) -> Result<Method, Halt> {
        Ok(self.hold_trial(job, readers)?.map_or(Method::Together, Method::InTurnBecause))
    }

    fn hold_trial(&mut self, job: &Job, readers: &mut Readers) -> Result<Objection, Halt> {
        if self.platform.shared_core().is_none() {
            return objection("this platform cannot keep programs on one core");
        } else if !job.may_repeat() {
            return objection("it prints its own standard deviation, and may run only once");
        } else if job
            .commands
            .iter()
            .any(|command| command.args.iter().any(|flag| flag == "--prof"))
        {
            return objection("its sides would write their profiles to one file");
        }
        let mut trial = Trial::default();
        let mut done = 0;
        for rounds in ROUNDS {
            for round in done..rounds {
                if !self.try_alone(job, round, readers, &mut trial)? {
                    return objection("it failed when it was tried alone");
                }
            }
            if let Some(reason) = trial.objection_to_sharing() {
                return objection(reason);
            }
            for round in done..rounds {
                if !self.try_together(job, round, readers, &mut trial)? {
                    return objection("it failed when its sides ran at once");
                }
            }
            done = rounds;
            if 4 * trial.unfair_rounds >= 3 * done {
                return objection("its sides wait for each other when they run at once");
            }
            let Some((chance, trace)) = trial.least_agreement() else { break };
            if chance * (trial.alone.len() as f64) < ALPHA {
                return objection(&format!("the two methods disagree on {trace}"));
            } else if chance >= ALPHA {
                break;
            }
        }
        Ok(None)
    }

    fn trial_attempts<'job>(
        &mut self,
        job: &'job Job,
        run: u64,
    ) -> Result<Vec<Attempt<'job>>, Halt> {
        self.may_start()?;
        let turns = self.options.order.turns(job.commands.len(), &job.name(), run);
        Ok(turns
            .into_iter()
            .map(|side| Attempt { runnable: job, side, run, is_warm_up: true })
            .collect())
    }

    /// Says whether every side succeeded.
    fn try_alone(
        &mut self,
        job: &Job,
        round: u64,
        readers: &mut Readers,
        trial: &mut Trial,
    ) -> Result<bool, Halt> {
        let mut readings = vec![Reading::default(); job.commands.len()];
        for attempt in self.trial_attempts(job, round)? {
            if self.prepare(job, attempt.side)?.is_some() {
                return Ok(false);
            }
            self.ledger.emit(Event::AttemptStarting { attempt, invocation: attempt.launch() });
            let Some(core) = self.platform.shared_core() else { return Ok(false) };
            let observed = core.run_observed(attempt.launch(), self.cancel);
            let (output, core_use) = observed.map_err(|error| self.halt(error))?;
            let tried = self.judge(attempt, output)?;
            let Ok(success) = tried.result else { return Ok(false) };
            let Ok(reading) = self.read(attempt, &success, readers)? else { return Ok(false) };
            readings[attempt.side.place()] = reading;
            trial.core_uses.entry(attempt.side.place()).or_default().push(core_use);
            trial.durations.push(tried.duration);
        }
        self.add_harness_samples(job, &mut readings);
        add_pairs(&readings, &mut trial.alone);
        Ok(true)
    }

    /// Says whether every side succeeded, and gave every value that it gave alone.
    fn try_together(
        &mut self,
        job: &Job,
        round: u64,
        readers: &mut Readers,
        trial: &mut Trial,
    ) -> Result<bool, Halt> {
        let mut readings = vec![Reading::default(); job.commands.len()];
        let attempts = self.trial_attempts(job, round)?;
        let mut slowdowns = Vec::new();
        for (&attempt, tried) in attempts.iter().zip(self.attempt_together(&attempts)?) {
            slowdowns
                .extend(tried.cpu_time.map(|cpu_time| tried.duration.div_duration_f64(cpu_time)));
            let Ok(success) = tried.result else { return Ok(false) };
            let Ok(reading) = self.read(attempt, &success, readers)? else { return Ok(false) };
            readings[attempt.side.place()] = reading;
        }
        let least = slowdowns.iter().copied().fold(f64::INFINITY, f64::min);
        trial.unfair_rounds +=
            u64::from(slowdowns.iter().any(|&slowdown| slowdown > least * MOST_UNFAIRNESS));
        self.add_harness_samples(job, &mut readings);
        add_pairs(&readings, &mut trial.together);
        Ok(trial.together.len() >= trial.alone.len())
    }
}

impl Trial {
    fn objection_to_sharing(&self) -> Option<&'static str> {
        let waiting = self.ranges(|core_use| core_use.waiting);
        let extra_cores = self.ranges(|core_use| core_use.extra_cores);
        // Noise seldom lowers either, so the least of a side's runs is the truest.
        let is_above =
            |ranges: &[[f64; 2]], most: f64| ranges.iter().any(|[least, _]| *least > most);
        let are_apart =
            |ranges: &[[f64; 2]]| ranges.iter().any(|[_, most]| is_above(ranges, most + LEAST_GAP));
        if self.durations.iter().any(|&duration| duration < SHORTEST_SHARED_RUN) {
            Some("its runs are too short to take turns on a core")
        } else if is_above(&extra_cores, MOST_EXTRA_CORES) {
            Some("it uses several cores")
        } else if is_above(&waiting, MOST_WAITING) {
            Some("it spends much of its time waiting")
        } else if are_apart(&extra_cores) {
            Some("one side makes more use of other cores")
        } else if are_apart(&waiting) {
            Some("one side spends more time waiting")
        } else {
            None
        }
    }

    /// The least and the most of a figure, for each side.
    fn ranges(&self, figure: fn(&CoreUse) -> f64) -> Vec<[f64; 2]> {
        let range = |runs: &Vec<CoreUse>| {
            let figures = || runs.iter().map(figure);
            [figures().fold(f64::INFINITY, f64::min), figures().fold(0.0, f64::max)]
        };
        self.core_uses.values().map(range).collect()
    }

    /// The trace on which the methods are least likely to agree, and that chance.
    fn least_agreement(&self) -> Option<(f64, String)> {
        let chances = self.alone.iter().filter_map(|(key, alone)| {
            Some((chance_of_agreement([alone, self.together.get(key)?])?, key.0.join("/")))
        });
        chances.min_by(|a, b| a.0.total_cmp(&b.0))
    }
}

fn objection(reason: &str) -> Result<Objection, Halt> {
    Ok(Some(reason.to_owned()))
}

/// `readings` has one round's, for each side.
fn add_pairs(readings: &[Reading], pairs: &mut Pairs) {
    let baseline = readings[0].samples.iter().map(|sample| (&sample.graphs, sample.value));
    let baseline = BTreeMap::from_iter(baseline);
    for (side, reading) in readings.iter().enumerate().skip(1) {
        for sample in &reading.samples {
            if let Some(&old) = baseline.get(&sample.graphs) {
                pairs.entry((sample.graphs.clone(), side)).or_default().push([old, sample.value]);
            }
        }
    }
}
