//! Output for people, in the forms that the recorded cases lack.

use harness_output::{Error, Format, Reading, Work, read};

use crate::{found, lines};

const HEADING: &str = "Benchmark   Time   CPU   Iterations";

#[test]
fn google_benchmarks_counters_are_read_in_a_line_or_in_columns() {
    let in_line = format!(
        "{HEADING} UserCounters...\nCopy<a, b>/8  12.0 ns  11.0 ns  900 allocs=6k gap=1.5us hits=2Mi/s warm 64 ms\n\
         Copy<a, b>_BigO  1.47 (1)  1.47 (1)\nCopy<a, b>_RMS  0 %  0 %\n"
    );
    let in_columns = format!(
        "{HEADING} allocs gap hits\nCopy<a, b>/8  12.0 ns  11.0 ns  900  6k  1.5us  2Mi/s\n"
    );
    let expected = [
        "Copy<a, b>/8 [12.0] ns",
        "Copy<a, b>/8/cpu_time [11.0] ns",
        "Copy<a, b>/8/allocs [6000.0] allocs",
        "Copy<a, b>/8/gap [1500.0] ns",
        "Copy<a, b>/8/hits [2097152.0] hits/s",
    ];
    assert_eq!([found(&in_line), found(&in_columns)], [expected; 2]);
}

#[test]
fn a_benchmark_that_is_named_like_a_statistic_is_kept() {
    let table = format!(
        "{HEADING}\nBM_mean/manual_time 1 ns 1 ns 9\nBM_running_mean 2 ns 2 ns 9\nBM_running_median 3 ns 3 ns 9\n"
    );
    let names = Vec::from_iter(found(&table).into_iter().filter(|line| !line.contains("cpu_time")));
    assert_eq!(
        names,
        ["BM_mean/manual_time [1.0] ns", "BM_running_mean [2.0] ns", "BM_running_median [3.0] ns"]
    );
}

#[test]
fn appended_outputs_are_runs_of_their_own() {
    for (once, expected) in [
        (
            format!(
                "{HEADING}\nA/manual_time N ns 1 ns 9\nA/manual_time N ns 1 ns 9\nA/manual_time_stddev 0 ns 0 ns 2\n"
            ),
            "A/manual_time [5.0, 7.0] ns",
        ),
        (
            "goos: linux\npkg: p\nBenchmarkA-4\t9\tN ns/op\nBenchmarkA-4\t9\tN ns/op\nPASS\n"
                .into(),
            "p/BenchmarkA [5.0, 7.0] ns/op",
        ),
        ("a                       time:   [1 ns N ns 9 ns]\n".into(), "a [5.0, 7.0] ns"),
        ("test a ... bench:  N ns/iter (+/- 1)\n".into(), "a [5.0, 7.0] ns/iter"),
        ("Mean +- std dev: N ns +- 1 ns\n".into(), "timeit [5.0, 7.0] ns"),
    ] {
        assert_eq!(found(&(once.replace('N', "5") + &once.replace('N', "7"))), [expected]);
    }
}

#[test]
fn one_name_in_two_programs_is_two_benchmarks() {
    let program = |name: &str, other: &str, time: u32| {
        format!(
            "     Running benches/{name}.rs (target/release/deps/{name}-0f3a)\nrunning 2 tests\n\
             test {other} ... bench: 1 ns/iter (+/- 0)\ntest sum ... bench: {time} ns/iter (+/- 0)\n"
        )
    };
    let both = program("ints", "a", 5) + &program("floats", "b", 9);
    assert_eq!(
        found(&both),
        [
            "a [1.0] ns/iter",
            "ints/sum [5.0] ns/iter",
            "b [1.0] ns/iter",
            "floats/sum [9.0] ns/iter"
        ]
    );
    let stdout =
        String::from_iter(both.split_inclusive('\n').filter(|line| !line.contains("Running")));
    assert_eq!(found(&stdout)[3], "program 2/sum [9.0] ns/iter");
}

#[test]
fn a_go_benchmark_may_print_and_a_package_may_crash() {
    let output = "pkg: p\n..BenchmarkA-2 \tloading 3 files\nloading 3 files\n  100\t  5.5 ns/op\t 2 hits/op\n\
        BenchmarkB/x-2 \t9\t1 ns/op\n--- FAIL: BenchmarkB/x-2\n--- FAIL: BenchmarkB\nFAIL\nFAIL\tp\t0.1s\n\
        pkg: q\nBenchmarkC-2 \tpanic: boom\nFAIL\tq\t0.1s\n";
    assert_eq!(
        found(output),
        [
            "p/BenchmarkA [5.5] ns/op",
            "p/BenchmarkA/hits/op [2.0] hits/op",
            "The benchmark p/BenchmarkB/x failed: Go reports FAIL",
            "The benchmark q failed: the package did not build, or did not finish",
        ]
    );
}

#[test]
fn gos_suffix_comes_back_where_the_other_side_shows_it_to_matter() {
    let aligned = |sides: [&[&str]; 2]| {
        let output = |names: &[&str]| {
            String::from_iter(names.iter().map(|name| format!("Benchmark{name}\t9\t1 ns/op\n")))
        };
        let mut readings = sides.map(|names| read(&output(names), Format::Go).unwrap());
        Reading::align(&mut readings.each_mut());
        readings.map(|reading| {
            lines(&reading).join(",").replace(" [1.0] ns/op", "").replace("Benchmark", "")
        })
    };
    assert_eq!(aligned([&["A-2"], &["A-8"]]), ["A", "A"]);
    assert_eq!(aligned([&["A/size-16"], &["A/size-16-8"]]), ["A/size-16", "A/size-16"]);
    assert_eq!(aligned([&["A", "A-8"], &["A-8"]]), ["A,A-8", "A-8"]);
}

