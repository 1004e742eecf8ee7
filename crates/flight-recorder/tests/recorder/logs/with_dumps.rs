use super::*;
use crate::sketch::sketch;

/// The dumps' last call is on 14 November.
fn verdict_with(ranks: &[&str], log: &str) -> String {
    let mut files = sketch("nccl", &[], ranks).files("rank_");
    files.push(("job.log".to_owned(), log.replace("E710", "E1114").into()));
    verdict_of(&load_files(&files, |_| {}).unwrap())
}

const WAITS: &str = "ar ar?";

#[test]
fn the_log_says_why_a_rank_left_no_dump() {
    let log = raises(2, "KeyError: 1") + &each([0, 1], timeout);
    assert_eq!(verdict_with(&[WAITS, WAITS, "-", "-"], &log), "crash Exception 2");
}

#[test]
fn a_rank_that_timed_out_only_lost_its_dump() {
    let ranks = [WAITS, WAITS, "-", "-"];
    assert_eq!(verdict_with(&ranks, ""), "hang DeadRank ?2-3");
    assert_eq!(verdict_with(&ranks, &each(0..3, timeout)), "hang DeadRank 3");
    assert_eq!(verdict_with(&[WAITS, WAITS, WAITS, "-"], &each(0..4, timeout)), "hang DeadRank ?3");
}

#[test]
fn dumps_decide_what_a_log_leaves_open() {
    assert_eq!(verdict_with(&[WAITS, "ar", WAITS, WAITS], &timeout(0)), "hang StuckRank 1");
}

#[test]
fn sound_dumps_do_not_hide_a_failure() {
    assert_eq!(verdict_with(&["ar"; 2], "step 1\n"), "healthy");
    assert_eq!(verdict_with(&["ar"; 2], &times_out_on_gloo(0)), "hang SilentRank ?1,0");
}

#[test]
fn a_wrong_call_outweighs_the_exception_that_it_causes() {
    let ranks = [WAITS, WAITS, WAITS, "ar ar/9?"];
    assert_eq!(
        verdict_with(&ranks, &raises(0, "ValueError: bad count")),
        "mismatch SizeMismatch 3 ?0"
    );
}

#[test]
fn a_log_of_another_run_blames_nobody() {
    let (ranks, log) = ([WAITS, "ar", WAITS, WAITS], raises(3, "KeyError: 1") + &timeout(0));
    assert_eq!(verdict_with(&ranks, &log), "crash Exception ?3,1");
    assert_eq!(verdict_with(&ranks, &log.replace("E710", "E1110")), "hang StuckRank 1");
}
