use serde_json::{Value, json};
use suite_model::{Arch, Plan};

use crate::{complaints, load};

/// A good suite with `changes` laid over it.
fn changed(changes: &Value) -> String {
    let mut suite = json!({"main": "m.js", "results_regexp": "%s(.)", "tests": [{"name": "A"}]});
    suite.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    suite.to_string()
}

#[test]
fn every_problem_is_reported_once_in_file_order() {
    let text = r#"{
  timeout: "5",
  run_cuont: 3,
  variants: [{name: "v", flags: []}, {name: "w", flags: [7]}],
  tests: [
    {name: "A", main: "m.js", results_regexp: "(.+"},
    {name: "B"},
  ],
}"#;
    let expected = [
        r#"2:12: `timeout` must be a number of seconds, not the text "5""#,
        "3:3: unknown key `run_cuont` is ignored; did you mean `run_count`?",
        "4:58: each item of `flags` must be text, in quotes, not the number 7",
        r#"6:47: bad `results_regexp` "(.+": missing ) near character 3"#,
        "7:5: `B` needs a `main` to run, or `tests`",
    ];
    assert_eq!(complaints(&load(text)), expected);

    let lines =
        |found: &[String]| found.iter().map(|line| line[..1].to_owned()).collect::<String>();
    let json5 = complaints(&Plan::from_text(text, "s.json5".as_ref(), Arch::X64));
    assert_eq!(lines(&json5), "23467");
}

#[test]
fn each_error_names_its_cause() {
    let cases = [
        (json!({"run_count": 2.5}), "`run_count` must be a whole number"),
        (json!({"retry_count_x64": -1}), "`retry_count_x64` must be a whole number"),
        (json!({"timeout": -1}), "`timeout` must be"),
        (json!({"total": "false"}), "true or false"),
        (json!({"path": "."}), "`path` must be a list"),
        (json!({"flags": ["a\0"]}), "NUL"),
        (json!({"main": 3}), "`main` must be text"),
        (json!({"tests": {}}), "`tests` must be a list"),
        (json!({"tests": ["A"]}), "expected an object"),
        (json!({"tests": [{"units": "ms"}]}), "needs a `name`"),
        (json!({"tests": [{"name": "A", "results_default": "nan"}]}), "finite"),
        (json!({"tests": [{"name": "A"}, {"name": "A", "units": "ms"}]}), "in \"ms\" here"),
        (json!({"tests": []}), "still has a %s"),
        (json!({"tests": [{"name": "G", "tests": [{"name": "A"}]}]}), "`G` has used up the %s"),
        (
            json!({"tests": [{"name": "A", "variants": [{"name": "v", "flags": []}]}]}),
            "cannot stand below",
        ),
        (json!({"results_regexp": null}), "s/A needs a `results_regexp`"),
        (json!({"results_regexp": "(.)"}), "no %s"),
        (json!({"results_regexp": "%s(.)%"}), "lone %"),
        (json!({"stddev_regexp": "%s"}), "bad `stddev_regexp`"),
        (json!({"variants": [{"name": "v"}]}), "besides `name`"),
        (json!({"variants": [{"name": "v", "variants": []}]}), "cannot have `variants`"),
    ];
    for (changes, expected) in cases {
        let loaded = load(&changed(&changes));
        let found = complaints(&loaded);
        assert!(
            loaded.is_err() && found.len() == 1 && found[0].contains(expected),
            "{changes}: {found:?}"
        );
    }
}

#[test]
fn what_runs_but_not_as_meant_gets_a_warning() {
    let cases = [
        (json!({"Flags": []}), "did you mean `flags`?"),
        (json!({"timout_arm": 1}), "did you mean `timeout_arm`?"),
        (json!({"run_count_x86_64": 1}), "did you mean `run_count_x64`?"),
        (json!({"dashboard": 1}), "unknown key `dashboard` is ignored"),
        (json!({"archs": ["x64", "aarch64"]}), "did you mean `arm64`?"),
        (json!({"variants": [{"name": "v", "archs": ["arm"]}]}), "no effect on a variant"),
        (json!({"tests": [{"name": "A", "flags": []}]}), "`flags` has no effect"),
        (json!({"tests": [{"name": "A"}, {"name": "A"}]}), "already a trace s/A"),
    ];
    let typed = [
        ("units: “ms”", "typographic"),
        ("units: ms,", "the comma is part of it"),
        ("units:\u{a0}\"ms\"", "unusual space"),
        ("main: n.js", "`main` is repeated"),
    ];
    let texts = (cases.iter().map(|(changes, expected)| (changed(changes), *expected)))
        .chain(typed.map(|(line, expected)| {
            (format!("main: m.js\nresults_regexp: (.)\n{line}"), expected)
        }));
    for (text, expected) in texts {
        let loaded = load(&text);
        let found = complaints(&loaded);
        assert!(
            loaded.is_ok() && found.len() == 1 && found[0].contains(expected),
            "{text}: {found:?}"
        );
    }
}

#[test]
fn keys_for_other_architectures_and_comment_keys_are_fine() {
    let keys = json!({"run_count_android_arm": 1, "timeout_mips64el": "x", "timeout_arm": 1, "$schema": ""});
    assert_eq!(complaints(&load(&changed(&keys))), [""; 0]);
}

#[test]
fn a_missing_file_is_told_from_an_unreadable_one() {
    let folder = tempfile::tempdir().unwrap();
    assert!(Plan::load(&folder.path().join("absent.json"), Arch::X64).unwrap_err().is_missing());
    assert!(!Plan::load(folder.path(), Arch::X64).unwrap_err().is_missing());
}
