//! The results file and the confidence rule. Python's `json.dumps` laid out `fixtures/results`.

use std::fs;
use std::time::Duration;

use proptest::prelude::*;
use result_tracker::{ConfidenceRule, Results, RunId, Sample};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use test_rig::fixture;

fn graphs(name: &str) -> Vec<String> {
    name.split('/').map(str::to_owned).collect()
}

fn of_values(values: impl IntoIterator<Item = f64>) -> Results {
    let mut results = Results::default();
    for (run, value) in (0..).zip(values) {
        results.add_sample(&graphs("S/A"), "ms", Sample::new(RunId(run), value));
    }
    results
}

fn example() -> Results {
    let mut results = Results::default();
    results.plan_trace(&graphs("S/missing"), "score");
    let values = [1.0, 1e16, 1e-5, 1e-4, -0.0, 123456789012345678.0, 9999999999999998.0, 1.5e300];
    for (run, value) in (0..).step_by(2).zip(values) {
        let mut sample = Sample::new(RunId(run), value);
        sample.stddev = (run == 2).then(|| "0.7".to_owned());
        results.add_sample(&graphs("S/µ😀\x7f"), "ms", sample);
    }
    results.add_error("a \"b\"\n");
    results.add_duration(&graphs("S"), Duration::from_secs(60), Duration::new(1, 123));
    results.add_duration(&[], Duration::from_millis(300), Duration::ZERO);
    results
}

fn saved(results: &Results) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    results.save(file.path()).unwrap();
    file
}

fn load(contents: &Value) -> Result<Results, String> {
    let file = NamedTempFile::new().unwrap();
    fs::write(file.path(), format!("\u{feff}{contents:#}\n\n").replace('\n', "\r\n")).unwrap();
    Results::load(file.path()).map_err(|error| error.to_string())
}

#[test]
fn both_forms_have_pythons_bytes() {
    let text = |path: &std::path::Path| fs::read_to_string(path).unwrap();
    assert_eq!(text(saved(&example()).path()), text(&fixture("results/version-1.json")));
    assert_eq!(example().to_v8_json(), text(&fixture("results/python-indented.json")));
}

#[test]
fn a_version_1_file_opens_whole() {
    assert_eq!(Results::load(&fixture("results/version-1.json")).unwrap(), example());
}

#[test]
fn v8s_own_files_open_and_save_without_invented_runs() {
    let old = json!({"traces": [{"graphs": ["S"], "units": "ms", "results": ["1.5", 2], "stddev": ""}], "errors": []});
    let results = load(&old).unwrap();
    assert_eq!((results.traces()[0].values(), results.traces()[0].runs()), (&[1.5, 2.0][..], None));
    assert_eq!(Results::load(saved(&results).path()).unwrap(), results);
}

#[test]
fn a_doubtful_file_is_refused_with_the_cause() {
    let trace = |results: Value| json!([{"graphs": ["S"], "units": "ms", "results": results}]);
    let one_run = json!({"version": 1, "traces": [{"graphs": ["S"], "units": "ms", "runs": [0]}]});
    let cases = [
        (json!({"name": "a suite"}), "missing field `traces`"),
        (json!({"traces": trace(json!(["1,5"]))}), "\"1,5\", which is no number"),
        (json!({"traces": trace(json!(["nan"]))}), "not finite"),
        (json!({"traces": trace(json!([null]))}), "expected a number at line"),
        (json!({"traces": trace(json!([1, 2])), "perfwright": one_run}), "2 results but 1 runs"),
        (json!({"traces": [], "perfwright": {"version": 2}}), "needs a later Perfwright"),
        (json!({"traces": [], "runnables": [{"graphs": ["S"], "durations": [-1]}]}), "-1 seconds"),
    ];
    for (contents, expected) in cases {
        let message = load(&contents).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_sample_that_would_spoil_a_trace_becomes_an_error() {
    let mut results = of_values([1.0, f64::NAN]);
    results.add_sample(&graphs("S/A"), "s", Sample::new(RunId(2), 2.0));
    assert_eq!((results.traces()[0].values(), results.errors().len()), (&[1.0][..], 2));
}

#[test]
fn the_confidence_rule_takes_ten_values_and_the_means_magnitude() {
    // Ten values a step above and below the mean have a standard error of a third of that step.
    let around =
        |mean: f64, step: f64, count| (0..count).map(move |run| mean + step * [1.0, -1.0][run % 2]);
    let cases = [
        (around(1000.0, 0.0, 9), false),
        (around(0.0, 0.0, 10), true),
        (around(0.1, 0.0, 10), true),
        (around(1000.0, 1.4, 10), true),
        (around(1000.0, 1.6, 10), false),
        (around(-1000.0, 1.4, 10), true),
        (around(0.0, 1.0, 10), false),
    ];
    for (values, expected) in cases {
        let results = of_values(values);
        assert_eq!(ConfidenceRule::new(2.0).is_met(&results.traces()[0]), expected, "{results:?}");
    }
}

proptest! {
    #![proptest_config(test_rig::seeded(100))]

    #[test]
    fn any_value_and_text_come_back_exactly(value: f64, error: String) {
        let mut results = of_values([value]);
        results.add_error(error);
        prop_assert_eq!(Results::load(saved(&results).path()).unwrap(), results);
    }
}
