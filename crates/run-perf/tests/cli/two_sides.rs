//! Verdicts on live runs.

use serde_json::json;

use crate::desk::{Desk, Finished};

/// On a machine that slows by 1% with every call, the candidate is `factor` times slower.
fn drifting(factor: f64, flags: &str) -> Finished {
    let desk = Desk::with_suite(json!({"flags": ["--log=calls"], "units": "ms", "run_count": 10}));
    desk.run(&format!("-q --d8-path d8 --extra-flags --drift={factor} --extra-flags-secondary --drift=1 --format json {flags} s.json"))
}

#[test]
fn drift_raises_no_alarm_and_hides_no_change() {
    for flags in [
        "",
        "--seed 1 --run-count 3",
        "--seed 2 --run-count 7",
        "--run-count 60",
        "--precision 0.5",
    ] {
        let verdict = drifting(1.0, flags).verdicts().remove(0);
        assert!(verdict == "S/A inconclusive" || verdict == "S/A unchanged", "{flags}: {verdict}");
    }
    let slower = drifting(1.1, "");
    assert_eq!((slower.code, slower.verdicts()), (Some(0), vec!["S/A regressed".to_owned()]));
    let row = &slower.report()["comparisons"][0];
    assert!(
        (row["ratio"].as_f64().unwrap() - 1.1).abs() < 1e-9 && row["ci"][0].as_f64() > Some(1.08)
    );
}

#[test]
fn the_gate_decides_the_exit_code() {
    let cases = [
        (1.1, "--fail-on-regression 5", 3),
        (1.1, "--fail-on-regression 15 --strict", 0),
        (1.1, "--fail-on-regression 10.5", 0),
        (1.1, "--fail-on-regression 10.5 --strict --max-runs 10", 4),
        (1.1, "--fail-on-regression 5 --higher-is-better ms", 0),
        (0.9, "--fail-on-regression 5 --higher-is-better S/A", 3),
        (1.0, "--fail-on-regression 5% --strict --run-count 1 --max-runs 1", 4),
    ];
    for (factor, flags, code) in cases {
        let finished = drifting(factor, flags);
        assert_eq!(
            (finished.code, finished.stderr.contains("The gate fails")),
            (Some(code), code == 3),
            "{flags}"
        );
    }
}

#[test]
fn a_side_that_fails_gets_no_ratio_and_outranks_a_regression() {
    let tests =
        json!([{"name": "A", "main": "a.js"}, {"name": "B", "main": "b.js", "results_default": 1}]);
    let desk =
        Desk::with_suite(json!({"main": null, "units": "score", "run_count": 6, "tests": tests}));
    desk.write("old", "#!/bin/sh\necho A: 200; echo B: 1");
    desk.write("new", "#!/bin/sh\necho A: 100; echo B: 1; case $* in *b.js) exit 9;; esac");
    let finished = desk
        .run("--d8-path new --binary-secondary old --fail-on-regression 1 --format json s.json");
    assert_eq!(
        (finished.code, finished.verdicts().join(", ")),
        (Some(1), "S/A regressed, S/B missing".into())
    );
    let report = finished.report();
    assert!(
        report["comparisons"][1]["ratio"].is_null() && report["comparisons"][1]["ci"].is_null()
    );
    assert!(
        report["errors"][0]
            .as_str()
            .unwrap()
            .contains("of the candidate, on the primary side, exited with code 9")
    );
}

#[test]
fn the_secondary_has_the_primarys_flags_unless_it_is_given_its_own() {
    let desk = Desk::with_suite(json!({"flags": []}));
    desk.add_mock("old");
    let commands = |flags: &str| {
        let script =
            desk.run(&format!("--dry-run --d8-path d8 --extra-flags --a {flags} s.json")).stdout;
        Vec::from_iter(
            script.lines().skip(1).map(|line| line.rsplit_once('/').unwrap().1.replace('\'', "")),
        )
    };
    assert_eq!(commands("--binary-secondary old"), ["d8 --a m.js)", "old --a m.js)"]);
    assert_eq!(commands("--extra-flags-secondary ''"), ["d8 --a m.js)", "d8 m.js)"]);
    assert_eq!(
        commands("--binary-secondary old --extra-flags-secondary '--no --b'")[1],
        "old --no --b m.js)"
    );
}

#[test]
fn without_a_format_stdout_stays_v8s_and_the_verdict_goes_to_the_log() {
    let finished =
        Desk::with_suite(json!({})).run("--d8-path d8 --extra-flags-secondary '' s.json");
    assert!(finished.stdout.starts_with("Primary results: {") && finished.stdout.ends_with("}\n"));
    assert!(finished.stderr.contains("\n1 inconclusive.\n"), "{}", finished.stderr);
}

#[test]
fn measuring_adds_three_traces_to_each_runnable_and_one_side_has_a_report() {
    let desk = Desk::with_suite(json!({"flags": ["--print=A: 1", "--allocate=40"]}));
    let report = desk.measure("--measure --format json").report();
    let traces = report["traces"].as_array().unwrap();
    let names = Vec::from_iter(traces.iter().map(|trace| trace["name"].as_str().unwrap()));
    assert_eq!(names, ["S/A", "S/wall_time", "S/cpu_time", "S/peak_memory"]);
    assert!(
        traces.iter().all(|trace| trace["samples"] == 2)
            && traces[3]["mean"].as_f64() > Some(40_000.0)
    );
    assert_eq!(report["comparisons"], json!([]));

    let refused = Desk::with_suite(json!({"tests": [{"name": "cpu_time"}]})).measure("--measure");
    assert!(
        refused.code == Some(87)
            && refused.stderr.contains("S/cpu_time, which the suite has already")
    );
}

#[test]
fn a_report_says_that_attempts_crashed_though_their_retries_did_not() {
    let desk = Desk::with_suite(json!({"retry_count": 1}));
    let finished = desk.measure(
        "--order fixed --extra-flags '--on=1 --crash' --extra-flags-secondary '' --format markdown",
    );
    assert!(
        finished.stdout.contains("0 of the baseline, and 1 of the candidate"),
        "{}",
        finished.stdout
    );
    assert_eq!(desk.json("r.json")["perfwright"]["retries"], 1);
}

#[test]
fn a_suites_binary_must_not_make_one_engine_of_two_whatever_their_flags() {
    let desk = Desk::with_suite(json!({"binary": "d8"}));
    desk.add_mock("old");
    let refused = desk.measure("--binary-secondary old --extra-flags-secondary --x");
    assert!(refused.code == Some(87) && refused.stderr.contains("one and the same"));
}

#[test]
fn a_gate_names_what_it_cannot_prove_and_fails_swapped_sides() {
    let unproven = drifting(2.0, "--run-count 1 --max-runs 1 --fail-on-regression 5");
    assert!(unproven.code == Some(4) && unproven.stderr.contains("is unproven: S/A."));

    let desk = Desk::with_suite(json!({"flags": ["--print=A: 1"], "run_count": 3}));
    desk.measure("--extra-flags-secondary '' --json-test-results-secondary old.json");
    let code =
        |files: &str| desk.run(&format!("compare --paired --fail-on-regression 1 {files}")).code;
    assert_eq!([code("old.json r.json"), code("r.json old.json")], [Some(0), Some(1)]);
}
