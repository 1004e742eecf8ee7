//! What the names of files say of their order and their kind.

use result_history::{Entry, History};
use result_tracker::{Origin, Results, Revision, RunId, Sample};

fn entry(file: &str, value: f64, commit: Option<&str>) -> Entry {
    let (mut results, mut origin) = (Results::default(), Origin::default());
    origin.revision = commit.map(|it| Revision::new(it, Some("2026-01-01T00:00:00Z"), None));
    results.add_origin(origin);
    results.add_sample(&["A".into()], "ms", Sample::new(RunId(0), value));
    Entry::new(file.to_owned(), &results)
}

fn of_names(names: &str) -> History {
    History::new(names.rsplit(' ').map(|name| entry(name, 1.0, None)).collect())
}

#[test]
fn builds_are_in_order_however_they_are_named() {
    for names in [
        "old/8 old/9 10 11",
        "archive/2025/2025-12-30 archive/2025/2025-12-31 2026-01-01",
        "results-1 results-2 bench-3 bench-4",
        "30-12-2025 31-12-2025 01-01-2026",
        "12.30.2025 12.31.2025 01.01.2026",
        "2025-Oct-31 2025-Nov-01 2026-January-2",
        "Oct-31 Nov-01 Nov-02",
        "20251231_235900 20260101_000100 20260101_090000",
        "2026-01-01T09-00 2026-01-01T10-00 2026-01-02T08-00",
        "2025-11 2025-12 2026-01",
        "2025-W51 2025-W52 2026-W01",
        "2025/98 2025/99 2026/1 2026/2",
        "2026-01-01/build-9 2026-01-01/build-10 2026-01-02/build-11",
        "v1.9.0-alpha v1.9.0-beta.2 v1.9.0-rc1 v1.9.0 v1.9.0-2-gf2d5e79 v1.9.0-10-ga2d5e79 v1.10",
        "3.12.0a7 3.12.0b1 3.12.0",
        "v1_9_3 v1_10_0 v2_0_0",
        "f2d5e79_2025-12-31 1234567_2026-01-01 a2d5e79_2026-01-02",
        "f2d5e79-9 b2d5e79-10 a2d5e79-11",
        "9-use-utf8 10-fix-x86 11-drop-node18",
        "alpha beta gamma",
    ] {
        let history = of_names(names);
        let files = Vec::from_iter(history.commits.iter().map(|commit| commit.file.as_str()));
        assert_eq!((files.join(" ").as_str(), history.settings.len()), (names, 1));
    }
}

#[test]
fn files_whose_order_is_open_are_left_out() {
    for names in [
        "01-02-2026 02-01-2026 03-01-2026",
        "Dec-31 Jan-01",
        "py3.11/f2d5e79 py3.11/a2d5e79 py3.12/f2d5e79 py3.12/a2d5e79",
    ] {
        let history = of_names(names);
        assert!(history.commits.is_empty() && !history.strays.is_empty(), "{names}");
    }
}

#[test]
fn the_kinds_of_a_matrix_are_apart_and_repeats_are_pooled() {
    for (patterns, settings) in [
        ("#/linux-x86_64 #/macos-arm64", 2),
        ("#/node18 #/node20", 2),
        ("py3.11/# py3.12/#", 2),
        ("ubuntu-22.04/# windows-2022/#", 2),
        ("gcc-12-# gcc-13-#", 2),
        ("2026-01-#/threads-1 2026-01-#/threads-2", 2),
        ("#/run1 #/run2 #/run3 #/run4 #/run5 #/run6 #/run7 #/run8 #/run9", 1),
        ("bench-#-1 bench-#-2", 1),
    ] {
        let names = Vec::from_iter((7..15).map(|build| patterns.replace('#', &build.to_string())));
        let history = of_names(&names.join(" "));
        assert_eq!((history.commits.len(), history.settings.len()), (8, settings), "{patterns}");
    }
}

#[test]
fn runners_that_take_turns_are_apart() {
    let names = Vec::from_iter((0..12).map(|build| format!("runner-{}/{build}", build % 2)));
    assert_eq!(of_names(&names.join(" ")).traces[1].commits, [1, 3, 5, 7, 9, 11]);
}

#[test]
fn files_that_record_one_commit_are_pooled_unless_they_are_always_far_apart() {
    for (other, settings) in [(1.02, 1), (1.5, 2)] {
        let entries = ["a", "b", "c"].into_iter().zip(1..).flat_map(|(commit, build)| {
            [("gcc", 1.0), ("clang", other)]
                .map(|(kind, value)| entry(&format!("{kind}/{build}"), value, Some(commit)))
        });
        assert_eq!(History::new(entries.collect()).settings.len(), settings);
    }
}
