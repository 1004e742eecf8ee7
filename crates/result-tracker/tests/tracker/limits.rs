use std::fs;

use result_tracker::{Journal, Origin, Results, Setup, Shard};

#[test]
fn a_results_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((1 << 30) + 1).unwrap();
    assert_eq!(
        Results::load(file.path()).unwrap_err().to_string(),
        format!("{} is larger than the limit of 1073741824 bytes", file.path().display())
    );
}

#[test]
fn a_line_of_a_journal() {
    let (file, setup) = (tempfile::NamedTempFile::new().unwrap(), Setup::new());
    drop(Journal::create(file.path(), &setup, Origin::default()).unwrap());
    let start = fs::metadata(file.path()).unwrap().len();
    // Zeros are what a power cut leaves of a last line.
    let resume = |zeros: u64| {
        file.as_file().set_len(start + zeros).unwrap();
        Journal::resume(file.path(), &setup, Origin::default())
    };
    assert_eq!(
        resume((512 << 20) + 1).unwrap_err().to_string(),
        format!("{} is not a usable journal: line 3 is longer than 512 MiB", file.path().display())
    );
    assert_eq!(resume(512 << 20).unwrap().origins().len(), 2);
}

#[test]
fn shards() {
    assert_eq!("50000/50000".parse::<Shard>().unwrap().count(), 50_000);
    assert!("1/50001".parse::<Shard>().unwrap_err().to_string().contains("at most 50000"));
}
