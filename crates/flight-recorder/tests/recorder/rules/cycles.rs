use serde_json::json;

use super::{PAIRS, gloo, nccl};
use crate::sketch::sketch;

#[test]
fn a_deadlock_goes_by_majority_or_routine_or_names_all() {
    let all: &[(&str, &[usize])] = &[("b", &[0, 1, 2])];
    assert_eq!(sketch("gloo", all, &["ar?", "b:ar?", "ar?"]).verdict(), "hang Deadlock 1 world#1");
    assert_eq!(gloo(&["<1?", "<0?"]).verdict(), "hang Deadlock ?0-1 world#0");
    let (past, both): (_, &[(&str, &[usize])]) = ("ar b:ar ".repeat(3), &[("b", &[0, 1])]);
    assert_eq!(
        sketch("gloo", both, &[&format!("{past}b:ar?"), &format!("{past}ar?")]).verdict(),
        "hang Deadlock 0 world#4"
    );
}

#[test]
fn the_one_that_most_wait_for_need_not_be_the_one_that_skipped() {
    let job = sketch("gloo", PAIRS, &["ar?", "tp0:ar?", "tp1:ar ar?", "tp1:ar ar?"]);
    assert_eq!(job.verdict(), "hang Deadlock 0 tp0#1");
}

#[test]
fn everyone_in_one_operation_is_the_network_unless_sizes_differ() {
    assert_eq!(nccl(&["ar ar? ar?"; 3]).verdict(), "hang NetworkHang ?0-2 world#2");
    assert_eq!(nccl(&[">1?", "<0?"]).verdict(), "hang NetworkHang ?0-1 world#0");
    assert_eq!(nccl(&[">1/4?", "<0?"]).verdict(), "mismatch SizeMismatch ?0-1 world#0");
}

#[test]
fn a_cycle_that_also_waits_for_a_stuck_rank_may_be_its_consequence() {
    let groups: &[(&str, &[usize])] = &[("tp0", &[0, 1, 2]), ("tp1", &[3, 4, 5])];
    let rank = |tp: usize, last: &str| format!("tp{tp}:ar ar ").repeat(3) + last;
    let (left, right) = (rank(0, "tp0:ar?"), rank(1, "tp1:ar?"));
    let ranks = [&left, &rank(0, "ar?"), &left, &right, &right, &rank(1, "")];
    let job = crate::sketch::sketch("gloo", groups, &ranks.map(String::as_str));
    assert_eq!(job.verdict(), "hang StuckRank 5 tp1#4");
}

#[test]
fn waits_of_two_threads_make_no_deadlock() {
    let groups: &[(&str, &[usize])] = &[("save", &[0, 1, 2])];
    let job = sketch("gloo", groups, &["ar ar save:ar?", "ar ar ar?", "ar ar save:ar? ar?"]);
    let threaded = job.clone().each_entry(|_, entry| {
        if entry["process_group"][0] == "save" {
            entry["frames"][0]["filename"] = json!("/usr/lib/python3.12/threading.py");
        }
    });
    assert!(job.verdict().starts_with("hang Deadlock"));
    assert_eq!(threaded.verdict(), "hang StuckRank ?0-1 world#3");
}

#[test]
fn a_root_may_differ_unseen_so_the_network_is_not_suspected() {
    assert_eq!(nccl(&["ar broadcast?"; 3]).verdict(), "hang UnrecordedMismatch ?0-2 world#2");
}
