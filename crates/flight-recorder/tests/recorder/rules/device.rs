use flight_recorder::{Kind, Rank, diagnose};
use serde_json::json;

use super::nccl;

#[test]
fn a_rank_still_in_what_its_peers_finished_has_a_bad_device() {
    assert_eq!(nccl(&["ar ar?", "ar? ar?", "ar ar?"]).verdict(), "hang DeviceFault 1 world#1");
    assert_eq!(nccl(&[">1 ar?", "<0? ar?"]).verdict(), "hang DeviceFault ?0-1 world#0");
    assert_eq!(nccl(&["ar ar?", "ar? ar?", "ar? ar?"]).verdict(), "hang DeviceFault ?0-2 world#1");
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
    let job = job.job();
    let diagnosis = diagnose(&job);
    assert!(diagnosis.culprits.is_empty() && diagnosis.findings[0].kind != Kind::DeviceFault);
    assert!(diagnosis.waits.iter().any(|wait| wait.absent == [Rank(2)]));
}

#[test]
fn a_host_has_no_device_to_blame_or_to_check() {
    let job = super::gloo(&["ar ar ar?", "ar ar?", "ar ar ar?"]);
    assert_eq!(job.verdict(), "hang NetworkHang ?0-2 world#2");
    assert!(!diagnose(&job.job()).findings[0].next_step.contains("device"));
}
