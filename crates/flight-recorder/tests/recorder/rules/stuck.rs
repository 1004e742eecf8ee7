use serde_json::json;

use super::{PAIRS, gloo};
use crate::sketch::sketch;

#[test]
fn waits_are_followed_across_groups_to_every_root() {
    assert_eq!(
        sketch("gloo", PAIRS, &["tp0:ar ar?", "tp0:ar ar?", "tp1:ar?", ""]).verdict(),
        "hang StuckRank 3 tp1#1"
    );
    assert_eq!(
        sketch("gloo", PAIRS, &["ar", "ar tp0:ar?", "ar tp1:ar?", "ar"]).verdict(),
        "hang StuckRank 0,3 tp0#1"
    );
}

#[test]
fn on_a_device_the_oldest_pending_entry_blocks() {
    let job = sketch(
        "nccl",
        PAIRS,
        &["tp0:ar ar? tp0:ar?", "tp0:ar ar? tp0:ar?", "tp1:ar? ar? tp1:ar?", ""],
    );
    assert_eq!(job.verdict(), "hang StuckRank 3 tp1#1");
}

#[test]
fn messages_pair_in_order_by_their_places_in_the_group() {
    let job = sketch(
        "nccl",
        &[("pp", &[1, 2, 3])],
        &["ar?", "pp:>1", "pp:<0 pp:>2 pp:<0?", "pp:<1 pp:<1?"],
    );
    assert_eq!(job.verdict(), "hang StuckRank 1 pp#0");
}

#[test]
fn a_delivered_gloo_send_does_not_hide_its_sender() {
    let job = gloo(&["ar >1?", "ar <0 <0?", "ar ar?"]);
    assert_eq!(job.verdict(), "hang StuckRank 0 world#2");
    let wrapped = job.each_entry(|_, entry| {
        entry["record_id"] = json!(entry["record_id"].as_u64().unwrap() + 50)
    });
    assert_eq!(wrapped.verdict(), "hang StuckRank 0 world#2");
    assert_eq!(gloo(&[">1?", "<0"]).verdict(), "healthy");
}

#[test]
fn most_ranks_being_idle_blames_none_of_them() {
    assert_eq!(gloo(&["ar ar?", "ar", "ar", "ar"]).verdict(), "hang StuckRank ?0-3 world#2");
    assert_eq!(
        gloo(&["ar ar ar barrier?", "ar ar ar", "ar ar ar"]).verdict(),
        "mismatch OperationMismatch 0 world#4"
    );
}