#[test]
fn divans_allocations_have_rows_of_their_own() {
    let output = "\
b          fastest │ slowest │ median   │ mean │ samples │ iters
├─ a b     1 ns    │ 3 ns    │ 2 ns     │ 2 ns │ 9       │ 90
│          1 item/s │ 1 item/s │ 5 Mitem/s │ 1 item/s │  │
│          alloc:  │         │          │      │         │
│            1     │ 1       │ 3        │ 1    │         │
│            1 B   │ 1 B     │ 1.5 KB   │ 1 B  │         │
╰─ loud    hello
";
    assert_eq!(
        found(output),
        [
            "b/a b [2.0] ns",
            "b/a b/throughput [5000000.0] items/s",
            "b/a b/alloc [3.0] allocs",
            "b/a b/alloc size [1500.0] B",
            "The benchmark b/loud failed: it crashed, or its own output broke up its row",
        ]
    );
}

#[test]
fn pytests_table_gives_medians_and_refuses_a_name_that_is_there_twice() {
    let output = "\
Name (time in us)    Min   Median   Outliers  OPS (Kops/s)   Rounds
------------------
test_sum[a b]    1.0 (1.0)   1,002.5 (>1000.0)   3;1   60.0 (0.01)   58
test_io    1.0 (1.0)   2.0 (1.0)   3;1   60.0 (0.01)   58
test_io    1.0 (1.0)   3.0 (1.5)   3;1   60.0 (0.01)   58
";
    let found = found(output);
    assert_eq!(found[0], "test_sum[a b] [1002500.0] ns");
    assert!(
        found.len() == 2 && found[1].contains("test_io failed: two tests have this name"),
        "{found:?}"
    );
}

#[test]
fn the_amount_of_work_is_known_where_iterations_are_printed() {
    let work = |output: &str| read(output, Format::Auto).unwrap().work;
    assert_eq!(work("BenchmarkA\t9\t1 ns/op"), work("BenchmarkA\t9\t2 ns/op"));
    assert_ne!(work("BenchmarkA\t9\t1 ns/op"), work("BenchmarkA\t8\t1 ns/op"));
    assert_eq!(work("a time:   [1 ns 2 ns 9 ns]"), Work::Unknown);
    assert_eq!(work(r#"{"name": "a", "unit": "s", "value": 1}"#), Work::Fixed);
}

#[test]
fn other_text_and_other_harnesses_are_not_read() {
    for (output, format) in [
        ("test a ... FAILED\nBenchmarking 3 things\n", Format::Auto),
        ("BenchmarkA\t9\t1 ns/op", Format::Divan),
    ] {
        assert_eq!(read(output, format), Err(Error::NothingFound(format)));
    }
}

#[test]
fn google_benchmarks_of_one_name_stay_apart() {
    let name = "A/manual_time";
    let table = format!("{HEADING}\n{name} 1 ns 1 ns 9\n{name} 2 ns 1 ns 9\n");
    let row = |family: u32| serde_json::json!({"name": name, "family_index": family, "real_time": family});
    let file = serde_json::json!({"context": {}, "benchmarks": [row(1), row(1), row(2)]});
    assert_eq!(
        [found(&table), found(&file.to_string())],
        [["A/manual_time [1.0] ns", "A/manual_time #2 [2.0] ns"]; 2]
    );
}

#[test]
fn what_a_log_puts_before_each_line_changes_nothing() {
    let go = |package: &str, time: u32| {
        format!("goos: linux\npkg: {package}\nBenchmarkA-8 \t9\t{time} ns/op\nPASS\n")
    };
    let go = go("json", 1) + &go("xml", 5) + &go("json", 2) + &go("xml", 6);
    let table = format!("{HEADING}\nCopy 12.0 ns 11.0 ns 900\n\nother words\n");
    let with = |prefix: &str, text: &str| {
        found(&String::from_iter(text.lines().map(|line| format!("{prefix}{line}\n"))))
    };
    for prefix in [
        "2026-01-01T10:00:00.1234567Z ",
        "bench\tRun it\t2026-01-01T10:00:00.1234567Z ",
        "[2026-01-01T10:00:00.123Z] ",
        "10:00:00 ",
        "bench-1  | ",
    ] {
        assert_eq!([with(prefix, &go), with(prefix, &table)], [found(&go), found(&table)]);
    }
    assert_eq!(
        with("(unknown) ", &go),
        ["json/BenchmarkA [1.0, 2.0] ns/op", "xml/BenchmarkA [5.0, 6.0] ns/op"]
    );
}

#[test]
fn a_test_that_failed_after_it_was_timed_has_no_value() {
    let table = "Name (time in ns)  Min\ntest_a  1\ntest_ab  2\n\nLegend:\nFAILED t.py::test_a - assert 0\n";
    let lines = found(table);
    assert!(
        lines.len() == 2 && lines[0] == "test_ab [2.0] ns" && lines[1].contains("FAILED"),
        "{lines:?}"
    );
}

#[test]
fn pyperfs_statistics_are_named_by_their_headings() {
    let part = |name: &str| format!("{name}\n---\n\nMean +- std dev: 5.00 ns +- 1.00 ns\n\n");
    assert_eq!(found(&(part("one") + &part("two"))), ["one [5.0] ns", "two [5.0] ns"]);
}
