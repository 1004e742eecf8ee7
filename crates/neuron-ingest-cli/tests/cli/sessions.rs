//! Programs as a system trace has them.

use mock_explorer::{Model, SystemTrace};

use crate::tree::{Tree, WORKER};

/// Two programs, of which one has its NEFF. Its first execution is slow, and so is its second core.
fn session(tree: &Tree) -> SystemTrace {
    let [a, b] = [Model::new("a", 1), Model::new("b", 2)];
    tree.files(WORKER, &a, "neff_71_vnc_0.neff profile_nc_0_session_0.ntff");
    SystemTrace::default()
        .running(&a, 71, 0, &[900_000, 1000, 2000, 3000])
        .running(&a, 71, 1, &[900_000, 3000, 4000, 8000])
        .running(&b, 72, 0, &[7000])
}

#[test]
fn a_session_is_summed_up_by_its_warm_executions() {
    let tree = Tree::new();
    let report = tree.job(WORKER, &session(&tree)).read("summary in");
    assert_eq!(report["problems"].as_array().unwrap().len(), 0, "{report}");
    let [a, b] = [0, 1].map(|index| &report["programs"][index]);
    assert!(a["name"] == "a" && a["seconds"] == 4e-6 && a["skew"] == 1.0, "{a}");
    assert!(a["executions"]["count"] == 4 && a["sources"]["seconds"] == "system_trace");
    assert!(b["name"] == "b" && b["seconds"] == 7e-6 && b["cold"] == true, "{b}");
}

#[test]
fn dropped_records_are_reported_and_a_truncated_system_trace_fails() {
    let tree = Tree::new();
    let mut trace = session(&tree);
    trace.records.drain(6..12);
    for command in ["summary in --no-explorer", "list in"] {
        let finished = tree.job(WORKER, &trace).run(command).worked();
        let printed = finished.stdout + &finished.stderr;
        assert_eq!(printed.matches("the runtime dropped 6 of its records").count(), 1, "{printed}");
    }
    let (name, whole) = &trace.files()[0];
    for cut in [1, trace.records.last().unwrap().len()] {
        tree.put(&format!("{WORKER}/{name}"), &whole[..whole.len() - cut]);
        tree.run("summary in --no-explorer").failed_with("ntrace.pb: it is truncated");
    }
}
