//! The ways in which training loses counts.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use test_rig::{assert_ends, wait_for_pid};

use crate::project::Project;

const FOLDER: &str = r#"$(dirname "$LLVM_PROFILE_FILE")"#;

#[test]
fn each_loss_fails_the_run_and_keeps_the_old_profile_and_the_raw_files() {
    let Some(node) = Project::node(&[]) else { return };
    node.write("empty", format!(": > \"{FOLDER}/x.profraw\""));
    node.write(
        "cut",
        format!(
            "out/Release/node work=1; for f in \"{FOLDER}\"/*; do truncate -s 300 \"$f\"; done"
        ),
    );
    node.write("blocked", "LLVM_PROFILE_FILE=app.c/x.profraw out/Release/node");
    let cases = [
        ("exit=3", "exited with code 3", true),
        ("abort", "SIGABRT", false),
        ("_exit", "No .profraw files found in", false),
        ("hang", "timed out after 1s", false),
        ("sh=empty", "x.profraw is empty", true),
        ("sh=cut", "is cut short", true),
        ("sh=blocked", "could not write a profile: LLVM Profile Error", true),
    ];
    for (step, cause, has_counts) in cases {
        node.shell("rm -rf pgo-profiles.*; echo old > node.profdata");
        node.set_steps(&["work=600", step]);
        let limit = if step == "hang" { "--timeout 1" } else { "" };
        node.run(limit).failed_with(cause).failed_with("PGO failed. Collected profiles are in: ");
        assert_eq!(
            (node.text("node.profdata").as_str(), node.kept().len()),
            ("old\n", 1),
            "{step}"
        );
        assert_eq!(
            node.run(&format!("merge --lenient -o rescued {}", node.kept()[0])).code,
            Some((!has_counts).into()),
            "{step}"
        );

        let lenient = node.run(&format!("--lenient {limit}"));
        assert_eq!(
            (lenient.code == Some(0), lenient.stderr.contains("warning: --lenient")),
            (has_counts, has_counts),
            "{step}: {}",
            lenient.stderr
        );
    }
}

#[test]
fn running_out_of_value_counters_is_reported_with_its_cure() {
    let Some(node) = Project::node(&[
        "say=LLVM Profile Warning: Unable to track new values: Running out of static counters",
    ]) else {
        return;
    };
    assert!(node.run("").worked().stderr.contains("-vp-counters-per-site"));
}

#[test]
fn a_child_or_a_daemon_that_outlives_node_is_waited_for_but_not_for_ever() {
    let Some(node) = Project::node(&[]) else { return };
    for kind in ["child", "daemon"] {
        node.set_steps(&[&format!("{kind}=400"), "spin=5000"]);
        assert!(node.run("").worked().stdout.contains("Merging 2 profiles"));
        assert!(node.share("node.profdata", "spin") > 0.9);

        node.set_steps(&[&format!("{kind}=0"), &format!("pid={kind}"), "hang"]);
        node.run("--wait 1.5").failed_with("still running 1.5s later");
        assert_ends(&node.path.join(kind));
    }
}

#[test]
fn a_signal_ends_the_workload_and_keeps_the_raw_files() {
    for signal in [Signal::TERM, Signal::INT] {
        let Some(node) = Project::node(&["sh=first", "pid=node", "hang"]) else { return };
        node.write("first", "out/Release/node work=1");
        let mut tool =
            node.command("--lenient").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_for_pid(&node.path.join("node"));
        kill_process(Pid::from_child(&tool), signal).unwrap();
        assert_eq!(
            (tool.wait().unwrap().code(), node.text("node.profdata")),
            (Some(1), String::new())
        );
        assert_ends(&node.path.join("node"));
        node.run(&format!("merge -o rescued {}", node.kept()[0])).worked();
    }
}
