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
fn a_journal() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((4 << 30) + 1).unwrap();
    let error = Journal::resume(file.path(), &Setup::new(), Origin::default()).unwrap_err();
    assert!(error.to_string().ends_with("it is larger than the limit of 4 GiB"), "{error}");
}

#[test]
fn shards() {
    assert_eq!("50000/50000".parse::<Shard>().unwrap().count(), 50_000);
    assert!("1/50001".parse::<Shard>().unwrap_err().to_string().contains("at most 50000"));
}
