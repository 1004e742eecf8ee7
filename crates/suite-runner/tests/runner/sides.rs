//! Any number of sides, pauses, and a gate's further runs.

use result_compare::{Gate, GateRule, Pairing, Settings};
use result_tracker::{Journal, Origin};
use serde_json::json;
use suite_runner::{Order, Schedule};
use supervise::{CancelToken, Ending};

use crate::{ended, plan, prints, run, scripted, two_sides, values};

#[test]
fn three_sides_lead_in_turn() {
    let mut options = two_sides();
    options.sides.push(options.sides[0].clone());
    options.order = Order::default();
    let (outcome, calls) = run(plan(json!({"run_count": 6})), options, prints);
    let leads = outcome
        .sides()
        .map(|side| values(side)[0].iter().filter(|&call| call % 3.0 == 1.0).count());
    assert_eq!((calls, Vec::from_iter(leads)), (18, vec![2, 2, 2]));
}

#[test]
fn a_round_that_was_paused_is_repeated_and_costs_no_retry() {
    let cancel = CancelToken::new();
    let mut platform = scripted(|call| {
        if call != 2 {
            return prints(call);
        }
        cancel.pause_flag().store(true, std::sync::atomic::Ordering::SeqCst);
        ended(Ending::TimedOut(std::time::Duration::ZERO), "")
    });
    let schedule =
        Schedule::new([plan(json!({"run_count": 1, "retry_count": 0}))], two_sides()).unwrap();
    let outcome = schedule.run(&mut platform, &cancel, |_| {});
    assert_eq!(Vec::from_iter(outcome.sides().map(values)), [[[4.0]], [[3.0]]]);
    let attempts = &outcome.earlier[0].runnables()[0];
    assert_eq!((attempts.durations.len(), attempts.failures), (1, 0));
}

#[test]
fn ignored_exit_codes_must_agree() {
    let errors = |codes: [i32; 2]| {
        let mut options = two_sides();
        options.ignore_exit_code = true;
        let answer = |call: usize| ended(Ending::Exited(codes[call % 2]), "A: 1");
        run(plan(json!({})), options, answer).0.primary.errors().join("")
    };
    assert_eq!(errors([2, 2]), "");
    assert!(errors([0, 2]).ends_with("exited with code 2, though the baseline exited with code 0"));
}

/// `S/A` is steady, and `S/B` is noisy. The first 12 calls are their planned runs.
fn gated() -> (Schedule, impl Fn(usize) -> f64) {
    let tests = json!([{"name": "A", "main": "a.js"}, {"name": "B", "main": "b.js"}]);
    let suite = plan(json!({"main": null, "units": "ms", "tests": tests}));
    let mut schedule = Schedule::new([suite], two_sides()).unwrap();
    let mut settings = Settings::new(Pairing::Paired);
    settings.gate = Some(Gate::new(0.03));
    schedule.run_until_decided(move |_| settings.clone(), GateRule::new(40));
    let is_steady = |call| call <= 6 || (13..=38).contains(&call);
    (schedule, move |call| {
        100.0 + if is_steady(call) { 0.1 } else { 30.0 } * (call as f64 * 1.9).sin()
    })
}

#[test]
fn a_gate_goes_on_only_with_what_is_undecided_and_after_all_planned_runs() {
    let (schedule, value) = gated();
    let mut platform = scripted(|call| prints(value(call)));
    let outcome = schedule.run(&mut platform, &CancelToken::new(), |_| {});
    assert_eq!(Vec::from_iter(values(&outcome.primary).iter().map(|own| own.len())), [16, 40]);
    assert_eq!((outcome.primary.looks(), &platform.calls[6].args[0]), (7, &"b.js".into()));
}

#[test]
fn a_gate_that_resumes_between_two_looks_ends_as_it_would_have() {
    let (schedule, value) = gated();
    let (folder, setup) = (tempfile::tempdir().unwrap(), schedule.setup().unwrap());
    let invoke = |before: usize, last: usize| {
        let cancel = CancelToken::new();
        let mut journal =
            Journal::resume(&folder.path().join("j"), &setup, Origin::default()).unwrap();
        let mut platform = scripted(|call| {
            if before + call == last {
                cancel.cancel();
            }
            prints(value(before + call))
        });
        let outcome = schedule.run_with_journal(&mut platform, &cancel, &mut journal, |_| {});
        (outcome.primary, platform.calls.len())
    };
    assert_eq!(invoke(0, 22).1, 22);
    let (resumed, calls) = invoke(22, 0);
    assert_eq!((values(&resumed)[0].len(), calls), (16, 112 - 22));
    assert_eq!(invoke(112, 0).1, 0);
}
