//! The order within pairs, and stopping at a precision.

use std::num::NonZeroU32;

use result_compare::PrecisionRule;
use serde_json::json;
use suite_runner::{Event, Options, Order, Schedule};
use supervise::{CancelToken, Ending};

use crate::{ended, one_side, plan, prints, run, scripted, two_sides};

#[test]
fn each_side_leads_one_of_every_two_pairs_as_the_seed_decides() {
    let leads = |order| {
        let mut options = two_sides();
        options.order = order;
        let (outcome, _) = run(plan(json!({"run_count": 40})), options, prints);
        Vec::from_iter(outcome.primary.traces()[0].values().iter().map(|call| call % 2.0 == 1.0))
    };
    let first = leads(Order::default());
    assert!(first.chunks(2).all(|block| block[0] != block[1]));
    assert!((5..=15).contains(&first.chunks(2).filter(|block| block[0]).count()));
    assert_eq!(first, leads(Order::Balanced { seed: 0 }));
    assert_ne!(first, leads(Order::Balanced { seed: 1 }));
    assert_eq!(leads(Order::Fixed), [true; 40]);
}

/// Returns the calls and the warnings, where values are off by up to `noise` percent.
fn until_precise(
    mut options: Options,
    changes: serde_json::Value,
    noise: f64,
) -> (usize, Vec<String>) {
    options.precision = Some(PrecisionRule::new(0.01, 100));
    let mut platform = scripted(|call| prints(100.0 + noise * (call as f64 * 1.9).sin()));
    let mut warnings = Vec::new();
    Schedule::new([plan(changes)], options).unwrap().run(
        &mut platform,
        &CancelToken::new(),
        |event| {
            if let Event::Warning { message, .. } = event {
                warnings.push(message.to_owned());
            }
        },
    );
    (platform.calls.len(), warnings)
}

#[test]
fn noisier_benchmarks_get_more_runs_up_to_the_cap() {
    assert_eq!(until_precise(two_sides(), json!({}), 0.1), (24, vec![]));
    assert_eq!(until_precise(one_side(), json!({}), 0.1), (12, vec![]));
    let (calls, warnings) = until_precise(two_sides(), json!({}), 2.0);
    assert!((36..200).contains(&calls) && calls % 12 == 0 && warnings.is_empty(), "{calls}");
    let (calls, warnings) = until_precise(two_sides(), json!({}), 30.0);
    assert!(calls == 200 && warnings[0].starts_with("S/A is known only within ±"), "{warnings:?}");
}

#[test]
fn precision_keeps_to_a_least_count_and_waits_for_no_trace_that_cannot_have_it() {
    let mut at_least = two_sides();
    at_least.run_count = NonZeroU32::new(29);
    assert_eq!(until_precise(at_least, json!({}), 0.1).0, 60);
    assert_eq!(
        until_precise(two_sides(), json!({"tests": [{"name": "A"}, {"name": "Absent"}]}), 0.1).0,
        24
    );
    assert_eq!(
        until_precise(two_sides(), json!({"run_count": 1, "stddev_regexp": "^%s: (.+)$"}), 9.0).0,
        2
    );
}

#[test]
fn a_runnable_that_keeps_failing_can_be_given_up() {
    let mut options = one_side();
    options.max_lost_runs = NonZeroU32::new(2);
    let answer =
        |call| if [2, 5].contains(&call) { prints(1) } else { ended(Ending::Exited(1), "") };
    let (outcome, calls) = run(plan(json!({"run_count": 9, "retry_count": 0})), options, answer);
    assert!(calls == 4 && outcome.primary.errors()[0].starts_with("S failed in 3 of 4 runs"));
}
