use serde_json::json;

use super::nccl;

#[test]
fn a_rank_still_in_what_its_peers_finished_has_a_bad_device() {
    assert_eq!(nccl(&["ar ar?", "ar? ar?", "ar ar?"]).verdict(), "hang DeviceFault 1 world#1");
    assert_eq!(nccl(&[">1 ar?", "<0? ar?"]).verdict(), "hang DeviceFault 1 world#0");
    assert_eq!(nccl(&["ar ar?", "ar? ar?", "ar? ar?"]).verdict(), "hang DeviceFault ?1-2 world#1");
}

#[test]
fn a_root_that_left_early_proves_nothing() {
    assert_eq!(nccl(&["broadcast ar?", "broadcast?", "-"]).verdict(), "hang DeadRank 2 world#1");
    assert_eq!(nccl(&["broadcast ar?", "broadcast?", ""]).verdict(), "hang StuckRank 2 world#1");
}

#[test]
fn so_has_one_that_never_started_what_its_peers_did() {
    let job = nccl(&["ar?"; 3]).each_entry(|rank, entry| {
        entry["state"] = json!(if rank == 2 { "scheduled" } else { "started" })
    });
    assert_eq!(job.verdict(), "hang DeviceFault 2 world#1");
}

#[test]
fn a_batch_that_lacks_one_peer_is_no_fault_of_its_device() {
    let job = nccl(&[">1 coalesced", "<0? >2? coalesced?", ""])
        .each_entry(|_, entry| entry["collective_seq_id"] = json!(0));
    assert_eq!(job.verdict(), "hang StuckRank 2 world#0");
}

#[test]
fn a_host_that_is_about_to_finish_is_not_blamed() {
    assert_eq!(super::gloo(&["ar ar?", "ar?", "ar ar?"]).verdict(), "hang DeviceFault ?1 world#1");
}
