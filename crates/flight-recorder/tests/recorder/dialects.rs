//! Each backend's and version's quirks.

use flight_recorder::{Job, Rank};
use job_simulator::{Layout, Scenario, Simulation};
use serde_json::{Value, json};

use crate::sketch::{Sketch, sketch};

fn remove(value: &mut Value, key: &str) -> Value {
    value.as_object_mut().unwrap().remove(key).unwrap()
}

/// Three ranks' dumps as torch 2.3 writes them, less their first `wrapped` entries.
fn torch_2_3(ranks: [&str; 3], wrapped: usize) -> Sketch {
    let job = sketch("nccl", &[], &ranks).each_dump(|_, dump| {
        dump["version"] = json!("1.4");
        dump["pg_config"] = json!({"0": [0, 1, 2]});
        dump["entries"].as_array_mut().unwrap().drain(..wrapped);
    });
    job.each_entry(|_, entry| {
        entry["seq_id"] = entry["op_id"].clone();
        [
            "process_group",
            "collective_seq_id",
            "p2p_seq_id",
            "is_p2p",
            "input_dtypes",
            "output_dtypes",
        ]
        .iter()
        .for_each(|key| drop(remove(entry, key)));
    })
}

#[test]
fn torch_2_3_numbers_its_groups_and_has_no_types() {
    assert_eq!(torch_2_3(["ar ar?", "ar", "ar ar?"], 0).verdict(), "hang StuckRank 1 0#2");
}

#[test]
fn torch_2_3_counts_messages_so_its_collectives_are_aligned_anew() {
    let healthy = ["ar >1 ar/1 ar/2", "ar <0 >2 ar/1 ar/2", "ar <1 ar/1 ar/2"];
    assert_eq!(torch_2_3(healthy, 0).verdict(), "healthy");
    assert_eq!(torch_2_3(healthy, 1).verdict(), "healthy");
    let hung = ["ar >1 ar?", "ar <0 >2 ar?", "ar <1 ar?"];
    assert_eq!(torch_2_3(hung, 0).verdict(), "hang NetworkHang ?0-2 0#3");
    let wrapped = ["ar >1 ar/1 ar/2?", "ar <0 >2 ar/1", "ar <1 ar/1 ar/2?"];
    assert_eq!(torch_2_3(wrapped, 1).verdict(), "hang StuckRank 1 0#4");
}

#[test]
fn groups_with_one_name_are_told_apart_by_their_members() {
    let job = sketch(
        "nccl",
        &[("tp", &[0, 1]), ("tp", &[2, 3])],
        &["tp:ar/1", "tp:ar/1", "tp:ar/2 tp:ar", "tp:ar/2 tp:ar"],
    );
    assert_eq!(job.verdict(), "healthy");
}

/// Drops the finished entries, and gives each rank a `pg_status` for its second group.
fn only_pending(job: Sketch, status: &[(i64, i64)]) -> Sketch {
    job.each_dump(|rank, dump| {
        dump["entries"].as_array_mut().unwrap().retain(|entry| entry["retired"] == false);
        let (enqueued, completed) = status[rank];
        dump["pg_status"] = json!({"1": {"last_enqueued_collective": enqueued.to_string(), "last_completed_collective": completed}});
    })
}

#[test]
fn with_only_pending_entries_the_status_tells_stuck_from_finished() {
    let job = || sketch("nccl", &[("dp", &[0, 1, 2])], &["dp:ar dp:ar?", "dp:ar", "dp:ar"]);
    assert_eq!(only_pending(job(), &[(2, 1), (2, 2), (2, 2)]).verdict(), "hang DeviceFault 0 dp#2");
    assert_eq!(
        only_pending(job(), &[(2, 1), (9, 9), (9, 9)]).verdict(),
        "inconclusive TooLittleEvidence ?0,2"
    );
    let job = sketch("nccl", &[("dp", &[0, 1, 2])], &["dp:ar dp:ar?", "dp:ar", "dp:ar dp:ar?"]);
    assert_eq!(only_pending(job, &[(2, 1), (1, 1), (2, 1)]).verdict(), "hang StuckRank 1 dp#2");
}

#[test]
fn a_status_that_counts_messages_is_not_taken_for_collectives() {
    let job = sketch("nccl", &[("pp", &[0, 1, 2])], &["pp:>1 pp:ar?", "pp:<0", "pp:>1 pp:ar?"]);
    assert_eq!(only_pending(job, &[(1, 0), (900, 900), (1, 0)]).verdict(), "hang StuckRank 1 pp#1");
}

