//! The statistics, on fixed samples and on seeded simulations.
#![allow(clippy::unwrap_used)]

mod error_rates;
mod gate;
mod odd_values;
mod rare;
mod scipy;
mod sequential;
mod sides;
mod verdicts;

use result_compare::{Comparison, Pairing, Row, Settings, compare};
use result_tracker::{Results, RunId, Sample};

/// A name, units, and the values of the baseline and the candidate.
type Trace<'a> = (&'a str, &'a str, &'a [f64], &'a [f64]);

fn add(results: &mut Results, name: &str, units: &str, values: &[f64]) {
    let graphs = Vec::from_iter(name.split('/').map(str::to_owned));
    results.plan_trace(&graphs, units);
    for (run, &value) in (0..).zip(values) {
        results.add_sample(&graphs, units, Sample::new(RunId(run), value));
    }
}

fn sides(traces: &[Trace]) -> (Results, Results) {
    let (mut baseline, mut candidate) = Default::default();
    for (name, units, old, new) in traces {
        add(&mut baseline, name, units, old);
        add(&mut candidate, name, units, new);
    }
    (baseline, candidate)
}

fn compared(traces: &[Trace], pairing: Pairing) -> Comparison {
    let (baseline, candidate) = sides(traces);
    compare(&baseline, &candidate, &Settings::new(pairing)).unwrap()
}

fn paired(units: &str, old: &[f64], new: &[f64]) -> Row {
    compared(&[("T", units, old, new)], Pairing::Paired).rows.remove(0)
}

/// Twenty values about `level`, each off by up to `noise`, in a pattern that `phase` shifts.
fn wobbly(level: f64, noise: f64, phase: f64) -> Vec<f64> {
    (0..20).map(|run| level * (1.0 + noise * (f64::from(run) * 2.4 + phase).sin())).collect()
}
