use super::*;

const WORLD: &str = "INFO world_size=4\n";

fn in_default_group(rank: u32, call: (&str, u32)) -> String {
    timeout_in(rank, ("0(default_pg)", rank), 1234, call)
}

#[test]
fn a_rank_that_is_behind_with_nothing_pending_is_stuck() {
    assert_eq!(verdict(&[&each([0, 1, 3], timeout), &behind(2)]), "hang StuckRank 2");
    let before_any_call =
        each([0, 1], |rank| timeout_in(rank, ("0(default_pg)", rank), 1, ("ALLREDUCE", 1)));
    assert_eq!(verdict(&[&before_any_call, &dump_signal(2, -1, -1)]), "hang StuckRank 2");
}

#[test]
fn it_is_only_a_candidate_if_it_may_wait_itself_or_have_finished() {
    assert_eq!(verdict(&[WORLD, &each([0, 1], timeout), &behind(2)]), "hang StuckRank ?2-3");
    assert_eq!(verdict(&[&timeout(0), &each(1..4, behind)]), "hang StuckRank ?1-3,0");
    let in_a_pair = timeout_in(2, ("5(tp)", 0), 9, ("ALLREDUCE", 8));
    assert_eq!(
        verdict(&[&each([0, 1], timeout), &in_a_pair, &each([2, 3], behind)]),
        "hang StuckRank 3"
    );
}

#[test]
fn silence_and_agreement_prove_nothing() {
    assert_eq!(verdict(&[WORLD, &each(0..3, timeout)]), "hang SilentRank ?3");
    assert_eq!(verdict(&[WORLD, &each(0..4, timeout)]), "hang NetworkHang ?0-3");
    assert_eq!(
        verdict(&["local_world_size=4\n", &each(0..4, timeout)]),
        "hang TooLittleEvidence ?0-3"
    );
    assert_eq!(
        verdict(&[WORLD, "step 1: CUDA out of memory, trying 32\n"]),
        "inconclusive TooLittleEvidence"
    );
}

#[test]
fn the_minority_is_blamed_unless_the_unseen_could_overturn_it() {
    let most = each(0..3, timeout);
    assert_eq!(
        verdict(&[&most, &in_default_group(3, ("BROADCAST", 64))]),
        "mismatch OperationMismatch 3"
    );
    let odd_size = in_default_group(3, ("ALLREDUCE", 65));
    assert_eq!(verdict(&[&most, &odd_size]), "mismatch SizeMismatch 3");
    assert_eq!(verdict(&["world_size=8\n", &most, &odd_size]), "mismatch SizeMismatch ?3-7,0-2");
    assert_eq!(
        verdict(&[&timeout(0), &in_default_group(1, ("BROADCAST", 64))]),
        "mismatch OperationMismatch ?0-1"
    );
}

#[test]
fn calls_that_may_differ_are_not_compared() {
    let uneven = each(0..4, |rank| in_default_group(rank, ("ALLTOALL_BASE", 8 + rank / 3)));
    assert_eq!(verdict(&[WORLD, &uneven]), "hang NetworkHang ?0-3");
    assert!(
        verdict(&[&each(0..3, timeout), &in_default_group(3, ("RECV", 64))]).starts_with("hang")
    );
    // Two groups by one name show in places that repeat.
    let pairs =
        each(0..5, |rank| timeout_in(rank, ("2(tp)", rank % 4), 7, ("ALLREDUCE", 8 + rank / 4)));
    assert!(verdict(&[&pairs]).starts_with("hang"));
}

#[test]
fn every_version_and_hccl_read_alike() {
    let log = each(0..3, timeout) + &in_default_group(3, ("BROADCAST", 64));
    let forms: [&[(&str, &str)]; 3] = [
        &[
            ("ID 1 PG GUID 0(default_pg)", "0 (default_pg)"),
            (
                " failure detected by watchdog at work sequence id:",
                "Exception (either an error or timeout) detected by watchdog at work:",
            ),
        ],
        &[
            ("E710 12:00:00.123456789", "E"),
            ("ID 1 PG GUID 0(default_pg)", "1"),
            (" failure detected by watchdog at work sequence id:", "Timeout at NCCL work:"),
        ],
        &[("NCCL", "HCCL")],
    ];
    for changes in forms {
        let changed = changes.iter().fold(log.clone(), |log, (old, new)| log.replace(old, new));
        assert_eq!(verdict(&[&changed]), "mismatch OperationMismatch 3", "{changed}");
    }
}

#[test]
fn lines_may_be_wrapped_at_any_column_or_glued_to_a_progress_bar() {
    let log = each([0, 1, 3], timeout) + &behind(2);
    for width in 60..200 {
        let lines = log.lines().flat_map(|line| line.as_bytes().chunks(width));
        let wrapped: String =
            lines.map(|part| format!("{}\r\n", str::from_utf8(part).unwrap())).collect();
        assert_eq!(verdict(&[&wrapped]), "hang StuckRank 2", "{width}");
    }
    assert_eq!(verdict(&[&prefixed(" 10%|#  | 1/10\r 20%|## | 2/10", &log)]), "hang StuckRank 2");
    assert_eq!(verdict(&[&log.replace('\n', "")]), "hang StuckRank 2");
}

#[test]
fn a_gathers_sizes_show_a_silent_last_rank() {
    let hccl = |rank| {
        format!(
            "[E420 21:27:54.629452030] [Rank {rank}] Watchdog caught collective operation timeout: WorkHCCL(SeqNum=13, OpType=ALLGATHER, NumelIn=5, NumelOut=20, Timeout(ms)=300000) ran for 300444 milliseconds before timing out.\n"
        )
    };
    assert_eq!(verdict(&[&each(0..3, hccl)]), "hang SilentRank ?3");
}

#[test]
fn a_rank_that_comes_at_last_was_still_the_late_one() {
    let hang = each([0, 1, 3], timeout) + &behind(2);
    assert_eq!(verdict(&[&hang, &timeout(2)]), "hang StuckRank 2");
    assert_eq!(
        verdict(&[&hang, &raises(2, "DistBackendError: NCCL error: remote process exited")]),
        "hang StuckRank 2"
    );
}

#[test]
fn the_signal_to_dump_says_who_timed_out() {
    let idle = |rank| dump_signal(rank, 7, 7);
    assert_eq!(verdict(&[&each([1, 2], idle)]), "hang SilentRank ?1-2,0");
    assert_eq!(verdict(&[&idle(1).replace(" rank 0", "this local rank")]), "hang SilentRank ?0-1");
}
