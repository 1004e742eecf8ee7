//! Which files make a commit, in what order, and which values are kept apart.

use result_compare::{Pairing, Settings};
use result_history::{Entry, History};
use result_tracker::{Origin, Results, Revision, RunId, Sample};

fn entry(file: &str, (value, units): (f64, &str), edit: impl FnOnce(&mut Origin)) -> Entry {
    let (mut results, mut origin) = (Results::default(), Origin::default());
    edit(&mut origin);
    results.add_origin(origin);
    results.add_sample(&["A".into()], units, Sample::new(RunId(0), value));
    Entry::new(file.to_owned(), &results)
}

fn steps(history: &History) -> Vec<usize> {
    history.analyse(&Settings::new(Pairing::Unpaired)).changes.iter().map(|it| it.at).collect()
}

#[test]
fn commits_go_by_date_and_ancestry_and_their_files_are_pooled() {
    let of = |file, value, commit: &str, date: &str, parent: &str| {
        let mut revision = Revision::new(commit, Some(date), None);
        revision.parents.push(parent.to_owned());
        entry(file, (value, "ms"), |origin| origin.revision = Some(revision))
    };
    let history = History::new(vec![
        of("a", 4.0, "last", "2026-01-02T01:00:00Z", "second"),
        of("b", 2.0, "second", "2026-01-02T01:00:00Z", "first"),
        of("c", 1.0, "first", "2026-01-02T08:00:00+09:00", "none"),
        of("d", 3.0, "second", "2026-01-02T01:00:00Z", "first"),
    ]);
    assert_eq!(history.traces[0].values, [1.0, 2.5, 4.0]);
}

#[test]
fn other_files_go_by_the_numbers_in_their_names() {
    let names = ["v1.10.json", "v1.9.json", "v1.2.json"];
    let history = History::new(names.map(|name| entry(name, (1.0, "ms"), |_| {})).into());
    let files = history.commits.iter().map(|commit| commit.file.as_str());
    assert_eq!(Vec::from_iter(files), ["v1.2.json", "v1.9.json", "v1.10.json"]);
}

#[test]
fn a_move_to_another_machine_or_to_other_units_is_no_step() {
    let moved = (0..30).map(|commit| {
        let (host, value) = if commit < 15 { ("old", 100.0) } else { ("new", 60.0) };
        entry(&commit.to_string(), (value, "ms"), |origin| origin.machine.host = host.to_owned())
    });
    let history = History::new(moved.collect());
    assert!(steps(&history).is_empty() && history.notes[0].contains("old; new"), "{history:?}");

    let value = |commit| if commit < 15 { (1000.0, "ms") } else { (1.0, "s") };
    let converted = (0..30).map(|commit| entry(&commit.to_string(), value(commit), |_| {}));
    let history = History::new(converted.collect());
    assert!(steps(&history).is_empty() && history.traces.len() == 1);
}

#[test]
fn a_count_that_leaves_zero_is_a_step() {
    let value = |commit| (if commit < 9 { 0.0 } else { 2.0 }, "allocs/op");
    let entries = (0..15).map(|commit| entry(&commit.to_string(), value(commit), |_| {}));
    assert_eq!(steps(&History::new(entries.collect())), [9]);
}

/// Each file has one trace, which is named for the file's first letter.
fn of_files(names: impl Iterator<Item = String>, has_one_trace: bool) -> History {
    let entry = |name: String| {
        let (mut results, trace) =
            (Results::default(), name.trim_matches(|it: char| !it.is_alphabetic()));
        let trace = if has_one_trace { "A" } else { &trace[..1] };
        results.add_sample(&[trace.to_owned()], "ms", Sample::new(RunId(0), 1.0));
        Entry::new(name, &results)
    };
    History::new(names.map(entry).collect())
}

#[test]
fn files_with_one_number_are_of_one_build() {
    for patterns in
        [["#/parse.txt", "#/sha256.txt"], ["parse/#.txt", "render/#.txt"], ["linux-#", "mac-#"]]
    {
        let names =
            (1..=12).flat_map(|build| patterns.map(|it| it.replace('#', &build.to_string())));
        let are_machines = patterns[0] == "linux-#";
        let history = of_files(names.chain(["latest.txt".to_owned()]), are_machines);
        let counts = (history.commits.len(), history.traces.len(), history.settings.len());
        assert_eq!(counts, (12, 2, 1 + usize::from(are_machines)), "{patterns:?}");
        assert!(history.notes[0].ends_with("latest.txt"), "{:?}", history.notes);
    }
}

#[test]
fn the_numbers_of_builds_order_their_files() {
    let of = |file, build: &str| {
        entry(file, (build.parse().unwrap(), "ms"), |it| {
            it.revision = Some(Revision::new(build, None, None))
        })
    };
    let history = History::new(vec![of("a", "10"), of("b", "1234567"), of("c", "9")]);
    assert_eq!(history.traces[0].values, [9.0, 10.0, 1234567.0]);
}
