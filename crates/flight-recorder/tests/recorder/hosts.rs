//! Which host each rank ran on.

use flight_recorder::{Job, LoadError, Rank};

use crate::forms::named;
use crate::sketch::load_files;

fn hosts(job: &Job) -> String {
    Vec::from_iter((0..8).map(|rank| job.host(Rank(rank)).unwrap_or("?"))).join(" ")
}

fn by_paths(name: impl Fn(usize) -> String) -> String {
    hosts(&load_files(&named(name), |_| {}).unwrap())
}

fn by_file(text: &str) -> Result<String, LoadError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), text).unwrap();
    let files = named(|rank| format!("rank_{rank}"));
    Ok(hosts(&load_files(&files, |options| options.hosts = Some(file.path().to_owned()))?))
}

const TWO: &str = "gpu7 gpu7 gpu7 gpu7 gpu8 gpu8 gpu8 gpu8";
const UNKNOWN: &str = "? ? ? ? ? ? ? ?";

#[test]
fn a_folder_or_a_name_that_a_row_of_ranks_shares_is_their_host() {
    assert_eq!(by_paths(|rank| format!("gpu{}/tmp/rank_{rank}", 7 + rank / 4)), TWO);
    assert_eq!(by_paths(|rank| format!("trace_gpu{}_{rank}", 7 + rank / 4)), TWO);
}

#[test]
fn other_parts_of_a_path_are_not() {
    assert_eq!(by_paths(|rank| format!("rank_{rank}_gpu{}", rank % 4)), UNKNOWN);
    assert_eq!(by_paths(|rank| format!("rank_{rank}_gpu{rank}")), UNKNOWN);
    assert_eq!(by_paths(|rank| format!("stage{}/rank_{rank}", rank / 4)), UNKNOWN);
    assert_eq!(by_paths(|rank| format!("a;rm -rf {}/rank_{rank}", rank / 4)), UNKNOWN);
}

#[test]
fn a_rank_with_no_dump_gets_its_host_only_if_one_layout_fits() {
    let without = |lost: &[usize]| {
        let files =
            named(|rank| format!("gpu{}/rank_{rank}", 7 + rank / 4)).into_iter().enumerate();
        let kept =
            Vec::from_iter(files.filter(|(rank, _)| !lost.contains(rank)).map(|(_, file)| file));
        hosts(&load_files(&kept, |_| {}).unwrap())
    };
    assert_eq!(without(&[4]), TWO);
    assert_eq!(without(&[0, 1, 6, 7]), "? ? gpu7 gpu7 gpu8 gpu8 ? ?");
}

#[test]
fn a_file_of_hosts_has_any_of_the_usual_forms() {
    let labelled: String =
        (0..8).rev().map(|rank| format!("{rank}: gpu{}\n", 7 + rank / 4)).collect();
    for text in [
        "gpu7\ngpu8\n",
        "gpu7 slots=4 # first\r\n\r\ngpu8 slots=4",
        "1: gpu8\n0: gpu7\n",
        "0-3 gpu7\n4-7,gpu8",
        &labelled,
    ] {
        assert_eq!(by_file(text).unwrap(), TWO, "{text}");
    }
    for (text, cause) in [
        ("a\nb\nc\n", "cannot be shared among 3"),
        ("0 a\n0 b\n", ":2: rank 0 already"),
        ("0 a\nb\n", ":2: expected"),
        ("a\n1 b\n", ":2: expected"),
        ("$(reboot)\n", ":1: expected"),
        ("a:2\n", ":1: expected"),
        ("", "no host"),
    ] {
        let error = by_file(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
