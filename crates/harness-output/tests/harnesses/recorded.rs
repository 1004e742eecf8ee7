//! The real outputs in `fixtures/harnesses`, whose README says what each case expects.

use std::fs;
use std::path::Path;

use harness_output::{Format, Saved};
use result_compare::{Direction, Pairing, Row, Settings, compare};
use serde_json::Value;

fn rows_of(folder: &Path) -> Vec<Row> {
    let load = |side: &str| {
        let mut files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
        Saved::load(&files.find(|path| path.file_stem().unwrap() == side).unwrap(), Format::Auto)
            .unwrap()
    };
    let sides = Saved::into_results(vec![load("old"), load("new")]);
    compare(&sides[0], &sides[1], &Settings::new(Pairing::Unpaired)).unwrap().rows
}

#[test]
fn each_pair_of_files_gives_the_ratios_that_were_set() {
    let entries =
        test_rig::fixture("harnesses").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let cases = Vec::from_iter(entries.filter(|path| path.is_dir()));
    assert_eq!(cases.len(), 17);
    for folder in cases {
        let truth: Value =
            serde_json::from_slice(&fs::read(folder.join("truth.json")).unwrap()).unwrap();
        let texts = |list: &Value| serde_json::from_value::<Vec<String>>(list.clone()).unwrap();
        let rows = rows_of(&folder);
        for wanted in truth["rows"].as_array().unwrap() {
            let fits = |row: &Row| {
                let error = row
                    .change
                    .ratio
                    .map_or(1.0, |ratio| ratio / wanted["ratio"].as_f64().unwrap() - 1.0);
                let is_higher_better =
                    row.change.direction.map(|it| it == Direction::HigherIsBetter);
                texts(&wanted["name_has"]).iter().all(|part| row.name().contains(part))
                    && is_higher_better == Some(wanted["better"] == "higher")
                    && error.abs() <= wanted["within"].as_f64().unwrap()
            };
            assert!(rows.iter().any(fits), "{}: {wanted}", folder.display());
        }
        for row in &rows {
            let has_any =
                |key: &str| texts(&truth[key]).iter().any(|part| row.name().contains(part));
            let is_wrong = has_any("absent") || (has_any("no_ratio") && row.change.ratio.is_some());
            assert!(!is_wrong, "{}: {}", folder.display(), row.name());
        }
    }
}

#[test]
fn only_processes_count_as_runs() {
    for (case, runs) in [
        ("gbench-json-repeats", 1),
        ("go-text-packages", 1),
        ("pyperf-json-warmup", 2),
        ("hyperfine-json-commands", 5),
    ] {
        let rows = rows_of(&test_rig::fixture("harnesses").join(case));
        assert_eq!(rows[0].candidate.unwrap().runs, runs, "{case}");
    }
}
