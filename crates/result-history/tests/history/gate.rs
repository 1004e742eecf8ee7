//! What a gate of 3% on the latest five commits holds against 40 commits of 20 traces.

use result_compare::{Decision, Gate};
use result_history::Ruling;

use crate::world::World;

/// `cost` takes a trace and a commit.
fn ruling(is_strict: bool, cost: impl Fn(usize, usize) -> Option<f64>) -> Ruling {
    let (mut world, mut gate) = (World::quiet(40, 3), Gate::new(0.03));
    world.spikes = 0.0;
    (0..20).for_each(|trace| world.add(trace, 0.003, |commit| cost(trace, commit)));
    gate.strict = is_strict;
    let (history, analysis) = world.analyse();
    analysis.judge(&history, &gate, 5, false)
}

/// Only the first trace is other than flat.
fn of_one(is_strict: bool, cost: impl Fn(usize) -> Option<f64>) -> Ruling {
    ruling(is_strict, |trace, commit| if trace == 0 { cost(commit) } else { Some(1.0) })
}

#[test]
fn flat_traces_pass_and_one_that_has_just_stopped_does_not() {
    assert_eq!(of_one(true, |_| Some(1.0)).decision(), Decision::Passes);
    assert_eq!(of_one(false, |commit| (commit < 20).then_some(1.0)).decision(), Decision::Passes);
    assert_eq!(of_one(false, |commit| (commit < 37).then_some(1.0)).vanished.len(), 1);
}

#[test]
fn what_hides_a_step_does_not_pass_for_none() {
    let creeping = of_one(false, |commit| Some(1.04_f64.powi(commit as i32)));
    let spiky =
        of_one(false, |commit| Some(if commit % 10 < 2 || commit > 36 { 1.5 } else { 1.0 }));
    let flipping = of_one(true, |commit| Some(if commit % 9 < 4 { 1.5 } else { 1.0 }));
    for ruling in [creeping, spiky, flipping] {
        assert_ne!(ruling.decision(), Decision::Passes);
    }
}

#[test]
fn a_gain_in_the_others_is_not_held_against_a_trace() {
    let gain = |trace, commit| Some(if trace > 0 && commit == 39 { 0.7 } else { 1.0 });
    assert_eq!(ruling(false, gain).decision(), Decision::Passes);

    let mixed = |trace, commit| {
        Some(if commit < 36 {
            1.0
        } else if trace > 0 {
            0.7
        } else {
            1.2
        })
    };
    let charged = Vec::from_iter(ruling(false, mixed).regressed.iter().map(|it| (it.trace, it.at)));
    assert_eq!(charged, [(Some(0), 36)]);
}
