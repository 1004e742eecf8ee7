//! Writers whose entries do not mean what they say.

use std::time::Duration;

use flight_recorder::{Rank, State, diagnose};
use serde_json::{Value, json};

use crate::sketch::sketch;

fn abort(_: usize, entry: &mut Value) {
    if entry["retired"] == false {
        entry["state"] = json!("completed");
        entry["time_discovered_completed_ns"] =
            json!(entry["time_created_ns"].as_u64().unwrap() + 61_000_000_000);
    }
}

#[test]
fn what_an_abort_completed_has_not_finished() {
    let stuck = sketch("nccl", &[], &["ar ar?", "ar", "ar ar?"]).each_entry(abort);
    let everyone = sketch("nccl", &[], &["ar ar?"; 3]).each_entry(abort);
    // PyTorch 2.4 gives no time-out.
    assert_eq!(stuck.verdict(), "hang StuckRank 1 world#2");
    assert_eq!(everyone.verdict(), "hang NetworkHang ?0-2 world#2");
    assert_eq!(everyone.with_timeout(60).verdict(), "hang NetworkHang ?0-2 world#2");

    let job = stuck.with_timeout(60).job();
    let stood = diagnose(&job).stop.unwrap().for_at_least.unwrap();
    assert!(stood.abs_diff(Duration::from_secs(61)) < Duration::from_millis(1));
    assert_eq!(job.entries(Rank(0)).next_back().unwrap().state(), State::TimedOut);
}

#[test]
fn xccl_shows_only_what_was_issued() {
    let verdict = |ranks: &[&str]| {
        let job = sketch("xccl", &[], ranks).each_entry(|_, entry| {
            entry["state"] = json!("scheduled");
            entry["time_discovered_completed_ns"] = Value::Null;
        });
        job.verdict()
    };
    assert_eq!(verdict(&["ar ar"; 3]), "healthy");
    assert_eq!(
        verdict(&["ar ar ar ar", "ar", "ar ar ar ar"]),
        "inconclusive StuckRank ?0-2 world#2"
    );
}

#[test]
fn one_counter_for_all_groups_is_taken_apart() {
    let job = sketch(
        "ncclx",
        &[("pair", &[0, 1])],
        &["pair:ar ar pair:ar ar?", "pair:ar ar pair:ar", "ar ar?"],
    );
    let job = job.each_entry(|_, entry| entry["collective_seq_id"] = entry["record_id"].clone());
    assert_eq!(job.verdict(), "hang StuckRank 1 world#3");
}

#[test]
fn messages_in_a_cuda_graph_are_not_pending() {
    assert_eq!(sketch("nccl", &[], &[">1? ar ar", "<0? ar ar"]).verdict(), "healthy");
    let stuck = sketch("nccl", &[], &[">1? ar ar ar ar ar?", "<0? ar ar ar ar"]);
    assert_eq!(stuck.verdict(), "hang StuckRank 1 world#5");
}

#[test]
fn a_closing_entry_with_no_members_is_the_collective() {
    assert_eq!(
        sketch("nccl", &[], &["ar coalesced?", "ar", "ar coalesced?"]).verdict(),
        "hang StuckRank 1 world#2"
    );
}

#[test]
fn counters_alone_can_name_a_rank() {
    let verdict = |counters: [(u32, u32); 3]| {
        let job = sketch("nccl", &[], &[""; 3]).each_dump(|rank, dump| {
            let (enqueued, completed) = counters[rank];
            dump["pg_config"] = json!({"0": {"ranks": "[0, 1, 2]"}});
            dump["pg_status"] = json!({"0": {"last_enqueued_collective": enqueued, "last_completed_collective": completed}});
        });
        job.verdict()
    };
    assert_eq!(verdict([(19, 18), (18, 18), (19, 18)]), "hang StuckRank 1 0#19");
    assert_eq!(verdict([(18, 18); 3]), "healthy");
    assert_eq!(verdict([(19, 19), (18, 18), (19, 19)]), "inconclusive StuckRank ?1-2 0#19");
}

#[test]
fn what_nccl_retired_without_completing_has_timed_out() {
    let verdict = |ranks: &[&str]| {
        sketch("nccl", &[], ranks).each_entry(|_, entry| entry["retired"] = json!(true)).verdict()
    };
    assert_eq!(verdict(&["ar ar?"; 3]), "hang NetworkHang ?0-2 world#2");
    assert_eq!(verdict(&["ar ar?", "ar", "ar ar?"]), "hang StuckRank 1 world#2");
    assert_eq!(verdict(&["ar ar", "ar ar?", "ar ar"]), "hang DeviceFault ?0-2 world#2");
}
