//! The page says how much it leaves out.

use serde_json::{Value, json};

use crate::fr_read;

/// The page of a job in which each rank has these pending entries, or else an unreadable file.
fn page(ranks: u32, entries: impl Fn(u32) -> Option<Vec<(Vec<u32>, String)>>) -> String {
    let folder = tempfile::tempdir().unwrap();
    for rank in 0..ranks {
        let dump = entries(rank).map_or("{".to_owned(), |entries| {
            let name = |members: &[u32]| format!("{members:?}");
            let groups = entries.iter().map(|(members, _)| (name(members), json!({"ranks": members})));
            let entries = entries.iter().map(|(members, operation)| {
                json!({"process_group": [name(members), ""], "collective_seq_id": 1, "profiling_name": operation, "state": "started"})
            });
            json!({"version": "2.10", "pg_config": Value::from_iter(groups), "pg_status": {"0": {"last_enqueued_collective": -1, "last_completed_collective": -1}}, "entries": Value::from_iter(entries)}).to_string()
        });
        std::fs::write(folder.path().join(format!("rank_{rank}")), dump).unwrap();
    }
    let page = folder.path().join("page.html");
    fr_read(folder.path(), &[&"--html", &page]);
    std::fs::read_to_string(page).unwrap()
}

fn waits_in(members: impl IntoIterator<Item = u32>) -> Option<Vec<(Vec<u32>, String)>> {
    Some(vec![(members.into_iter().collect(), "nccl:all_reduce".to_owned())])
}

#[test]
fn unreadable_files() {
    let with = |count: u32| page(1 + count, |rank| waits_in(0..=count).filter(|_| rank == 0));
    assert!(!with(20).contains("and 1 more") && with(21).contains("and 1 more"));
}

#[test]
fn findings() {
    // Each pair hangs in a group of its own.
    let with = |count: u32| page(2 * count, |rank| waits_in([rank & !1, rank | 1]));
    assert!(!with(20).contains("more findings") && with(21).contains("1 more findings"));
}

#[test]
fn rows_of_ranks() {
    // Each rank answers the same collective with another operation.
    let with = |count: u32| {
        let entry = |rank| vec![((0..count).collect(), format!("nccl:call{rank}"))];
        page(count, |rank| Some(entry(rank)))
    };
    assert!(!with(24).contains("more ranks are not") && with(25).contains("1 more ranks are not"));
}

#[test]
fn boxes_in_a_column() {
    // Each rank waits for rank 0, in another operation.
    let with = |count: u32| {
        let entry = |rank| (vec![0, rank], format!("nccl:call{rank}"));
        page(1 + count, |rank| Some(Vec::from_iter((rank > 0).then(|| entry(rank)))))
    };
    assert!(!with(10).contains("further down") && with(11).contains("1 ranks further down"));
}

#[test]
fn columns_of_boxes() {
    // Each rank waits for the one before, and rank 0 for nobody.
    let with = |count: u32| {
        page(count, |rank| {
            rank.checked_sub(1).map_or(Some(Vec::new()), |before| waits_in([before, rank]))
        })
    };
    assert!(!with(12).contains("further down") && with(13).contains("1 ranks further down"));
}
