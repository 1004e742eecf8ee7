//! The gate on live runs. The engines are shell scripts that print set values.

use serde_json::{Value, json};

use crate::desk::{Desk, Finished};

const STEADY: &str = "echo A: 100.$j ms";

/// `$n` counts an engine's calls, and `$j` is a small jitter.
fn desk(old: &str, new: &str, changes: Value) -> Desk {
    let mut suite = json!({"flags": [], "units": "ms", "run_count": 3, "retry_count": 4, "results_regexp": r"^%s: ([\d.]+)"});
    suite.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    suite.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    let desk = Desk::with_suite(suite);
    for (name, body) in [("old", old), ("new", new)] {
        let count = r#"echo >>"$0.n"; n=$(wc -l <"$0.n"); j=$((n * 7 % 19 + 10))"#;
        desk.write(name, format!("#!/bin/sh\n{count}\n{body}\n"));
    }
    desk
}

fn gate(desk: &Desk, flags: &str) -> Finished {
    desk.run(&format!("-q --format json --d8-path new --binary-secondary old --fail-on-regression 3 {flags} s.json"))
}

#[test]
fn each_kind_of_candidate_gets_its_exit_code_and_reason() {
    let slow_path = |phase| format!("[ $((n % 5)) = {phase} ] && echo A: 900 ms || {STEADY}");
    let flaky = |every, phase| format!("[ $((n % {every})) = {phase} ] && exit 9; {STEADY}");
    let lines = "echo A: 500 ms; echo A: 100.$j ms";
    let plain = json!({});
    let cases = [
        (STEADY, STEADY, &plain, 0, "The gate passes"),
        (STEADY, "echo A: 1000.$j ms", &plain, 3, "Worse by more than 3%: S/A"),
        (STEADY, &slow_path(0), &plain, 3, "by the mean"),
        (&slow_path(0), &slow_path(2), &plain, 0, "The gate passes"),
        (STEADY, &flaky(2, 0), &plain, 3, "attempts failed, against 0"),
        (&flaky(9, 1), &flaky(9, 5), &plain, 0, "tried again"),
        (
            STEADY,
            "echo A: $((60 + n * 37 % 100)) ms",
            &json!({"run_count": 12}),
            4,
            "would decide it",
        ),
        ("echo A: 100.$j", "echo A: 200.$j", &json!({"units": "errors/s"}), 3, "regressed"),
        ("echo A: 100.$j", "echo A: 200.$j", &json!({"units": "laps"}), 4, "--lower-is-better"),
        (STEADY, "echo A: 1.1 s", &plain, 4, "A: 1.1 s"),
        (
            STEADY,
            "echo A: 1.1 s",
            &json!({"results_regexp": r"^%s: (\S+) (?P<unit>\w+)"}),
            3,
            "regressed",
        ),
        (STEADY, "echo A: 100,250 ms", &plain, 4, "A: 100,250 ms"),
        (lines, lines, &plain, 4, "results_match"),
        (
            lines,
            "echo A: 500 ms; echo A: 150 ms",
            &json!({"results_skip": 1, "results_match": "mean"}),
            3,
            "regressed",
        ),
        (
            STEADY,
            "true",
            &json!({"tests": [{"name": "A", "results_default": 0}]}),
            4,
            "no measurement",
        ),
        (STEADY, "true", &plain, 1, "Missing: S/A"),
        (
            STEADY,
            "echo A: 100.$j ms; echo B: 5",
            &json!({"total": true, "tests": [{"name": "A"}, {"name": "B"}]}),
            0,
            "\"new\"",
        ),
    ];
    for (old, new, changes, code, said) in cases {
        let cap = if said == "would decide it" { "--max-runs 12" } else { "" };
        let finished = gate(&desk(old, new, changes.clone()), cap);
        assert!(
            finished.code == Some(code) && finished.stdout.contains(said),
            "{new} with {changes}: {:?}\n{}",
            finished.code,
            finished.stdout
        );
    }
}

