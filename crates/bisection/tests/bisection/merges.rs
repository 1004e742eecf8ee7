//! Histories with branches.

use bisection::Finding;

use crate::world::{World, culprit, numbers};

/// Main is 0, 1, 2, 8 and 9. A branch leaves 0 with 3 and 4, takes in main's 1 at 5, goes on with
/// 6 and 7, and is merged at 8. `slow` are the commits that are slower.
fn with_a_branch(slow: &[usize]) -> World {
    let mut world = World::line(10, |it| if slow.contains(&it) { 120.0 } else { 100.0 }, 0.01, 1);
    world.parents[3] = vec![0];
    world.parents[5] = vec![4, 1];
    world.parents[8] = vec![2, 7];
    world
}

#[test]
fn the_culprit_is_found_on_whichever_branch_it_is() {
    for (slow, guilty, merges) in [
        (&[2, 8, 9][..], 2, &[][..]),
        (&[1, 2, 5, 6, 7, 8, 9], 1, &[]),
        (&[6, 7, 8, 9], 6, &[8]),
        (&[4, 5, 6, 7, 8, 9], 4, &[8, 5]),
        // Neither parent is slow, so only their meeting is.
        (&[8, 9], 8, &[]),
    ] {
        let found = with_a_branch(slow).bisect();
        let Finding::Step(step) = &found.finding else { panic!("{:?}", found.finding) };
        assert_eq!((culprit(&found), &numbers(&step.merges)[..]), (Some(guilty), merges));
    }
}

#[test]
fn a_good_commit_on_another_branch_is_compared_from_where_they_parted() {
    let branch_alone = |costs: [f64; 8]| {
        let mut world = with_a_branch(&[]);
        world.costs = costs.to_vec();
        world.bisect_from(2)
    };
    let slower_branch = branch_alone([100.0, 100.0, 100.0, 100.0, 100.0, 100.0, 120.0, 120.0]);
    assert_eq!(culprit(&slower_branch), Some(6));
    let faster_main = branch_alone([100.0, 100.0, 80.0, 100.0, 100.0, 100.0, 100.0, 100.0]);
    assert!(matches!(faster_main.finding, Finding::NotSince(base) if base.commit == "1"));
}

#[test]
fn a_branch_that_left_before_a_speed_up_is_still_searched() {
    let mut world = with_a_branch(&[]);
    world.noise = 0.002;
    world.costs = vec![1000.0, 1000.0, 100.0, 1000.0, 1000.0, 1000.0, 1050.0, 1050.0, 150.0, 150.0];
    assert_eq!(culprit(&world.bisect_from(2)), Some(6));
}
