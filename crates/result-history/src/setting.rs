//! The traces of one setting, which met the same machine, to their steps.

use rayon::prelude::*;

use crate::common::{Common, Slowness};
use crate::machine::{Machine, Scaled};
use crate::series::{Event, Fit, Series};

/// The usual chance of a step at a commit is one in so many. That counts as so many traces too.
const COMMITS_PER_STEP: f64 = 200.0;
/// The most that other traces' steps at a commit count for one more, as a logarithm of odds.
const STRONGEST_HINT: f64 = 3.0;

/// What was found in one setting.
pub(crate) struct Findings {
    /// For each trace. Its steps at the commits of `common` are whole, with that share put back.
    pub(crate) fits: Vec<Fit>,
    /// For each trace, without the machine's passing moves.
    pub(crate) steadied: Vec<Vec<f64>>,
    /// For each trace, how much of the machine it feels.
    pub(crate) loads: Vec<f64>,
    pub(crate) common: Vec<Common>,
    /// Nothing, if too few traces tell of it.
    pub(crate) slowness: Option<Slowness>,
}

pub(crate) fn find(traces: &[Scaled], commits: usize, tolerance: f64) -> Findings {
    let Some(mut machine) = Machine::of(traces, commits) else {
        let steadied = Vec::from_iter(traces.iter().map(|trace| trace.values.clone()));
        let fits = fit_all(traces, &steadied, &[]);
        return Findings {
            fits,
            steadied,
            loads: vec![0.0; traces.len()],
            common: Vec::new(),
            slowness: None,
        };
    };
    let lasting = Slowness::of(&machine).lasting_steps(tolerance);
    machine.weigh_loads(traces, &Vec::from_iter(lasting.iter().map(|step| step.event.place)));
    let fit_without =
        |machine: &Machine, hints: &[f64]| fit_all(traces, &without(machine, traces), hints);
    let first_fits = fit_without(&machine, &hints(traces, &[], &lasting, commits));
    machine.settle(traces, &first_fits);

    let slowness = Slowness::of(&machine);
    let mut common = slowness.lasting_steps(tolerance);
    let mut missed = slowness.steps_that_some_missed(&machine, traces, &first_fits);
    missed.retain(|step| common.iter().all(|known| known.event.place != step.event.place));
    let lasting = common.len();
    common.append(&mut missed);
    let mut fits = fit_without(&machine, &hints(traces, &first_fits, &common, commits));

    let mut steadied = without(&machine, traces);
    for (number, step) in common.iter_mut().enumerate() {
        let commit = step.event.place;
        let own =
            |place: usize| fits[place].steps.iter().find(|it| spans(&traces[place], it, commit));
        let steps =
            (0..traces.len()).filter_map(|place| Some((machine.loads[place], *own(place)?)));
        step.settle(&Vec::from_iter(steps));
        // One that did not stand out is the machine's after all, if every trace took it.
        if number >= lasting && step.is_in_all {
            step.event.size = 0.0;
            step.is_in_all = false;
        }
        for (place, trace) in traces.iter().enumerate() {
            let share = machine.loads[place] * step.event.size;
            steadied[place][trace.commits.partition_point(|&it| it < commit)..]
                .iter_mut()
                .for_each(|it| *it += share);
            fits[place]
                .steps
                .iter_mut()
                .filter(|it| spans(trace, it, commit))
                .for_each(|it| it.size += share);
        }
    }
    Findings { fits, steadied, loads: machine.loads, common, slowness: Some(slowness) }
}

/// Whether a trace's step is between values on either side of `commit`.
pub(crate) fn spans(trace: &Scaled, step: &Event, commit: usize) -> bool {
    trace.commits[step.place - 1] < commit && commit <= trace.commits[step.place]
}

fn without(machine: &Machine, traces: &[Scaled]) -> Vec<Vec<f64>> {
    traces.iter().enumerate().map(|(place, trace)| machine.taken_from(trace, place)).collect()
}

fn fit_all(traces: &[Scaled], values: &[Vec<f64>], hints: &[f64]) -> Vec<Fit> {
    let fit = |(trace, values): (&Scaled, &Vec<f64>)| {
        Series { commits: &trace.commits, values, least_noise: trace.least_noise, hints }.fit()
    };
    traces.par_iter().zip(values).map(fit).collect()
}

/// One commit often moves several traces, so a step is likelier where others have one.
fn hints(traces: &[Scaled], fits: &[Fit], common: &[Common], commits: usize) -> Vec<f64> {
    let mut counts = vec![0.0_f64; commits];
    for (trace, fit) in traces.iter().zip(fits) {
        fit.steps.iter().for_each(|step| counts[trace.commits[step.place]] += 1.0);
    }
    let hint = |count: f64| {
        // One of the count may be the trace's own.
        let chance = count.max(1.0) / (COMMITS_PER_STEP + traces.len() as f64);
        (chance * COMMITS_PER_STEP).ln().clamp(0.0, STRONGEST_HINT)
    };
    let mut hints = Vec::from_iter(counts.into_iter().map(hint));
    common.iter().for_each(|step| hints[step.event.place] = f64::INFINITY);
    hints
}
