use serde_json::json;

use super::gloo;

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
