use serde_json::json;

use crate::project::Project;

#[test]
fn pairs_for_a_precision() {
    let Some(project) = Project::with_clang() else { return };
    let plan = json!({
        "compiler": "clang", "build": "clang-19 -O2 {flags} app.c -o app", "binary": "app",
        "workloads": [{"command": "{binary} work=6000"}],
        "verify": {"command": ["{binary}", "log=calls"], "precision": 1e-9},
    });
    project.write("pgo.json5", plan.to_string());
    // The verdict depends on timings, and so does the exit code.
    let stderr = project.run("cycle pgo.json5").stderr;
    assert!(stderr.contains("after 120 runs, which is the cap"), "{stderr}");
    // Each side also runs once to compare the answers, and once to warm up.
    assert_eq!(project.text("calls").matches("log=calls").count(), 2 * (2 + 120));
}
