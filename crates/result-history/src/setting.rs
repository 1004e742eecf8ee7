//! The traces of one setting, which met the same machine, to their steps.

use rayon::prelude::*;

use crate::common::{Common, Slowness, steps_of_one_size};
use crate::machine::{Machine, Scaled, own_count};
use crate::series::{Event, Fit, Series};

/// A trace takes a step in one direction about once in so many commits.
const COMMITS_PER_STEP: f64 = 400.0;
/// However few the traces, so many may step at one commit by chance.
const BY_CHANCE: f64 = 0.2;
/// The most that other traces' steps at a commit count for one more, as a logarithm of odds.
const STRONGEST_HINT: f64 = 4.0;

/// So many traces give the machine well at the first go.
const MANY_TRACES: usize = 30;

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
        |machine: &Machine, hints: &[[f64; 2]]| fit_all(traces, &without(machine, traces), hints);
    let mut first_fits = fit_without(&machine, &[]);
    machine.settle(traces, &first_fits);
    // Few traces give the machine only roughly, and its errors pass for steps until it is settled.
    if own_count(traces) < MANY_TRACES {
        first_fits = fit_without(&machine, &[]);
        machine.settle(traces, &first_fits);
    }

    let slowness = Slowness::of(&machine);
    let mut fits = fit_without(&machine, &hints(traces, &first_fits, commits));
    let mut common = steps_of_one_size(&machine, traces, &fits);
    add_new(&mut common, slowness.lasting_steps(tolerance));
    let lasting = common.len();
    add_new(&mut common, slowness.steps_that_some_missed(&machine, traces, &first_fits));

    let mut steadied = without(&machine, traces);
    for (number, step) in common.iter_mut().enumerate() {
        let commit = step.event.place;
        let first_after = |trace: &Scaled| trace.commits.partition_point(|&it| it < commit);
        let own = traces.par_iter().zip(&steadied).zip(&fits).map(|((trace, values), fit)| {
            let place = Some(first_after(trace)).filter(|it| (1..values.len()).contains(it))?;
            series(trace, values, &[]).step_at(place, fit)
        });
        let own = Vec::from_par_iter(own);
        let loaded =
            machine.loads.iter().zip(&own).filter_map(|(&load, own)| Some((load, (*own)?)));
        step.settle(&Vec::from_iter(loaded));
        // One that did not stand out is the machine's after all, if every trace took it.
        if number >= lasting && step.is_in_all {
            step.is_in_all = false;
            continue;
        }
        for (place, own) in own.into_iter().enumerate() {
            let share = machine.loads[place] * step.event.size;
            steadied[place][first_after(&traces[place])..].iter_mut().for_each(|it| *it += share);
            if let Some(own) = own {
                fits[place].impose(Event { size: own.size + share, ..own });
            }
        }
    }
    Findings { fits, steadied, loads: machine.loads, common, slowness: Some(slowness) }
}

fn add_new(known: &mut Vec<Common>, mut more: Vec<Common>) {
    more.retain(|step| known.iter().all(|known| known.event.place.abs_diff(step.event.place) > 1));
    known.append(&mut more);
}

/// Whether a trace's step is between values on either side of `commit`.
pub(crate) fn spans(trace: &Scaled, step: &Event, commit: usize) -> bool {
    trace.commits[step.place - 1] < commit && commit <= trace.commits[step.place]
}

fn without(machine: &Machine, traces: &[Scaled]) -> Vec<Vec<f64>> {
    traces.iter().enumerate().map(|(place, trace)| machine.taken_from(trace, place)).collect()
}

fn fit_all(traces: &[Scaled], values: &[Vec<f64>], hints: &[[f64; 2]]) -> Vec<Fit> {
    traces
        .par_iter()
        .zip(values)
        .map(|(trace, values)| series(trace, values, hints).fit())
        .collect()
}

fn series<'a>(trace: &'a Scaled, values: &'a [f64], hints: &'a [[f64; 2]]) -> Series<'a> {
    Series { commits: &trace.commits, values, least_noise: trace.least_noise, hints }
}

/// One commit often moves several traces, so a step is likelier where others go the same way.
fn hints(traces: &[Scaled], fits: &[Fit], commits: usize) -> Vec<[f64; 2]> {
    let mut counts = vec![[0.0_f64; 2]; commits];
    for (trace, fit) in traces.iter().zip(fits).filter(|(trace, _)| !trace.is_echo) {
        for step in &fit.steps {
            counts[trace.commits[step.place]][usize::from(step.size > 0.0)] += 1.0;
        }
    }
    let by_chance = BY_CHANCE + own_count(traces) as f64 / COMMITS_PER_STEP;
    // One of the count may be the trace's own.
    let hint = |count: f64| ((count - 1.0).max(0.0) / by_chance).ln().clamp(0.0, STRONGEST_HINT);
    counts.into_iter().map(|counts| counts.map(hint)).collect()
}