#[test]
fn a_suite_with_no_units_has_no_direction_until_a_flag_gives_one() {
    let desk = desk(STEADY, "echo A: 200.$j ms", json!({"units": null}));
    let finished =
        gate(&desk, "--json-test-results new.json --json-test-results-secondary old.json");
    assert_eq!((finished.code, finished.verdicts()), (Some(4), vec!["S/A changed".to_owned()]));
    assert_eq!(desk.json("new.json")["traces"][0]["units"], "score");
    let stored = |rest| desk.run(&format!("compare --paired --fail-on-regression 3 {rest}")).code;
    assert_eq!(stored("old.json new.json"), Some(4));
    assert_eq!(stored("--lower-is-better S old.json new.json"), Some(3));
    assert_eq!(stored("--lower-is-better S new.json old.json"), Some(1));
}

#[test]
fn patterns_set_allowances_and_leave_traces_out() {
    let tests = json!({"tests": [{"name": "A"}, {"name": "B"}]});
    let desk = desk("echo A: 100; echo B: 100", "echo A: 100; echo B: 108", tests);
    let cases = [
        ("", 3),
        ("--allowance B=10", 0),
        ("--allowance S/=10 --allowance S/B=5", 3),
        ("--gate-only A", 0),
        ("--gate-only B", 3),
        ("--gate-skip S/B", 0),
        ("--gate-only Typo", 87),
        ("--allowance B", 87),
    ];
    for (flags, code) in cases {
        assert_eq!(gate(&desk, flags).code, Some(code), "{flags}");
    }
}

#[test]
fn a_pattern_that_finds_nothing_shows_what_it_met() {
    let cases = [
        (r"printf 'A: \033[1m42\n'", r"colour codes: A: \u{1b}[1m42"),
        ("echo ready; echo A: 42 >&2", "stderr has: A: 42"),
        ("echo A = 42; echo bye", "is: A = 42"),
        ("true", "Nothing was printed"),
    ];
    for (engine, said) in cases {
        let stderr = desk("", engine, json!({})).run("-q --d8-path new s.json").stderr;
        assert_eq!(stderr.matches(said).count(), 1, "{stderr}");
    }
}

#[test]
fn an_engine_runs_by_the_path_that_was_given() {
    let desk = desk("", r#"case $0 in *slow) echo A: 2;; *) echo A: 1;; esac"#, json!({}));
    for link in ["fast", "slow"] {
        std::os::unix::fs::symlink("new", desk.path.join(link)).unwrap();
    }
    let finished = desk.run("-q --format json --d8-path slow --binary-secondary fast s.json");
    assert_eq!(finished.verdicts(), ["S/A regressed"]);
    assert!(finished.stderr.contains("the same bytes with the same flags"));
}

#[test]
fn secrets_reach_the_benchmark_and_no_file() {
    let desk = desk("", r#"echo "$MY_TOKEN $1" | tee seen >&2; exit 1"#, json!({"run_count": 1}));
    let line = "-q --d8-path new --extra-flags=--password=sesame-1 --html p --journal j --resume --json-test-results r s.json";
    for _ in 0..2 {
        assert_eq!(Finished::of(desk.command(line).env("MY_TOKEN", "sesame-2")).code, Some(1));
    }
    assert_eq!(desk.text("seen"), "sesame-2 --password=sesame-1\n");
    for text in ["p", "j", "r"].map(|name| desk.text(name)) {
        assert!(text.contains("*** --password=***") && !text.contains("sesame"), "{text}");
    }
}

#[test]
fn a_skipped_trace_may_be_absent_but_a_grown_total_cannot_stand_for_its_parts() {
    let tests = json!([{"name": "A"}, {"name": "Old"}, {"name": "New"}]);
    let renamed = desk("echo A: 1; echo Old: 1", "echo A: 1; echo New: 1", json!({"tests": tests}));
    assert_eq!(["", "--gate-skip Old"].map(|flags| gate(&renamed, flags).code), [Some(1), Some(0)]);

    let tests = json!([{"name": "G", "total": true, "results_regexp": "^%s: (.+)", "tests": [{"name": "B"}, {"name": "New"}]}, {"name": "A"}]);
    let grown =
        desk("echo A: 1; echo B: 1", "echo A: 1; echo B: 2; echo New: 1", json!({"tests": tests}));
    assert_eq!(gate(&grown, "--gate-only Total --gate-only A").code, Some(1));
}
