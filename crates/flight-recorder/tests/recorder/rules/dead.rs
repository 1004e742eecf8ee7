use super::{PAIRS, gloo, nccl};
use crate::sketch::sketch;

#[test]
fn one_missing_rank_is_blamed_when_nothing_else_is_lacking() {
    assert_eq!(gloo(&["ar?", "-", "ar?"]).verdict(), "hang DeadRank 1 world#1");
    assert_eq!(gloo(&["ar?", "ar?", "-", "-"]).verdict(), "hang DeadRank ?2-3 world#1");
}

#[test]
fn otherwise_it_is_a_candidate_at_most() {
    assert_eq!(gloo(&["-", "ar?", "ar?", "-"]).verdict(), "hang DeadRank ?0,3 world#1");
    assert_eq!(gloo(&["-", "ar?", "ar?", ""]).verdict(), "hang StuckRank 3 world#1");
    assert_eq!(
        sketch("gloo", PAIRS, &["-", "tp0:ar?", "ar?", ""]).verdict(),
        "hang StuckRank 3 ?0 world#1"
    );
    assert_eq!(nccl(&["-", "ar", "ar"]).verdict(), "inconclusive TooLittleEvidence ?0");
}

#[test]
fn a_missing_rank_is_only_a_candidate_beside_a_rank_that_left_its_routine() {
    let groups: &[(&str, &[usize])] =
        &[("tp0", &[0, 1]), ("tp1", &[2, 3]), ("dp0", &[0, 2]), ("dp1", &[1, 3])];
    let rank = |tp: usize, dp: usize, last: &str| format!("tp{tp}:ar dp{dp}:ar ").repeat(3) + last;
    let ranks = ["-", &rank(0, 1, "tp0:ar?"), &rank(1, 0, "dp0:ar?"), &rank(1, 1, "tp1:ar?")];
    assert_eq!(crate::sketch::sketch("gloo", groups, &ranks).verdict(), "hang DeadRank ?0,2 tp0#4");
}

#[test]
fn beside_another_fault_it_may_be_a_victim() {
    let job = sketch("gloo", PAIRS, &["-", "tp0:ar?", "tp1:ar?", ""]);
    assert_eq!(job.verdict(), "hang StuckRank 3 ?0 tp1#1");
}

#[test]
fn a_lost_host_is_blamed_only_if_each_of_its_ranks_is_lacked_alike() {
    let groups: &[(&str, &[usize])] = &[("pp0", &[0, 2]), ("pp1", &[1, 3])];
    let job = |last: &str| sketch("nccl", groups, &["pp0:>1?", last, "-", "-"]).verdict();
    assert_eq!(job("pp1:>1?"), "hang DeadRank 2-3 pp0#0");
    assert_eq!(job("pp1:>1 pp1:<1?"), "hang DeadRank ?2-3 pp0#0");
}

#[test]
fn an_unreadable_dump_makes_no_culprit() {
    let mut job = gloo(&["ar?", "ar?", "ar?"]);
    *job.dump(1) = serde_json::json!({"cut": "short"});
    assert_eq!(job.verdict(), "hang DeadRank ?1 world#1");
}

#[test]
fn a_rank_that_a_mismatch_may_have_crashed_is_a_candidate() {
    let job = gloo(&["ar?", "ar?", "ar?", "ar/9?", "-"]);
    assert_eq!(job.verdict(), "mismatch SizeMismatch 3 ?4 world#1");
}
