//! `--read`, on real Google Benchmark, Go, criterion and divan, whose reported times are set.

use serde_json::json;
use test_rig::tool;

use crate::desk::{BENCH, Desk, ratios};

const GOOGLE_BENCHMARK: &str = r#"
#include <benchmark/benchmark.h>
#include <cstdlib>
static void Copy(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(atof(getenv("COST")) * 1e-7);
  state.SetBytesProcessed(state.iterations() * 1000);
}
BENCHMARK(Copy)->UseManualTime()->Iterations(10)->Repetitions(3);
BENCHMARK_MAIN();
"#;

const GO: &str = r#"package codec
import ("os"; "strconv"; "testing")
func BenchmarkEncode(b *testing.B) {
    cost, _ := strconv.ParseFloat(os.Getenv("COST"), 64)
    b.Run("size-16", func(b *testing.B) { b.ReportMetric(cost, "ns/op") })
}
"#;

const COSTS: &str = "commands --format json --runs 5 --warmup 0 --env 1:COST=8 --env 2:COST=12";

#[test]
fn google_benchmark_is_read_from_its_table_and_its_json() {
    let (Some(_), desk) = (tool("c++"), Desk::new()) else { return };
    if !std::path::Path::new("/usr/include/benchmark").exists() {
        return test_rig::skip("libbenchmark-dev");
    }
    desk.write("bench.cc", GOOGLE_BENCHMARK);
    desk.shell("c++ bench.cc -lbenchmark -lpthread -o bench");
    let finished = desk
        .run(&format!("{COSTS} --read auto ./bench './bench --benchmark_format=json'"))
        .worked();
    let name = "Copy/iterations:10/repeats:3/manual_time";
    assert_eq!(
        ratios(&finished),
        [format!("{name} 1.50"), format!("{name}/bytes_per_second 0.67")]
    );
    assert!(finished.verdicts().iter().all(|verdict| verdict.ends_with(" regressed")));
}

#[test]
fn go_is_read_from_its_text_and_its_json_whatever_its_processors() {
    let (Some(_), desk) = (tool("go"), Desk::new()) else { return };
    desk.write("go.mod", "module example.test/codec\ngo 1.19\n");
    desk.write("codec_test.go", GO);
    desk.shell("GOCACHE=$PWD/cache GOPROXY=off go test -c -o bench");
    let flags = "-test.bench . -test.benchtime 1x";
    let sides =
        format!("'./bench {flags} -test.cpu 1' 'go tool test2json ./bench {flags} -test.cpu 4'");
    let cache =
        shlex::try_quote(&format!("GOCACHE={}/cache", desk.path.display())).unwrap().into_owned();
    let finished = desk.run(&format!("{COSTS} --read go --env {cache} {sides}")).worked();
    assert_eq!(ratios(&finished), ["example.test/codec/BenchmarkEncode/size-16 1.50"]);
}

#[test]
fn criterion_and_divan_are_read() {
    let desk = Desk::new();
    std::os::unix::fs::symlink(
        test_rig::built("rust-benches", "rust-benches"),
        desk.path.join("bench"),
    )
    .unwrap();
    let criterion = desk.run(&format!(
        "{COSTS} --env CRITERION_HOME=out --read criterion './bench --bench' './bench --bench'"
    ));
    let name = "parse/a name that needs a line of its own";
    assert_eq!(
        ratios(&criterion.worked()),
        [format!("{name} 1.50"), format!("{name}/throughput 0.67")]
    );

    let divan = desk.run("commands --format json --runs 2 --env DIVAN=1 --read auto './bench --bench --sample-count 3'");
    let traces = divan.worked().report()["traces"].take();
    assert_eq!(
        [&traces[0]["name"], &traces[1]["name"]],
        ["rust_benches/sum/10", "rust_benches/sum/1000"]
    );
}

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("bench", BENCH);
    desk
}

#[test]
fn found_traces_take_the_gate_and_the_journal() {
    let desk = desk();
    let line = "commands --format json --read auto --runs 2 --journal j --resume './bench 100' './bench 110'";
    let gated = |flags: &str| desk.run(&format!("{line} --fail-on-regression 3 {flags}"));
    let first = gated("");
    assert_eq!(
        (first.code, &first.report()["comparisons"][0]["candidate"]["runs"]),
        (Some(3), &json!(6))
    );
    let again = gated("");
    assert!(again.stderr.contains("nothing was run") && again.stdout == first.stdout);
    assert_eq!(gated("--allowance parse=20").code, Some(0));
}

#[test]
fn output_with_no_results_fails_and_says_where_they_are() {
    let finished = desk().run("commands --read auto './bench 1' './bench 1 >&2'");
    finished.failed_with("no results of a known harness; of hyperfine and JMH, only the JSON is read, though its stderr has some");
}

#[test]
fn a_failed_benchmark_gets_no_ratio_and_fails_the_run() {
    let finished = desk().run("commands --format json --read auto './bench 1' './bench null'");
    assert_eq!(finished.failed_with("The benchmark parse failed").verdicts(), ["parse missing"]);
}

#[test]
fn a_suite_names_its_harness_and_its_variables() {
    let desk = desk();
    desk.write("run.sh", "./bench $COST$UNSET");
    desk.write("convert.py", "print('test a ... bench: 7 ns/iter (+/- 0)')");
    let tests = json!([
        {"name": "A", "main": "run.sh"},
        {"name": "B", "main": "run.sh", "env": {"COST": "3"}},
        {"name": "C", "main": "run.sh", "results_processor": "convert.py"},
    ]);
    let mut suite =
        json!({"name": "S", "run_count": 1, "env": {"COST": 2, "UNSET": null}, "tests": tests});
    let expected = json!({"S/A/parse": [2e6], "S/B/parse": [3e6], "S/C/a": [7.0]});
    for flags in ["--read auto", ""] {
        desk.write("s.json", suite.to_string());
        let mut command =
            desk.command(&format!("--d8-path /bin/sh --json-test-results r.json s.json {flags}"));
        test_rig::Finished::of(command.env("UNSET", "9")).worked();
        assert_eq!(desk.values("r.json"), expected);
        suite["read"] = "auto".into();
    }
}

#[test]
fn saved_output_of_one_process_gives_a_ratio_and_no_verdict() {
    let desk = desk();
    desk.shell("./bench 100 > old; ./bench 200 > new; echo hello > other");
    let once = desk.run("compare --fail-on-regression 3 old new");
    assert!(
        once.code == Some(4)
            && once.stdout.contains("+100.0%")
            && once.stdout.contains("append several runs")
    );
    desk.shell("for i in 1 2 3 4 5; do ./bench 10$i >> old; ./bench 20$i >> new; done");
    assert_eq!(desk.run("compare --fail-on-regression 3 old new").code, Some(3));
    let refused = desk.run("compare old other");
    assert!(
        refused.code == Some(87) && refused.stderr.contains("other is not a usable results file")
    );
}
