use std::path::Path;
use std::time::Duration;

use serde_json::json;
use suite_model::{Arch, Plan, Runnable};

use crate::plan;

fn patterns(runnable: &Runnable) -> Vec<(String, &str)> {
    let traces = runnable.traces.iter();
    traces
        .map(|trace| (trace.name(), trace.rule().map_or("total", |rule| rule.value.as_str())))
        .collect()
}

#[test]
fn a_bare_suite_gets_the_defaults() {
    let plan = plan(&json!({"main": "", "results_regexp": "(.)"}));
    let [runnable] = plan.runnables() else { panic!() };
    assert_eq!((runnable.name().as_str(), &runnable.main), ("s", &None));
    assert_eq!(runnable.folder.value, Path::new("/suites"));
    assert_eq!((runnable.run_count, runnable.retry_count), (10, 4));
    assert_eq!((runnable.timeout.as_secs(), runnable.traces[0].units()), (60, "score"));
}

#[test]
fn lists_accumulate_and_the_rest_is_overridden() {
    let plan = plan(&json!({
        "path": ["a", "b"], "flags": ["-1"], "test_flags": ["x"], "resources": ["base.js"],
        "timeout_x64": 0.5, "timeout": 9, "run_count_x64": 3, "retry_count_arm": 7, "binary": "node",
        "tests": [{
            "name": "A", "main": "m.js", "results_regexp": "(.)", "run_count": 2,
            "path": ["..", "c"], "flags": ["-2"], "test_flags": ["y"], "resources": ["*"],
        }],
    }));
    let [runnable] = plan.runnables() else { panic!() };
    assert_eq!(runnable.folder.value, Path::new("/suites/a/c"));
    assert_eq!(runnable.resources, ["/suites/a/b/base.js", "/suites/a/c/*"].map(Path::new));
    assert_eq!([&runnable.flags[..], &runnable.test_flags].concat(), ["-1", "-2", "x", "y"]);
    assert_eq!((runnable.run_count, runnable.retry_count), (2, 4));
    assert_eq!(runnable.time_limit(), Duration::from_millis(500));
    assert_eq!(runnable.binary.as_ref().unwrap().value, "node");
}

#[test]
fn each_level_fills_in_one_name_and_totals_follow_their_parts() {
    let plan = plan(&json!({
        "main": "m.js", "total": true, "results_regexp": "^%s/%%s: (.+)%%%%$",
        "tests": [{"name": "G+", "tests": [{"name": "A"}, {"name": "B", "results_regexp": "(.)%"}]}],
    }));
    let expected = [
        ("s/G+/A", r"^G\+/A: (.+)%$"),
        ("s/G+/B", "(.)%"),
        ("s/G+/Total", "total"),
        ("s/Total", "total"),
    ];
    assert_eq!(
        patterns(&plan.runnables()[0]),
        expected.map(|(name, pattern)| (name.into(), pattern))
    );
}

#[test]
fn variants_copy_the_tests_and_add_their_own() {
    let plan = plan(&json!({
        "main": "m.js", "results_regexp": "%s(.)", "tests": [{"name": "A"}],
        "variants": [
            {"name": "v", "main": "v.js"},
            {"name": "w", "results_regexp": "w%s(.)", "tests": [{"name": "B"}]},
        ],
    }));
    let [v, w] = plan.runnables() else { panic!() };
    assert_eq!((v.main.as_deref(), w.main.as_deref()), (Some("v.js"), Some("m.js")));
    assert_eq!(patterns(v), [("s/v/A".into(), "A(.)")]);
    assert_eq!(patterns(w), [("s/w/A".into(), "wA(.)"), ("s/w/B".into(), "wB(.)")]);
}

#[test]
fn a_default_reaches_variants_and_nothing_else() {
    let leaf = plan(&json!({
        "main": "m.js", "results_regexp": "(.)", "results_default": "3",
        "variants": [{"name": "v", "flags": []}, {"name": "w", "results_default": null}],
    }));
    let group = plan(&json!({
        "main": "m.js", "results_regexp": "%s(.)", "results_default": 3, "tests": [{"name": "A"}],
    }));
    let runnables = leaf.runnables().iter().chain(group.runnables());
    let defaults: Vec<_> =
        runnables.map(|runnable| runnable.traces[0].rule().unwrap().default).collect();
    assert_eq!(defaults, [Some(3.0), None, None]);
}

#[test]
fn each_trace_has_its_nearest_processor() {
    let plan = plan(&json!({
        "main": "m.js", "results_regexp": "%s(.)", "results_processor": "p.py",
        "tests": [
            {"name": "A"},
            {"name": "B", "results_processor": "q.py"},
            {"name": "C", "results_processor": null},
            {"name": "D", "stddev_regexp": false, "total": "yes"},
        ],
    }));
    let processors = plan.runnables()[0].processors.iter();
    let found: Vec<_> =
        processors.map(|each| (each.script.value.as_path(), &each.traces[..])).collect();
    assert_eq!(
        found,
        [(Path::new("/suites/p.py"), &[0, 3][..]), (Path::new("/suites/q.py"), &[1])]
    );
}

#[test]
fn archs_select_entries() {
    let suite = json!({"archs": ["x64", "arm", "arm64"], "results_regexp": "%s(.)", "tests": [
        {"name": "A", "main": "m.js", "archs": ["arm"]},
        {"name": "B", "main": "m.js", "archs": "arm64"},
        {"name": "C", "main": "m.js"},
    ]});
    let names = |arch| {
        let plan = Plan::from_text(&suite.to_string(), "s.json".as_ref(), arch).unwrap();
        plan.runnables().iter().map(Runnable::name).collect::<Vec<_>>().join(" ")
    };
    let found = [Arch::X64, Arch::Arm, Arch::Arm64, Arch::Ia32].map(names);
    assert_eq!(found, ["s/C", "s/A s/C", "s/B s/C", ""]);
}

#[test]
fn the_file_name_decides_between_hjson_and_json5() {
    let text = "{main: 'm.js', run_count: 0x10, results_regexp: 'a\\\n(.)', timeout: .5}";
    let plan = Plan::from_text(text, "s.json5".as_ref(), Arch::X64).unwrap();
    assert_eq!(plan.runnables()[0].run_count, 16);
    assert_eq!(patterns(&plan.runnables()[0]), [("s".into(), "a(.)")]);
    assert!(Plan::from_text(text, "s.json".as_ref(), Arch::X64).is_err());
}
