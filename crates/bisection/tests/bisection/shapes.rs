//! Histories that are not one clean step.

use bisection::Finding;

use crate::world::{World, culprit, numbers};

#[test]
fn of_several_steps_the_largest_is_named_and_the_others_are_placed() {
    let steps = [(10, 1.06), (20, 1.06), (50, 1.10)];
    let cost =
        |commit| steps.iter().filter(|(at, _)| commit >= *at).map(|(_, ratio)| ratio).product();
    let found = World::line(64, cost, 0.003, 1).bisect();
    assert_eq!(culprit(&found), Some(50));
    let shares = found.stretches.iter().filter(|it| it.has_change).map(|it| it.share);
    assert!((shares.sum::<f64>() - 1.0).abs() < 0.1);
}

#[test]
fn a_slow_creep_has_no_culprit() {
    for (noise, seed) in
        [0.001, 0.03].into_iter().flat_map(|it| (0..20).map(move |seed| (it, seed)))
    {
        let found = World::line(100, |commit| 100.0 + 0.2 * commit as f64, noise, seed).bisect();
        assert!(
            matches!(found.finding, Finding::Spread(_) | Finding::Unconfirmed(_)),
            "{:?}",
            found.finding
        );
    }
}

#[test]
fn a_large_change_that_was_taken_back_is_not_the_answer() {
    for (excursion, step) in [(25..40, 10), (25..40, 55), (31..32, 33)] {
        for factor in [3.0, 0.3] {
            let cost = |it| {
                (if it < step { 100.0 } else { 110.0 })
                    * if excursion.contains(&it) { factor } else { 1.0 }
            };
            assert_eq!(culprit(&World::line(64, cost, 0.005, 1).bisect()), Some(step));
        }
    }
}

#[test]
fn one_that_was_only_partly_taken_back_is() {
    let cost = |commit| match commit {
        ..20 => 100.0,
        20..45 => 300.0,
        _ => 110.0,
    };
    assert_eq!(culprit(&World::line(64, cost, 0.005, 1).bisect()), Some(20));
}

#[test]
fn a_count_that_leaves_zero_is_found() {
    let mut world = World::line(40, |commit| if commit < 13 { 0.0 } else { 2.0 }, 0.0, 1);
    assert_eq!(culprit(&world.bisect()), Some(13));
}

#[test]
fn broken_commits_are_passed_over_or_make_a_range() {
    for (broken, candidates) in
        [(20..50, 60..61), (58..63, 58..64), (5..60, 5..61), (60..61, 60..62)]
    {
        let mut world = World::line(80, |commit| if commit < 60 { 100.0 } else { 130.0 }, 0.01, 1);
        world.broken.extend(broken);
        let found = world.bisect();
        assert_eq!(numbers(found.finding.candidates()), Vec::from_iter(candidates.clone()));
        assert_eq!(culprit(&found).is_some(), candidates.len() == 1);
    }
}

#[test]
fn a_change_that_was_reverted_gives_way_to_the_one_that_stayed() {
    let is_slow = |commit| (15..24).contains(&commit) || commit >= 30;
    let mut world = World::line(41, |commit| if is_slow(commit) { 150.0 } else { 100.0 }, 0.005, 1);
    world.subjects.extend([(15, "Cache less"), (24, "Revert \"Cache less\"")]);
    assert_eq!(culprit(&world.bisect()), Some(30));
}
