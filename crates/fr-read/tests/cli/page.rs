//! `--html`, as headless Chromium sees it.

use std::path::Path;
use std::process::Command;

use crate::{fr_read, make_hostile, stuck_job};

fn document(dumps: &Path) -> Option<String> {
    let chromium = test_rig::tool("chromium")?;
    let scratch = tempfile::tempdir().unwrap();
    let page = scratch.path().join("page.html");
    assert_eq!(fr_read(dumps, &[&"--html", &page]).code, 1);
    let mut command = Command::new(chromium);
    command.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--dump-dom"]);
    command.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    // Chromium refuses to start its sandbox as root.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&page.metadata().unwrap()) == 0 {
        command.arg("--no-sandbox");
    }
    let output = command
        .arg(format!("--user-data-dir={}", scratch.path().join("profile").display()))
        .arg(&page)
        .output()
        .unwrap();
    Some(String::from_utf8(output.stdout).unwrap())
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
