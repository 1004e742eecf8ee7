use flight_recorder::diagnose;
use serde_json::{Value, json};

use super::gloo;
use crate::sketch::{Sketch, sketch};

/// Ten steps of 200 ms, in which rank 1 issues the first of two collectives `late(step)` ms late.
/// Rank 2's clock is five seconds ahead.
fn timed(late: fn(u64) -> u64, has_completions: bool) -> String {
    timed_steps("ar@1 ar@2 ", late, has_completions)
}

fn timed_steps(step: &str, late: fn(u64) -> u64, has_completions: bool) -> String {
    let job = gloo(&[&*step.repeat(10); 4]).each_entry(|rank, entry| {
        let id = entry["record_id"].as_u64().unwrap();
        let start = 1000 + id / 2 * 200 + if rank == 2 { 5000 } else { 0 };
        let (created, completed) = match id % 2 {
            0 => (start + if rank == 1 { late(id / 2) } else { 0 }, start + late(id / 2) + 1),
            _ => (start + late(id / 2) + 2, start + 198),
        };
        entry["time_created_ns"] = json!(created * 1_000_000);
        entry["time_discovered_completed_ns"] =
            json!(has_completions.then_some(completed * 1_000_000));
    });
    job.verdict()
}

#[test]
fn only_a_delay_that_repeats_and_matters_is_a_straggler() {
    for has_completions in [true, false] {
        assert_eq!(timed(|_| 150, has_completions), "straggler Straggler 1 world#19");
        assert_eq!(timed(|_| 0, has_completions), "healthy");
        assert_eq!(timed(|_| 10, has_completions), "healthy");
        assert_eq!(timed(|step| if step < 2 { 190 } else { 0 }, has_completions), "healthy");
    }
}

#[test]
fn calls_that_look_alike_are_told_apart_by_their_turn() {
    assert_eq!(timed_steps("ar ar ", |_| 150, true), "straggler Straggler 1 world#19");
    assert_eq!(timed_steps("ar ar ", |_| 0, true), "healthy");
}

/// Twenty steps of a mesh, in which rank 3 takes `late(step)` ms longer before its pair's collective.
/// `write` gets each entry with the milliseconds at which its rank came and at which all had come.
fn mesh(late: fn(u64) -> u64, write: fn(&mut Value, u64, u64)) -> Sketch {
    let groups: &[(&str, &[usize])] =
        &[("tp0", &[0, 1]), ("tp1", &[2, 3]), ("dp0", &[0, 2]), ("dp1", &[1, 3])];
    let steps = |rank: usize| format!("tp{}:ar@1 dp{}:ar@2 ar@3 ", rank / 2, rank % 2).repeat(20);
    sketch("nccl", groups, &[&steps(0), &steps(1), &steps(2), &steps(3)]).each_entry(
        |rank, entry| {
            let id = entry["record_id"].as_u64().unwrap();
            let start = 1000 + (0..id / 3).map(|step| 100 + late(step)).sum::<u64>();
            let delay = |is_delayed: bool| if is_delayed { late(id / 3) } else { 0 };
            let (came, all_came) = match id % 3 {
                0 => (start + delay(rank == 3), start + delay(rank >= 2)),
                1 => (start + 20 + delay(rank >= 2), start + 20 + delay(true)),
                _ => (start + 22 + delay(true), start + 22 + delay(true)),
            };
            write(entry, came, all_came);
        },
    )
}

fn by_host_times(entry: &mut Value, came: u64, all_came: u64) {
    entry["time_created_ns"] = json!(came * 1_000_000);
    entry["time_discovered_completed_ns"] = json!((all_came / 100 + 1) * 100_000_000);
}

fn by_durations(entry: &mut Value, came: u64, all_came: u64) {
    by_host_times(entry, all_came, all_came);
    entry["duration_ms"] = json!((all_came - came) as f64 + 0.5);
}

#[test]
fn in_a_mesh_the_rank_that_hands_on_a_delay_is_no_straggler() {
    for write in [by_host_times, by_durations] {
        assert_eq!(mesh(|_| 70, write).verdict(), "straggler Straggler 3 tp1#20");
        assert_eq!(
            mesh(|step| if step % 4 == 3 { 300 } else { 0 }, write).verdict(),
            "straggler Straggler 3 tp1#20"
        );
        assert_eq!(mesh(|step| if step == 7 { 9000 } else { 0 }, write).verdict(), "healthy");
    }
}

#[test]
fn the_cost_is_the_share_of_time_that_peers_lose() {
    let job = mesh(|_| 100, by_durations).job();
    let evidence = &diagnose(&job).findings[0].evidence;
    assert!(evidence.contains("100 ms later") && evidence.contains("about 50%"), "{evidence}");
}
