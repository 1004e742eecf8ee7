use std::time::Duration;

use serde_json::json;
use suite_runner::{Schedule, Stop, Suite};
use supervise::{CancelToken, Ending, Error};

use crate::{ended, one_side, plan, prints, run, scripted, two_runnables, two_sides, values};

#[test]
fn an_interrupt_keeps_whole_pairs_and_names_what_was_not_run() {
    let (outcome, calls) = run(two_runnables(), two_sides(), |call| {
        if call == 4 { ended(Ending::Cancelled, "A: 9") } else { prints(call) }
    });
    assert!(calls == 4 && matches!(outcome.stop, Some(Stop::Interrupted)));
    for (results, value) in [(outcome.primary, 1.0), (outcome.earlier[0].clone(), 2.0)] {
        assert_eq!(values(&results), [[value]]);
        assert_eq!(results.errors(), ["Stopped: interrupted. Not run: S/A (after run 1), S/B."]);
    }
}

#[test]
fn a_run_that_finishes_as_the_signal_comes_is_kept() {
    let cancel = CancelToken::new();
    let mut platform = scripted(|call| {
        cancel.cancel();
        prints(call)
    });
    let outcome =
        Schedule::new([plan(json!({}))], one_side()).unwrap().run(&mut platform, &cancel, |_| {});
    assert!(matches!(outcome.stop, Some(Stop::Interrupted)));
    assert_eq!(values(&outcome.primary), [[1.0]]);
}

#[test]
fn a_platform_fault_keeps_what_was_measured() {
    let (outcome, _) = run(two_runnables(), one_side(), |call| {
        if call == 4 { Err(Error::Platform("unplugged".into())) } else { prints(call) }
    });
    assert!(matches!(outcome.stop, Some(Stop::Platform(_))));
    assert_eq!(values(&outcome.primary), [[1.0, 2.0, 3.0]]);
    assert_eq!(outcome.primary.errors(), ["Stopped: unplugged. Not run: S/B."]);
}

#[test]
fn the_duration_limit_is_an_error_for_each_suite_in_order() {
    let mut options = one_side();
    options.max_suite_duration = Some(Duration::ZERO);
    let suites = [
        two_runnables().into(),
        Suite::Missing("gone.json".into()),
        plan(json!({"name": "T"})).into(),
    ];
    let mut platform = scripted(prints);
    let outcome =
        Schedule::new(suites, options).unwrap().run(&mut platform, &CancelToken::new(), |_| {});
    let expected = [
        "Stopped: the maximum total duration of 0s was reached. Not run: S/A, S/B.",
        "Configuration file gone.json does not exist.",
        "Stopped: the maximum total duration of 0s was reached. Not run: T.",
    ];
    assert_eq!(outcome.primary.errors(), expected);
    assert!(platform.calls.is_empty() && outcome.stop.is_none());
}