#[test]
fn a_batch_has_the_state_of_its_last_entry() {
    let batched = |ranks: &[&str]| {
        let job = sketch("nccl", &[], ranks).each_entry(|_, entry| {
            let is_end = entry["profiling_name"] == "nccl:coalesced";
            entry["collective_seq_id"] = json!(1);
            entry["is_p2p"] = json!(entry["is_p2p"] == true && !is_end);
        });
        job.verdict()
    };
    assert_eq!(batched(&["ar/1? ar/2? coalesced"; 2]), "healthy");
    assert_eq!(batched(&["ar >1? <1? coalesced", "ar <0? >0? coalesced"]), "healthy");
    assert_eq!(batched(&["ar >1? <1? coalesced?", "ar"]), "hang StuckRank 1 world#1");
    assert_eq!(
        batched(&["ar/1? ar/2? coalesced?", "ar/1? ar/2? coalesced?", "ar/1? ar/3? coalesced?"]),
        "mismatch SizeMismatch 2 world#1"
    );
}

#[test]
fn a_lone_message_whose_batch_has_ended_is_not_pending() {
    let verdict = |completed: u32| {
        let job = sketch("nccl", &[], &[">1? >1? >1?", "<0? <0? <0?"]).each_entry(|_, entry| {
            entry["record_id"] = json!(entry["record_id"].as_u64().unwrap() * 2)
        });
        let status =
            json!({"0": {"last_enqueued_collective": 3, "last_completed_collective": completed}});
        job.each_dump(|_, dump| dump["pg_status"] = status.clone()).verdict()
    };
    assert_eq!(verdict(3), "healthy");
    assert_eq!(verdict(0), "hang NetworkHang ?0-1 world#0");

    let without_status =
        sketch("nccl", &[], &[&">1? ".repeat(6), &"<0? ".repeat(6)]).each_entry(|_, entry| {
            entry["record_id"] = json!(entry["record_id"].as_u64().unwrap() * 2)
        });
    assert_eq!(without_status.verdict(), "healthy");
}

#[test]
fn in_gloo_2_13_a_failure_looks_like_a_success() {
    let old = |ranks: &[&str]| {
        let job = sketch("gloo", &[], ranks).each_entry(|_, entry| {
            (entry["state"], entry["time_discovered_completed_ns"]) =
                (json!("scheduled"), Value::Null);
        });
        job.verdict()
    };
    assert_eq!(old(&["ar ar"; 3]), "healthy");
    assert_eq!(old(&["ar ar", "ar", "ar ar"]), "hang StuckRank 1 world#2");
    assert_eq!(old(&["ar ar", "ar"]), "inconclusive StuckRank ?1 world#2");
    assert_eq!(old(&["ar ar", "-", "ar ar"]), "inconclusive DeadRank ?1 world#2");
    assert_eq!(old(&["ar ar", "-", "ar ar?"]), "hang DeadRank 1 world#2");
    assert_eq!(old(&["ar ar ar?", "ar", "ar ar ar?"]), "running StillRunning world#2");
}

/// serde-pickle writes no memo, so it is a second opinion that takes none of the reader's short cuts.
#[test]
fn every_encoding_gives_the_same_entries() {
    let layout = Layout {
        tensor: 2,
        data: 2,
        stages: 2,
        layers: 2,
        microbatches: 2,
        is_sharded: true,
        has_experts: true,
    };
    let simulation =
        Simulation::run(Scenario { is_json: true, has_timing: true, ..Scenario::new(layout, 20) });
    let (_, json) = simulation.dumps().next().unwrap();
    let dump: Value = serde_json::from_slice(&json).unwrap();
    let entries = |bytes: &[u8]| {
        let job = Job::from_bytes([(Rank(0), bytes)]).unwrap();
        let lines = job.entries(Rank(0)).map(|entry| {
            format!(
                "{entry} {:?}",
                (
                    entry.record_id(),
                    entry.p2p_seq(),
                    entry.state(),
                    entry.created(),
                    entry.started_after(),
                    entry.completed_after()
                )
            )
        });
        lines.collect::<Vec<_>>()
    };
    let expected = entries(&json);
    assert_eq!(expected.len(), dump["entries"].as_array().unwrap().len());
    assert_eq!(entries(&job_simulator::pickle(&dump)), expected);
    assert_eq!(entries(&serde_pickle::to_vec(&dump, Default::default()).unwrap()), expected);
}
