use std::time::{Duration, SystemTime};

use result_tracker::{ConfidenceRule, RunId};
use serde_json::json;
use suite_runner::{Event, Options, Schedule, WarmUp};
use supervise::{CancelToken, Ending};

use crate::{ended, one_side, plan, prints, run, scripted, two_runnables, two_sides, values};

fn confident(mut options: Options) -> Options {
    options.confidence = Some(ConfidenceRule::new(1.0));
    options
}

#[test]
fn a_run_that_fails_for_good_is_one_error_and_the_rest_goes_on() {
    let (outcome, calls) = run(two_runnables(), one_side(), |call| match call {
        1..=4 => {
            let mut output = ended(Ending::Exited(call as i32), "A: 99")?;
            output.stderr = format!("{}é the end\n", "start\n".repeat(1000)).into();
            Ok(output)
        }
        _ => prints(call),
    });
    assert_eq!((calls, values(&outcome.primary)), (8, vec![&[5.0][..], &[6.0, 7.0, 8.0]]));
    let expected = format!(
        "S/A failed in 2 of 3 runs, with 2 attempts each. The last attempt exited with code 4. \
         Its stderr ends:\n{}é the end",
        "start\n".repeat(19)
    );
    assert_eq!(outcome.primary.errors(), [expected]);
    assert_eq!(outcome.primary.runnables()[0].durations.len(), 5);
    assert_eq!(outcome.primary.traces()[1].runs().unwrap(), [3, 4, 5].map(RunId));
    assert!(!outcome.is_success() && outcome.stop.is_none());
}

#[test]
fn ignoring_the_exit_code_forgives_nothing_else() {
    let endings = [
        Ending::Exited(3),
        Ending::Signalled(11),
        Ending::TimedOut(Duration::ZERO),
        Ending::Flooded(1),
    ];
    let successes = endings.map(|ending| {
        let mut options = one_side();
        options.ignore_exit_code = true;
        run(plan(json!({})), options, |_| ended(ending, "A: 1")).0.is_success()
    });
    assert_eq!(successes, [true, false, false, false]);
}

#[test]
fn a_pair_counts_only_if_both_halves_succeed_and_both_sides_say_why_not() {
    let (outcome, _) = run(plan(json!({})), two_sides(), |call| match call {
        1 | 6 | 8 => ended(Ending::Exited(1), "thrown"),
        _ => prints(call),
    });
    let secondary = outcome.earlier[0].clone();
    assert_eq!(
        (values(&outcome.primary), values(&secondary)),
        (vec![&[3.0, 9.0][..]], vec![&[4.0, 10.0][..]])
    );
    for results in [&outcome.primary, &secondary] {
        assert_eq!(results.traces()[0].runs().unwrap(), [RunId(0), RunId(2)]);
        let [error] = results.errors() else { panic!() };
        assert!(
            error.ends_with("of the baseline, on the secondary side, exited with code 1. Its stdout ends:\nthrown"),
            "{error}"
        );
    }
}

#[test]
fn confidence_waits_for_the_noisier_side() {
    // The secondary is 1004 and 996 in turn. Its standard error falls below 1 at 17 runs.
    let (outcome, calls) = run(plan(json!({})), confident(two_sides()), |call| {
        prints([996, 1000, 1004, 1000][call % 4])
    });
    assert_eq!(calls, 2 * 17);
    assert!(outcome.is_success());
}

#[test]
fn confidence_gives_up_after_ten_runs_without_a_value() {
    let dries_up = |call| if call <= 3 { prints(call) } else { prints("none") };
    assert_eq!(run(plan(json!({})), confident(one_side()), dries_up).1, 13);

    let (outcome, calls) =
        run(plan(json!({})), confident(one_side()), |_| ended(Ending::Exited(1), ""));
    assert_eq!((calls, outcome.primary.errors().len()), (20, 1));
    assert_eq!(outcome.primary.planned()[0].graphs, ["S", "A"]);
}

#[test]
fn each_side_is_warmed_once_a_boot() {
    let folder = tempfile::tempdir().unwrap();
    let cache = folder.path().join("new/warmup_cache.json");
    let first_value = |mut options: Options, boot_time| {
        options.warm_up = Some(WarmUp::new(cache.clone(), boot_time));
        let (outcome, _) = run(plan(json!({})), options, prints);
        assert_eq!(outcome.primary.runnables()[0].durations.len(), 3);
        values(&outcome.primary)[0][0]
    };
    let (long_ago, rebooted) =
        (SystemTime::UNIX_EPOCH, SystemTime::now() + Duration::from_secs(3600));
    assert_eq!(first_value(one_side(), long_ago), 2.0);
    assert_eq!(first_value(one_side(), long_ago), 1.0);
    assert_eq!(first_value(two_sides(), long_ago), 2.0);
    assert_eq!(first_value(two_sides(), long_ago), 1.0);
    assert_eq!(first_value(two_sides(), rebooted), 3.0);
    std::fs::write(&cache, r#"{"S": 17"#).unwrap();
    assert_eq!(first_value(one_side(), long_ago), 2.0);
}

#[test]
fn process_size_adds_stderr_and_the_peak_on_lines_of_their_own() {
    let tests = json!([{"name": "A"}, {"name": "B"}, {"name": "M", "results_regexp": r"^MaxMemory: (\d+)KB$"}]);
    let (outcome, _) = run(
        plan(json!({"process_size": true, "run_count": 1, "tests": tests})),
        one_side(),
        |_| {
            let mut output = ended(Ending::Exited(0), "A: 1")?;
            (output.stderr, output.peak_memory) = ("B: 2".into(), Some(3 * 1024));
            Ok(output)
        },
    );
    assert_eq!(values(&outcome.primary), [[1.0], [2.0], [3.0]]);
}

#[test]
fn events_tell_the_story_in_order() {
    let mut options = one_side();
    options.filter = trace_extract::NameFilter::new("S/B").ok();
    options.run_count = 1.try_into().ok();
    let mut platform =
        scripted(|call| if call == 1 { ended(Ending::Exited(1), "") } else { prints("x") });
    let mut events = Vec::new();
    Schedule::new([two_runnables()], options).unwrap().run(
        &mut platform,
        &CancelToken::new(),
        |event: Event| {
            events.push(format!("{event:?}").split(' ').next().unwrap().to_owned());
        },
    );
    let attempt = "AttemptStarting AttemptFinished";
    assert_eq!(
        events.join(" "),
        format!("Skipped RunnableStarting {attempt} Retrying {attempt} Warning Error RunFinished")
    );
    let [staged] = &platform.staged[..] else { panic!() };
    assert_eq!(staged.files, [staged.folder.join("b.js")]);
}
