//! `run-perf bisect`, on real git. The search's own tests have the noise.

use serde_json::{Value, json};

use crate::project::{HOW, Project};

#[test]
fn the_culprit_is_named_with_its_step_in_every_report() {
    let Some(project) = Project::new() else { return };
    let hashes = project.commit("100 100 100 broken broken 100 100 120 120 120");
    let line = format!("bisect {} main {HOW}", hashes[0]);
    let report = project.run(&format!("{line} --html page.html")).worked().report();
    assert_eq!(
        (&report["culprit"], &report["candidates"]),
        (&json!(hashes[7]), &json!([hashes[7]]))
    );
    assert!((report["step"]["ratio"].as_f64().unwrap() - 1.2).abs() < 1e-9);
    assert_eq!(report["skipped"][0]["commit"], hashes[4]);
    let heading = format!("The culprit is {} (Cost 120", &hashes[7][..10]);
    assert!(project.desk.text("repo/page.html").contains(&format!("<h1>{heading}")));
    assert!(
        project
            .run(&line.replace("json", "markdown"))
            .stdout
            .starts_with(&format!("### {heading}"))
    );
    assert_eq!(project.run(&format!("{line} --fail-on-regression 10")).code, Some(3));
    let allowed = project.run(&format!("{line} --fail-on-regression 30")).worked().report();
    assert_eq!((&allowed["finding"], &allowed["culprit"]), (&json!("same"), &Value::Null));
}

#[test]
fn with_no_culprit_it_exits_4() {
    let Some(project) = Project::new() else { return };
    let hashes = project.commit("100 100 broken broken 130 130");
    let range = project.run(&format!("bisect {} main {HOW}", hashes[0]));
    assert_eq!((range.code, &range.report()["culprit"]), (Some(4), &Value::Null));
    assert_eq!(range.report()["candidates"], json!(hashes[2..5]));
    let same = project.run(&format!("bisect main~1 main {HOW}"));
    assert_eq!((same.code, &same.report()["candidates"]), (Some(4), &json!([])));
    assert!(
        project.run(&format!("bisect main main~1 {HOW}")).stderr.contains("give the older first")
    );
}

#[test]
fn a_commit_on_a_merged_branch_is_found() {
    let Some(project) = Project::new() else { return };
    let start = project.commit("100 100");
    project.git("git checkout -qb side");
    let side = project.commit("100 50 50");
    project.git("git checkout -q main");
    project.commit("100 100");
    let merge = project.git("git merge -q --no-edit side > /dev/null; git rev-parse HEAD");
    project.commit("50");
    let report = project.run(&format!("bisect {} main {HOW}", start[0])).worked().report();
    assert_eq!((&report["culprit"], &report["step"]["merges"]), (&json!(side[1]), &json!([merge])));
}

#[test]
fn the_largest_regression_is_followed_unless_a_trace_is_named() {
    let Some(project) = Project::new() else { return };
    project.desk.write(
        "repo/bench",
        "#!/bin/sh\necho BenchmarkA 1 ${1%,*} ns/op; echo BenchmarkB 1 ${1#*,} ns/op",
    );
    let hashes = project.commit("100,100 100,100 110,100 110,150 110,150");
    let culprit = |flags: &str| {
        project.run(&format!("bisect {} main {HOW} {flags}", hashes[0])).report()["culprit"].take()
    };
    assert_eq!([culprit(""), culprit("--trace BenchmarkA")], [json!(hashes[3]), json!(hashes[2])]);
    assert!(
        project
            .run(&format!("bisect main~3 main {HOW} --trace C"))
            .stderr
            .contains("fits none of BenchmarkA, BenchmarkB")
    );
}

#[test]
fn a_killed_search_goes_on_where_it_was() {
    let Some(project) = Project::new() else { return };
    // The 60th run waits to be killed.
    let counts = "echo >> \"$DESK/runs\"; test $(wc -l < \"$DESK/runs\") = 60 && echo $$ > \"$DESK/pid\" && sleep 60\n";
    project.desk.write("repo/bench", crate::desk::BENCH.replace("echo", &format!("{counts}echo")));
    let hashes = project.commit(&["100 ".repeat(11), "120 ".repeat(21)].concat());
    let line = format!("bisect {} main {HOW} --quiet", hashes[0]);
    let mut first = project.command(&line).spawn().unwrap();
    test_rig::wait_for_pid(&project.desk.path.join("pid"));
    first.kill().unwrap();
    first.wait().unwrap();
    test_rig::assert_ends(&project.desk.path.join("pid"));

    assert_eq!(project.run(&line).worked().report()["culprit"], hashes[11]);
    let runs = || project.desk.text("runs").lines().count();
    let (resumed, builds) = (runs(), project.builds());
    project.run(&line).worked();
    let afresh = runs() - resumed;
    assert!(
        afresh > 100 && resumed < afresh + 16 && project.builds() == builds,
        "{resumed} and {afresh}"
    );
}
