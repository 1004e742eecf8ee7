//! Timelines and pages.

use std::fs;

use mock_explorer::{Model, SystemTrace};
use serde_json::json;
use test_rig::queried;

use crate::tree::{Tree, WORKER, kernel};

#[test]
fn perfetto_has_every_instruction_of_both_sides_though_they_overlap() {
    let tree = Tree::new();
    tree.captured("old/a", &Model::new("a", 1), 8, &kernel(10));
    tree.captured("new/a", &Model::new("a", 2), 8, &kernel(20));
    tree.read("diff old new --trace t.json");
    let slices = "select thread_name, name, ts, dur from thread_slice
                  where process_name like 'candidate%' order by 1, 3";
    let slices = format!("include perfetto module slices.with_context; {slices}");
    let Some(answers) = queried(&tree.path("t.json"), [&slices, "select count(*) from slice"])
    else {
        return;
    };
    let expected = json!([
        ["sg00 dma 0", "DMA", 0, 5000],
        ["sg00 dma 1", "DMA", 3000, 3000],
        ["sg00 sync", "EVENT_SEMAPHORE", 0, 20_000],
        ["sg00 tensor", "LDWEIGHTS", 1000, 1500],
        ["sg00 tensor", "MATMUL", 2000, 2000],
        ["sg00 vector", "COPY", 7000, 1000],
    ]);
    assert_eq!(answers, [expected, json!([[12]])]);
}

#[test]
fn perfetto_has_each_execution_of_a_system_trace() {
    let tree = Tree::new();
    tree.job(WORKER, &SystemTrace::default().running(&Model::new("a", 1), 7, 0, &[5000, 2000]));
    tree.read("summary in --trace t.json");
    let query = "select ts, dur from slice where name = 'nc_exec_running' order by 1, 2";
    let Some([slices]) = queried(&tree.path("t.json"), [query]) else { return };
    assert_eq!(slices, json!([[0, 4990], [0, 5000], [6000, 1990], [6000, 2000]]));
}

#[test]
fn a_page_has_both_sides_activity_keeps_names_as_text_and_replaces_no_input() {
    let tree = Tree::new();
    tree.captured("<kbd>/a", &Model::new("a", 1), 8, &kernel(10));
    tree.captured("new/a", &Model::new("a", 2), 8, &kernel(20));
    for (command, charts) in [("summary <kbd>", 1), ("diff <kbd> new", 2)] {
        tree.read(&format!("{command} --html p.html"));
        let page = fs::read_to_string(tree.path("p.html")).unwrap();
        assert_eq!(page.matches("<figure").count(), charts);
        assert!(page.contains("&#60;kbd&#62;"), "{page}");
        assert!(page.contains("tensor") && !page.contains("<kbd>"));
    }
    for flag in ["--html", "--trace"] {
        tree.run(&format!("summary new {flag} new/a.neff")).failed_with("one of the run's files");
    }
}
