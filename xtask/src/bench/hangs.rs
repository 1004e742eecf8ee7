//! Dumps of hangs in which many ranks or entries each ask something of all the others.
//!
//! Each function writes them into `in`, and returns fr-read's arguments.

use std::path::Path;

use anyhow::Result;
use mock_explorer::put;
use serde_json::{Value, json};

fn entry(id: u32, group: u32, name: &str, state: &str) -> Value {
    json!({
        "record_id": id, "process_group": [group.to_string(), "pp"], "profiling_name": name, "state": state,
        "collective_seq_id": 1, "p2p_seq_id": if name.contains(' ') { id + 1 } else { 0 },
    })
}

/// `dump` gives a rank's groups, each with its members, and its entries.
fn save(
    folder: &Path,
    ranks: impl Iterator<Item = u32>,
    dump: impl Fn(u32) -> (Vec<(u32, Vec<u32>)>, Vec<Value>),
) -> Result<String> {
    for rank in ranks {
        let (groups, entries) = dump(rank);
        let config =
            |(name, ranks): (u32, _)| (name.to_string(), json!({"desc": "pp", "ranks": ranks}));
        let groups = Value::from_iter(groups.into_iter().map(config));
        let dump = json!({"version": "2.10", "pg_config": groups, "entries": entries});
        put(&folder.join(format!("in/rank_{rank}.json")), dump.to_string());
    }
    Ok("in".to_owned())
}

pub(super) fn queued_sends(folder: &Path, count: u32) -> Result<String> {
    save(folder, 0..2, |rank| {
        let sends = (0..count * (1 - rank)).map(|id| entry(id, 1, "nccl:send 0->1", "scheduled"));
        (vec![(1, vec![0, 1])], sends.collect())
    })
}

/// Gloo retires a collective that has failed.
pub(super) fn dead_rank(folder: &Path, count: u32) -> Result<String> {
    save(folder, 1..count, |_| {
        let mut failed = entry(0, 0, "gloo:all_reduce", "scheduled");
        (failed["retired"], failed["process_group"][1]) = (true.into(), "default_pg".into());
        (Vec::new(), vec![failed])
    })
}

/// Each rank waits in the group that it has with the next.
pub(super) fn ring(folder: &Path, count: u32) -> Result<String> {
    save(folder, 0..count, |rank| {
        let groups = [rank, (rank + count - 1) % count]
            .map(|first| (first + 1, vec![first, (first + 1) % count]));
        (groups.to_vec(), vec![entry(0, rank + 1, "nccl:all_reduce", "started")])
    })
}

/// Both stages of each wait to receive, and their buffers have wrapped.
pub(super) fn pipelines(folder: &Path, count: u32) -> Result<String> {
    save(folder, 0..2 * count, |rank| {
        let (group, name) = (rank / 2, format!("nccl:recv {}<-{}", rank % 2, 1 - rank % 2));
        (
            vec![(group + 1, vec![2 * group, 2 * group + 1])],
            vec![entry(5000, group + 1, &name, "started")],
        )
    })
}

/// Every rank but the first waits to receive from any other.
pub(super) fn any_source(folder: &Path, count: u32) -> Result<String> {
    save(folder, 0..count, |rank| {
        let mut receive = entry(0, 0, "gloo:recvAnySource", "scheduled");
        receive["process_group"][1] = "default_pg".into();
        (Vec::new(), if rank == 0 { Vec::new() } else { vec![receive] })
    })
}
