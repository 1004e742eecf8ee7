use std::fs;
use std::ops::ControlFlow;

use flight_recorder::{Job, LoadOptions, Rank, diagnose};
use serde_json::json;

use super::{PAIRS, gloo};
use crate::sketch::{Sketch, sketch, summary};

#[test]
fn waits_are_followed_across_groups_to_every_root() {
    assert_eq!(
        sketch("gloo", PAIRS, &["tp0:ar ar?", "tp0:ar ar?", "tp1:ar?", ""]).verdict(),
        "hang StuckRank 3 tp1#1"
    );
    assert_eq!(
        sketch("gloo", PAIRS, &["ar", "ar tp0:ar?", "ar tp1:ar?", "ar"]).verdict(),
        "hang StuckRank ?0-3 tp0#1"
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
    let job = job.job();
    let diagnosis = diagnose(&job);
    let awaited =
        |rank| &diagnosis.waits.iter().find(|wait| wait.waiters == [Rank(rank)]).unwrap().absent;
    assert_eq!([awaited(2), awaited(3)], [&[Rank(1)], &[Rank(2)]]);
    assert_eq!(diagnosis.findings[0].ranks, [Rank(1)]);
}

#[test]
fn a_delivered_gloo_send_does_not_hide_its_sender() {
    let job = gloo(&["ar >1?", "ar <0 <0?", "ar ar?"]);
    assert_eq!(job.verdict(), "hang StuckRank 0 world#2");
    let wrapped = job.each_entry(|_, entry| {
        entry["record_id"] = json!(entry["record_id"].as_u64().unwrap() + 50)
    });
    // Without a count, the send may be the one that rank 1 waits for.
    assert_eq!(wrapped.verdict(), "hang NetworkHang ?0-1 world#1");
    assert_eq!(gloo(&[">1?", "<0"]).verdict(), "healthy");
}

#[test]
fn most_ranks_being_idle_blames_none_of_them() {
    assert_eq!(gloo(&["ar ar?", "ar", "ar", "ar"]).verdict(), "hang StuckRank ?0-3 world#2");
    assert_eq!(
        gloo(&["ar ar ar ar barrier?", "ar ar ar ar", "ar ar ar ar"]).verdict(),
        "hang ExtraCollective ?0-2 world#5"
    );
}

/// Rank 2 waits for rank 1, and rank 3 for rank 0, in groups of their own.
fn two_idle_ranks(backend: &str) -> Sketch {
    let groups: &[(&str, &[usize])] = &[("a", &[1, 2, 4]), ("b", &[0, 3, 5])];
    let rank = |group: &str, last: &str| format!("{group}:ar ar ").repeat(5) + last;
    let (a, b) = (rank("a", "a:ar?"), rank("b", "b:ar?"));
    sketch(backend, groups, &[&rank("b", ""), &rank("a", ""), &a, &b, &a, &b])
}

#[test]
fn of_two_idle_ranks_one_may_be_in_an_unrecorded_receive() {
    assert_eq!(two_idle_ranks("gloo").verdict(), "hang StuckRank 0-1 b#6");
    let with_messages = two_idle_ranks("gloo")
        .each_dump(|_, dump| dump["pg_config"][""] = json!({"ranks": "[]"}))
        .each_entry(|_, entry| entry["op_id"] = json!(2 * entry["op_id"].as_u64().unwrap()));
    assert_eq!(with_messages.verdict(), "hang StuckRank ?0-1 b#6");
}

#[test]
fn a_rank_whose_traceback_is_inside_recv_is_not_idle() {
    let folder = tempfile::tempdir().unwrap();
    let mut job = two_idle_ranks("gloo");
    for rank in 0..6 {
        fs::write(folder.path().join(format!("trace_{rank}.json")), job.dump(rank).to_string())
            .unwrap();
    }
    let own_code = "  File \"train.py\", line 9 in main\n";
    let in_recv = format!(
        "  File \"/site-packages/torch/distributed/distributed_c10d.py\", line 2 in recv\n{own_code}"
    );
    fs::write(folder.path().join("trace_0_py_traceback"), in_recv).unwrap();
    fs::write(folder.path().join("trace_1_py_traceback"), own_code).unwrap();
    let job =
        Job::load(folder.path(), &LoadOptions::default(), |_| ControlFlow::Continue(())).unwrap();
    assert_eq!(summary(&job), "hang StuckRank 1 a#6");
}

#[test]
fn the_likeliest_candidate_is_first() {
    let job = gloo(&["ar", "ar", "ar", "ar ar?"]).job();
    assert_eq!(diagnose(&job).candidates.last(), Some(&Rank(3)));
    let job = gloo(&["ar ar ar ar", "ar ar ar ar", "ar ar ar ar", "ar ar ar ar barrier?"]).job();
    assert_eq!(diagnose(&job).candidates.first(), Some(&Rank(3)));
}

#[test]
fn many_receives_from_any_source_lead_to_the_idle_rank() {
    let mut ranks = vec!["ar recvAnySource?"; 300];
    ranks[7] = "ar";
    let job = crate::sketch::sketch("gloo", &[], &ranks).job();
    let diagnosis = flight_recorder::diagnose(&job);
    let named = diagnosis.culprits.iter().chain(&diagnosis.candidates);
    assert_eq!(Vec::from_iter(named.map(|rank| rank.0)), [7]);
}
