//! One trace alone, with 1% of noise.

use result_history::Analysis;

use crate::world::World;

fn analysed(seed: u64, cost: impl Fn(usize) -> Option<f64>) -> Analysis {
    let mut world = World::quiet(120, seed);
    world.add(0, 0.01, cost);
    world.analyse().1
}

/// In how many of 20 histories the steps are at just these commits.
fn right(wanted: &[usize], cost: impl Fn(usize) -> Option<f64>) -> usize {
    let steps = |seed| Vec::from_iter(analysed(seed, &cost).changes.iter().rev().map(|it| it.at));
    (0..20).filter(|&seed| steps(seed) == wanted).count()
}

fn by(holds: bool, ratio: f64) -> f64 {
    if holds { ratio } else { 1.0 }
}

#[test]
fn drift_spikes_and_two_speeds_are_no_steps() {
    let counts = [
        right(&[], |commit| Some(1.0 + 0.002 * commit as f64)),
        right(&[], |commit| Some(by(commit % 17 == 3, 1.3))),
        right(&[], |commit| Some(by([50, 51].contains(&commit), 1.3))),
        right(&[], |commit| Some(by(commit % 19 < 7, 1.1))),
    ];
    assert!(counts.iter().all(|&count| count >= 16), "{counts:?}");
}

#[test]
fn a_step_is_found_among_them_and_after_a_gap() {
    let counts = [
        right(&[60], |commit| Some((1.0 + 0.001 * commit as f64) * by(commit >= 60, 1.15))),
        right(&[60], |commit| Some(by(commit % 17 == 3, 1.3) * by(commit >= 60, 1.15))),
        right(&[70], |commit| Some(by(commit % 19 < 7, 1.1) * by(commit >= 70, 1.4))),
        right(&[64], |commit| (!(55..64).contains(&commit)).then(|| by(commit >= 60, 1.15))),
        right(&[118], |commit| Some(by(commit >= 118, 1.3))),
    ];
    assert!(counts.iter().all(|&count| count >= 16), "{counts:?}");
}

#[test]
fn a_trace_that_creeps_says_how_far() {
    let trend = analysed(0, |commit| Some(1.002_f64.powi(commit as i32))).curves[0].trend.unwrap();
    assert!((1.22..1.32).contains(&trend), "{trend}");
}

#[test]
fn a_revert_takes_its_step_back() {
    let changes = analysed(0, |commit| Some(by((40..47).contains(&commit), 1.15))).changes;
    let found = changes.iter().map(|change| (change.at, change.taken_back_at));
    assert_eq!(Vec::from_iter(found), [(47, None), (40, Some(47))]);
}

#[test]
fn a_jump_in_the_last_commit_is_not_yet_a_step() {
    let analysis = analysed(0, |commit| Some(by(commit == 119, 1.2)));
    assert_eq!((analysis.changes.len(), analysis.unconfirmed.len()), (0, 1));
}
