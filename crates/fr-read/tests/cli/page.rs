//! `--html`, as headless Chromium sees it.

use std::path::Path;

use crate::{fr_read, make_hostile, stuck_job};

fn document(dumps: &Path) -> Option<String> {
    let scratch = tempfile::tempdir().unwrap();
    let page = scratch.path().join("page.html");
    assert_eq!(fr_read(dumps, &[&"--html", &page]).code, 1);
    test_rig::rendered(&page)
}

#[test]
fn many_ranks_fold_into_a_few_rows_and_boxes() {
    let Some(page) = document(stuck_job(512, |bytes| bytes).path()) else { return };
    assert!(page.contains("<h1>HANG: the culprit is rank 5</h1>"), "{page}");
    assert!(
        page.contains(r#"<tr class="culprit"><th>rank 5</th>"#)
            && page.contains("<tr><th>ranks 0-4,6-7</th>")
    );
    assert!((3..=6).contains(&page.matches("<rect").count()) && page.contains("marker-end"));
    assert!(page.contains(r#"<li class="own">/srv/train/parallel.py:21 in communicate</li>"#));
    assert!(!page.contains("<script") && !page.contains("src=") && !page.contains("href="));
}

#[test]
fn a_dumps_text_stays_text() {
    let Some(page) = document(stuck_job(16, make_hostile).path()) else { return };
    assert!(
        page.contains("&lt;img src=x&gt;") && !page.contains("<img") && !page.contains("<b>"),
        "{page}"
    );
}

#[test]
fn in_a_mismatch_each_rank_is_shown_in_its_own_call() {
    let folder = tempfile::tempdir().unwrap();
    for (rank, operation) in ["all_reduce", "all_reduce", "all_gather"].into_iter().enumerate() {
        let dump = serde_json::json!({"version": "2.10", "entries": [{
            "record_id": 0, "process_group": ["0", "default_pg"], "collective_seq_id": 1,
            "profiling_name": format!("nccl:{operation}"), "state": "scheduled",
        }]});
        std::fs::write(folder.path().join(format!("rank_{rank}")), dump.to_string()).unwrap();
    }
    let Some(page) = document(folder.path()) else { return };
    assert!(page.contains("waits in all_gather") && page.contains(">in all_gather<"), "{page}");
}
