use std::fs;

use result_tracker::{Journal, Origin, Setup};

fn stored() -> String {
    fs::read_to_string(test_rig::fixture("results/journal-version-1.jsonl")).unwrap()
}

fn setup() -> Setup {
    Setup::from([("the run count".into(), "2".into())])
}

/// The values of the first job's runs, or the error. A journal that is refused must stay as it was.
fn resume(contents: impl AsRef<[u8]>, setup: &Setup) -> Result<Vec<Option<f64>>, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    fs::write(&path, &contents).unwrap();
    let journal = Journal::resume(&path, setup, Origin::default())
        .inspect_err(|_| assert_eq!(fs::read(&path).unwrap(), contents.as_ref()));
    Ok(journal
        .map_err(|error| error.to_string())?
        .earlier_runs(0)
        .iter()
        .map(|run| run.sides[0].values.first().copied().flatten())
        .collect())
}

#[test]
fn version_1_opens_as_it_was_written_torn_or_saved_again() {
    let forms = [
        stored(),
        format!("\u{feff}{}\r\n", stored().replace('\n', "\r\n")),
        stored() + "\0\0\0",
        stored() + "{\"run\":{\"jo",
        stored() + "\0\0}}\n",
    ];
    for contents in forms {
        assert_eq!(resume(&contents, &setup()), Ok(vec![Some(12.5), None]), "{contents}");
    }
    for torn_header in ["", "{\"perf", "\0\0"] {
        assert_eq!(resume(torn_header, &setup()), Ok(vec![]));
    }
}

#[test]
fn other_files_damage_and_other_setups_are_refused() {
    let lines = Vec::from_iter(stored().lines().map(|line| format!("{line}\n")));
    let cases = [
        ("my notes".to_owned(), "line 1 is not how a journal starts"),
        ("{\n\"traces\": []}".to_owned(), "line 1 is not how a journal starts"),
        (stored().replace("\"version\":1", "\"version\":2"), "needs a later Perfwright"),
        (stored().replace("12.5", "?"), "line 3 is damaged"),
        (stored() + &lines[3], "line 5 is out of turn"),
        (stored().repeat(2), "line 5 starts a second journal"),
        (stored().replace("\"2\"", "\"3\""), "the run count was `3`, and is now `2`"),
    ];
    for (contents, cause) in cases {
        let error = resume(&contents, &setup()).unwrap_err();
        assert!(error.contains(cause) && error.contains("journal"), "{error}");
    }
}

#[test]
fn a_journal_is_neither_overwritten_nor_shared() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    let first = Journal::create(&path, &setup(), Origin::default()).unwrap();
    assert!(
        Journal::resume(&path, &setup(), Origin::default())
            .unwrap_err()
            .to_string()
            .contains("in use")
    );
    drop(first);
    assert!(
        Journal::create(&path, &setup(), Origin::default())
            .unwrap_err()
            .to_string()
            .contains("already exists")
    );
    assert_eq!(Journal::resume(&path, &setup(), Origin::default()).unwrap().origins().len(), 2);
}

#[test]
fn a_journal_with_a_plain_secret_and_no_found_programs_resumes() {
    let journal = stored().replace(r#""the run count":"2""#, r#""flags":"--token=sesame --n=1""#);
    let with = |flags: &str| {
        let found = (format!("{}app", result_tracker::FOUND_PROGRAM), "digest".into());
        resume(&journal, &Setup::from([("flags".into(), flags.into()), found]))
    };
    assert_eq!(with("--token=*** --n=1"), Ok(vec![Some(12.5), None]));
    assert!(with("--token=*** --n=2").is_err_and(|error| !error.contains("sesame")));
}
