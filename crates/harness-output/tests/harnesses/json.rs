//! JSON. That of JMH and of hyperfine 2 is written after their sources and public files.

use harness_output::{Error, Format, read};
use serde_json::json;

use crate::found;

#[test]
fn each_of_jmhs_forks_is_a_run() {
    let file = json!([
        {"benchmark": "p.B.get", "mode": "thrpt", "params": {"size": "8"},
         "primaryMetric": {"score": 9, "scoreError": "NaN", "scoreUnit": "ops/ms", "rawData": [[1, 3], [4, 6]]},
         "secondaryMetrics": {
             "·gc.alloc.rate": {"scoreUnit": "MB/sec", "rawData": [[7], [7]]},
             "·gc.alloc.rate.norm": {"scoreUnit": "B/op", "rawData": [[24], [24]]}}},
        {"benchmark": "p.B.get", "mode": "sample",
         "primaryMetric": {"scoreUnit": "us/op", "rawDataHistogram": [[[[1, 3]], [[5, 1]]]]},
         "secondaryMetrics": {"p0.99": {"scoreUnit": "us/op", "rawData": [[5]]}}},
    ]);
    assert_eq!(
        found(&format!("# Run complete\n{file:#}\n")),
        [
            "p.B.get/size=8/thrpt [2000.0, 5000.0] ops/s",
            "p.B.get/size=8/thrpt/gc.alloc.rate.norm [24.0, 24.0] B/op",
            "p.B.get/sample [2000.0] ns/op"
        ]
    );
}

#[test]
fn hyperfines_drafts_and_failed_commands_are_left_out() {
    let good = json!({"command": "a", "times": [1e-9, 2e-9], "exit_codes": [0, 0]});
    let killed = json!({"command": "b", "times": [1e-9, 1e-9], "exit_codes": [0, null]});
    let stdout = format!(
        "{:#}\nBenchmark 2: b\n{:#}\n",
        json!({"results": [good]}),
        json!({"results": [good, killed]})
    );
    assert_eq!(
        found(&stdout),
        ["a [1.0, 2.0] ns", "The benchmark b failed: it was killed by a signal"]
    );

    let run = |code: i32| json!({"time_wall_clock": {"value": 3e-9, "unit": "second"}, "exit_code": code});
    let results = [
        json!({"command": "a", "name": "x", "measurements": [run(0)]}),
        json!({"command": "b", "measurements": [run(2)]}),
    ];
    let second_version = json!({"schema_version": 2, "results": results}).to_string();
    assert_eq!(
        found(&second_version),
        ["x [3.0] ns", "The benchmark b failed: it exited with code 2"]
    );
}

#[test]
fn a_bare_nan_does_not_spoil_google_benchmarks_file() {
    let row = r#"{"name": "A", "iterations": 9, "real_time": 2, "cpu_time": 1, "time_unit": "us", "zero": NaN, "Bytes": 4}"#;
    let file = format!("{{\"context\": {{}}, \"benchmarks\": [{row}]}}");
    assert_eq!(found(&file), ["A [2000.0] ns", "A/cpu_time [1000.0] ns", "A/Bytes [4.0] count"]);
}

#[test]
fn pytests_json_is_found_behind_its_progress_and_has_the_commit() {
    let file = json!({"machine_info": {"node": "n"}, "commit_info": {"id": "abcdef0123", "time": "2026-01-02T03:04:05+00:00"},
        "benchmarks": [{"fullname": "t.py::a", "stats": {"median": 1e-6}}]});
    let reading = read(&format!("..   [100%]{file:#}\n1 passed\n"), Format::Auto).unwrap();
    assert_eq!(
        (reading.measurements[0].value(), reading.revision.unwrap().commit.as_str()),
        (1000.0, "abcdef0123")
    );
}

#[test]
fn plain_objects_may_be_on_lines_and_share_a_name() {
    let output = r#"{"level": "info", "name": "log"}
{"name": "load", "unit": "ms", "value": "1.5"}
{"broken log
{"name": "load", "unit": "MiB", "value": 2}
{"name": "save", "unit": "ms", "value": null}"#;
    assert_eq!(
        found(output),
        [
            "load/ns [1500000.0] ns",
            "load/B [2097152.0] B",
            "The benchmark save failed: its value is not a finite number"
        ]
    );
}

#[test]
fn json_that_is_cut_short_or_mixed_with_other_output_is_refused() {
    let whole = format!(
        "{:#}",
        json!([{"name": "a", "unit": "s", "value": 1}, {"name": "b", "unit": "s", "value": 2}])
    );
    for (text, wanted) in [
        (whole[..whole.len() - 9].to_owned(), "cut short"),
        (whole.replace("},", "},\nhello"), "other output"),
    ] {
        let error = read(&format!("{whole}\n{text}"), Format::Auto).unwrap_err();
        assert!(
            matches!(error, Error::BrokenJson { line: 13.., .. })
                && error.to_string().contains(wanted),
            "{error}"
        );
    }
}
