//! The real dumps in `fixtures/flight-recorder`.

use std::ops::ControlFlow;

use flight_recorder::{Job, LoadOptions, Rank, user_frame};

use crate::sketch::summary;

fn load(name: &str) -> Job {
    Job::load(&test_rig::fixture("flight-recorder").join(name), &LoadOptions::default(), |_| {
        ControlFlow::Continue(())
    })
    .unwrap()
}

#[test]
fn each_gets_the_fault_that_was_put_in() {
    let cases = [
        ("gloo-2.16-healthy_allops", "healthy"),
        ("gloo-2.16-skip_same_shape", "mismatch SkippedCollective 1 0#7"),
        ("gloo-2.16-p2p_stuck", "hang StuckRank 1 0#5"),
        ("gloo-2.13-subgroups", "hang StuckRank 3 2#4"),
        ("gloo-2.13-straggler", "straggler Straggler 2 0#35"),
        ("forms-saved-again-by-python", "mismatch SizeMismatch 0 0#11"),
        ("forms-ascend", "mismatch OperationMismatch 3 0#11"),
    ];
    for (name, expected) in cases {
        assert_eq!(summary(&load(name)), expected, "{name}");
    }
}

#[test]
fn ascend_names_operations_by_their_frames_and_has_tracebacks() {
    let job = load("forms-ascend");
    let last = job.entries(Rank(3)).next_back().unwrap();
    assert_eq!((job.version(), last.call().operation()), ("2.4", "all_gather"));
    assert_eq!(user_frame(last.stack()).unwrap().name, "op_mismatch");
    assert_eq!(job.traceback(Rank(3)).unwrap()[0].to_string(), "train.py:9 in main");
}
