//! Steps that all traces take, or most.

use result_compare::Verdict;

use crate::world::World;

const SEEDS: u64 = 20;

/// The first `moved` of `count` traces cost `ratio` times as much from the commit `at`.
fn stepped(mut world: World, [moved, count]: [usize; 2], at: usize, ratio: f64) -> World {
    for number in 0..count {
        let jitter = world.between(0.004, 0.04);
        world.add(number, jitter, |commit| {
            Some(if number < moved && commit >= at { ratio } else { 1.0 })
        });
    }
    world
}

#[test]
fn a_step_in_every_trace_is_one_entry() {
    let mut missed = Vec::new();
    for seed in 0..SEEDS {
        for (count, at, is_noisy) in
            [(120, 100, true), (40, 190, true), (12, 60, true), (40, 100, false)]
        {
            let world = if is_noisy { World::noisy(200, seed) } else { World::quiet(200, seed) };
            let changes = stepped(world, [count; 2], at, 1.2).analyse().1.changes;
            let near = Vec::from_iter(changes.iter().filter(|change| change.at.abs_diff(at) <= 1));
            let is_one = matches!(near[..], [step] if step.trace.is_none() && step.verdict == Verdict::Regressed && step.size.ratio > Some(1.08));
            missed.extend((!is_one).then(|| {
                format!(
                    "seed {seed}, {count} traces: {:?}",
                    Vec::from_iter(near.iter().map(|it| (it.at, it.trace, it.size.ratio)))
                )
            }));
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

/// It is, where the machine happens to move as far the other way at that commit.
#[test]
fn a_step_in_most_traces_is_seldom_laid_on_the_others() {
    let is_right = |seed: &u64| {
        let (history, analysis) = stepped(World::noisy(200, *seed), [40, 60], 100, 1.2).analyse();
        let there = analysis.changes.iter().filter(|change| change.at.abs_diff(100) <= 2);
        let numbers = there.filter_map(|it| history.traces[it.trace?].name.parse::<usize>().ok());
        let (moved, others): (Vec<_>, _) = numbers.partition(|&number| number < 40);
        moved.len() >= 37 && others.len() <= 2
    };
    let wrong = Vec::from_iter((0..SEEDS).filter(|seed| !is_right(seed)));
    assert!(wrong.len() <= 1, "{wrong:?}");
}

#[test]
fn a_step_as_large_as_the_gap_between_two_speeds_shows_once_it_has_lasted() {
    let mut world = World::quiet(200, 1);
    world.machine = (0..200).map(|commit| if commit % 20 < 6 { 0.08 } else { 0.0 }).collect();
    let analysis = stepped(world, [30; 2], 130, 1.085).analyse().1;
    let in_all = analysis.changes.iter().filter(|change| change.trace.is_none());
    assert_eq!(Vec::from_iter(in_all.map(|change| change.at)), [130]);
    assert!(analysis.two_speeds[0].is_some());
}

#[test]
fn the_machine_alone_seldom_makes_a_report() {
    let reports = (0..SEEDS)
        .map(|seed| stepped(World::noisy(200, seed), [0, 30], 0, 1.0).analyse().1.changes.len());
    let reports: usize = reports.sum();
    assert!(reports <= SEEDS as usize, "{reports}");
}

#[test]
fn a_step_in_a_few_traces_is_not_laid_on_the_rest_by_the_machines_jitter() {
    for seed in 0..SEEDS {
        let mut world = World::noisy(200, seed);
        world.machine = (0..200).map(|_| 0.01 * world.normal()).collect();
        (world.machine[99], world.machine[100]) = (0.017, -0.017);
        let (history, analysis) = stepped(world, [12, 60], 100, 1.05).analyse();
        let there = analysis.changes.iter().filter(|change| change.at.abs_diff(100) <= 2);
        let numbers = there.map(|it| &history.traces[it.trace.unwrap()].name);
        let others = numbers.filter(|name| name.parse::<usize>().unwrap() >= 12).count();
        assert!(others <= 3, "{others} with seed {seed}");
    }
}
