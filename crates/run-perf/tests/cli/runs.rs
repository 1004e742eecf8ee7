//! Flags that change how benchmarks run.

use serde_json::json;

use crate::desk::{Desk, MEASURE};

#[test]
fn two_builds_in_a_workspace_run_in_turn() {
    let desk = Desk::with_suite(json!({}));
    desk.add_mock("v8/out/x64.release/d8");
    desk.add_mock("v8/base/Release/d8");
    let finished = desk.run(
        "--workspace v8 --outdir-secondary base --order fixed --json-test-results r.json s.json",
    );
    assert_eq!(desk.values("r.json"), json!({"S/A": [1.0, 3.0]}));
    assert!(finished.stdout.starts_with("Secondary results: {") && finished.stdout.contains("4.0"));
    assert!(finished.stderr.contains(">>> Stdout (#2) - secondary:\nA: 4\n"));
}

#[test]
fn a_path_that_leaves_a_linked_suite_folder_follows_the_link() {
    let desk = Desk::with_suite(json!({"path": ["absent", "..", "..", "bench"]}));
    desk.write("real/suites/s.json", desk.json("s.json").to_string());
    desk.write("real/bench/m.js", "");
    desk.write("bench/m.js", "");
    std::os::unix::fs::symlink("real/suites", desk.path.join("link")).unwrap();
    assert_eq!(desk.run("--d8-path d8 link/s.json").code, Some(0));
    assert!(desk.has("real/bench/calls"));
}

#[test]
fn old_command_lines_keep_their_meaning() {
    let desk = Desk::with_suite(json!({}));
    let flags = "--outdir-secondary= --json-test-results-secondary '' --filter= --confidence-level 0 -d phone --repeat 5 --run-c -1";
    let finished = desk.measure(flags);
    assert_eq!(desk.values("r.json"), json!({"S/A": [1.0]}), "{}", finished.stderr);
    assert!(finished.stderr.contains("--device has no effect"));

    let from_home = desk.command("--d8=~/d8 s.json").env("HOME", &desk.path).output().unwrap();
    assert!(from_home.status.success());
}

#[test]
fn a_filter_that_matches_nothing_is_a_warning() {
    let finished = Desk::with_suite(json!({})).measure("-q --filter A");
    assert!(finished.code == Some(0) && finished.stderr.contains("matches no runnable"));
}

#[test]
fn the_duration_limit_stops_a_confidence_rule_that_is_never_met() {
    let desk = Desk::with_suite(json!({}));
    assert_eq!(desk.measure("-q --confidence-level 1e9 --max-total-duration 1").code, Some(1));
    assert!(
        desk.json("r.json")["errors"][0]
            .as_str()
            .unwrap()
            .contains("duration of 1s was reached. Not run: S")
    );
}

#[test]
fn a_flood_is_read_to_its_end_and_an_endless_one_fails() {
    let desk = Desk::with_suite(
        json!({"run_count": 1, "flags": ["--flood=20", "--flood-binary=1", "--print=\nA: 7"]}),
    );
    assert_eq!((desk.measure("-q").code, desk.values("r.json")), (Some(0), json!({"S/A": [7.0]})));

    let desk =
        Desk::with_suite(json!({"run_count": 1, "flags": ["--print=A: 7", "--flood=999999"]}));
    let finished = desk.measure("-q");
    assert_eq!((finished.code, desk.values("r.json")), (Some(1), json!({})));
    assert!(finished.stderr.contains("more than the limit of 268435456 bytes"));
}

#[test]
fn process_size_is_the_benchmarks_own_after_a_flood() {
    let sized = |name: &str, flag: &str| json!({"name": name, "main": "", "flags": [flag], "results_regexp": r"^MaxMemory: (\d+)KB$"});
    let tests = [
        sized("Large", "--allocate=60"),
        sized("Flood", "--flood=60"),
        sized("Small", "--allocate=0"),
    ];
    let desk = Desk::with_suite(
        json!({"main": null, "run_count": 1, "process_size": true, "tests": tests}),
    );
    desk.measure("-q");
    let kilobytes = |name: &str| desk.values("r.json")[name][0].as_f64().unwrap();
    assert!(kilobytes("S/Large") > 60_000.0 && kilobytes("S/Small") < 30_000.0);
}

#[test]
fn each_trace_reads_its_own_processor_and_one_that_fails_costs_only_its_traces() {
    let Some(_) = test_rig::tool("python3") else { return };
    let tests = json!([
        {"name": "A"},
        {"name": "B", "results_processor": "rename.py"},
        {"name": "C", "results_processor": "broken.py", "results_default": 1},
    ]);
    let desk = Desk::with_suite(json!({"run_count": 1, "total": true, "tests": tests}));
    desk.write("rename.py", "print(input().replace('A', 'B') + '0')");
    desk.write("broken.py", "raise SystemExit('no good')");
    assert_eq!(desk.measure("").code, Some(1));
    assert_eq!(desk.values("r.json"), json!({"S/A": [1.0], "S/B": [10.0]}));
    let errors = desk.json("r.json")["errors"].take();
    assert!(errors[0].as_str().unwrap().ends_with("no good") && errors[1].is_null(), "{errors}");
}

#[test]
fn prof_sums_up_each_measured_run_and_a_failure_keeps_the_results() {
    let desk = Desk::with_suite(json!({"path": ["bench"], "run_count": 3}));
    desk.write("bench/m.js", "");
    let script = "#!/bin/sh\nn=$(grep -c . calls); [ $n -lt 3 ] && echo \"$1 $n\"";
    for system in ["linux", "mac"] {
        desk.write(&format!("tools/{system}-tick-processor"), script);
    }
    let finished = desk.measure("--extra-flags --prof --checked-warmup");
    assert_eq!((finished.code, finished.stdout.as_str()), (Some(87), "--only-summary 2\n"));
    assert_eq!(desk.values("r.json"), json!({"S/A": [2.0, 3.0]}));
    assert!(finished.stderr.contains("the tick processor exited with code 1"));
}

#[test]
fn a_bots_sharding_does_not_reach_the_benchmark() {
    let desk = Desk::with_suite(json!({"flags": ["--env=A", "--env=GTEST_SHARD_INDEX"]}));
    let output =
        desk.command(MEASURE).env("A", "5").env("GTEST_SHARD_INDEX", "3").output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("A: 5\nGTEST_SHARD_INDEX: \n"));
}

#[cfg(target_os = "linux")]
#[test]
fn machine_flags_reach_the_benchmark_or_are_refused() {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let allowed =
        status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:\t")).unwrap();
    let core = allowed.rsplit([',', '-']).next().unwrap();
    let cases = [
        (
            format!("--affinitize {core}"),
            "status",
            r"^Cpus_allowed_list:\s(\d+)$",
            core.parse().unwrap(),
            "core",
        ),
        ("--prioritize".into(), "stat", r"^(?:\S+ ){18}(\S+)", -20.0, "CAP_SYS_NICE"),
        ("--noaslr".into(), "personality", "^...(.)", 4.0, "ASLR"),
    ];
    for (flag, file, pattern, expected, reason) in cases {
        let desk = Desk::with_suite(
            json!({"flags": [format!("--show=/proc/self/{file}")], "tests": [], "results_regexp": pattern}),
        );
        match desk.measure(&flag) {
            refused if refused.code == Some(87) => assert!(refused.stderr.contains(reason)),
            _ => assert_eq!(desk.values("r.json"), json!({"S": [expected, expected]})),
        }
    }
}
