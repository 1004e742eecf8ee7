//! Rates of right answers, and what they cost.

use crate::world::{World, culprit};

#[test]
fn five_percent_is_found_in_five_percent_of_noise() {
    let (mut right, mut wrong, mut runs, mut builds) = (0, 0, 0, 0);
    for seed in 0..200 {
        let step = 1 + seed * 37 % 127;
        let mut world =
            World::line(128, |it| if it < step { 100.0 } else { 105.0 }, 0.05, seed as u64);
        let found = culprit(&world.bisect());
        right += usize::from(found == Some(step));
        wrong += usize::from(found.is_some_and(|commit| commit != step));
        runs += world.runs;
        builds += world.built.len();
    }
    let figures =
        format!("{right} right, {wrong} wrong, in {} runs and {} builds", runs / 200, builds / 200);
    assert!(right >= 194 && wrong <= 2 && runs / 200 <= 650 && builds / 200 <= 14, "{figures}");
}

#[test]
fn nobody_is_blamed_where_nothing_changed() {
    for seed in 0..200 {
        assert_eq!(culprit(&World::line(64, |_| 100.0, 0.05, seed).bisect()), None, "seed {seed}");
    }
}

#[test]
fn a_measurement_that_is_wrong_throughout_is_recovered_from() {
    for (step, disturbed) in (1..64).step_by(5).flat_map(|step| (2..8).map(move |it| (step, it))) {
        let mut world = World::line(64, |it| if it < step { 100.0 } else { 120.0 }, 0.005, 1);
        world.disturbed = Some(disturbed);
        assert_eq!(culprit(&world.bisect()), Some(step), "measurement {disturbed}");
    }
}

#[test]
fn a_clear_step_takes_one_build_for_each_halving() {
    let mut world = World::line(256, |it| if it < 77 { 100.0 } else { 50.0 }, 0.01, 1);
    assert_eq!(culprit(&world.bisect()), Some(77));
    assert!(world.built.len() <= 10 && world.runs <= 130, "{:?} in {}", world.built, world.runs);
}
