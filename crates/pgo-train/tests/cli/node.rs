//! The drop-in: its call, its lines, and what it refuses before training.

use crate::project::{Finished, Project};

#[test]
fn the_call_the_lines_and_the_output_are_those_of_nodes_script() {
    let Some(node) = Project::node(&["log=call", "say=from node", "cd=tools", "work=600"]) else {
        return;
    };
    node.write("node.profdata", "old");
    // With no PATH, no LLVM tool can have helped.
    let finished = Finished::of(
        node.command("--dur=2").current_dir(node.path.join("tools/pgo")).env("PATH", ""),
    )
    .worked();

    let root = node.path.display();
    let folder =
        finished.stdout.lines().nth(1).unwrap().strip_prefix("Profile directory: ").unwrap();
    assert!(folder.starts_with(&format!("{root}/pgo-profiles.")) && node.kept().is_empty());
    let lines = format!(
        "Training {root}/out/Release/node for 2s per workload\nProfile directory: {folder}\nMerging 1 profiles with pgo-train\n\
         Profile data: {root}/node.profdata\nNext step: ./configure --ninja --enable-pgo-use && make\n"
    );
    assert_eq!(
        (finished.stdout.as_str(), finished.stderr.as_str()),
        (lines.as_str(), "from node\n")
    );
    let call = format!(
        "{root}/out/Release/node\t{root}/tools/pgo/pgo-run-all.js\t--duration=2\t--verbose\n{root}\t{folder}/node-%m-%p.profraw\n"
    );
    assert_eq!(node.text("call"), call);
    assert_eq!(node.inspect("node.profdata")["hottest"][0]["name"], "dispatch");
}

#[test]
fn bad_usage_is_2_and_a_missing_tree_or_binary_is_1() {
    let project = Project::new();
    for line in
        ["--duration 0", "--duration -3", "--duration 1.5", "--scripts ../x", "--novel", "merge"]
    {
        assert_eq!(project.run(line).code, Some(2), "{line}");
    }
    project.run("").failed_with("--root");
    project
        .run("--root .")
        .failed_with("Instrumented binary not found")
        .failed_with("Build with: ./configure --ninja --enable-pgo-generate && make");
}

#[test]
fn a_binary_that_cannot_be_trained_is_refused_before_it_runs() {
    let (Some(_), Some(_)) = (test_rig::tool("clang-19"), test_rig::tool("gcc")) else { return };
    let cases = [
        ("clang-19", "is not instrumented"),
        ("gcc -fprofile-generate", "CC=clang"),
        ("clang-19 -fprofile-instr-generate -fcoverage-mapping", "is a coverage build"),
    ];
    for (compiler, cause) in cases {
        let node = Project::new().into_node(compiler, &["log=call"]);
        assert_eq!(
            (node.run("").failed_with(cause).stdout, node.text("call"), node.kept().len()),
            (String::new(), String::new(), 0)
        );
    }
}

#[test]
fn a_wrapper_needs_the_override_and_a_stripped_binary_does_not() {
    let Some(node) = Project::node(&["work=10"]) else { return };
    node.shell("clang-19 -s -fprofile-generate app.c -o out/Release/node");
    node.run("").worked();
    node.shell("mv out/Release/node real");
    node.write("out/Release/node", "#!/bin/sh\nexec ./real \"$@\"");
    node.run("").failed_with("is a script").failed_with("--no-binary-check");
    node.run("--no-binary-check").worked();
}

#[test]
fn a_percent_sign_in_the_tree_costs_no_counts() {
    let Some(_) = test_rig::tool("clang-19") else { return };
    let node = Project::named("100%pure").into_node("clang-19 -fprofile-generate", &["work=600"]);
    node.run("").worked();
    assert!(node.share("node.profdata", "dispatch") > 0.3);
}

#[test]
fn balance_trains_each_workload_apart_and_gives_each_the_same_say() {
    let Some(node) = Project::node(&["log=calls"]) else { return };
    node.run("--scripts json,fs").worked();
    assert!(node.text("calls").contains("\t--verbose\t--scripts=json,fs\n"));

    let finished = node.run("--scripts json,fs --balance").worked();
    assert!(
        finished.stdout.contains("Merging 2 profiles")
            && finished.stderr.matches(" 50.0% ").count() == 2,
        "{}",
        finished.stderr
    );
    assert!((node.share("node.profdata", "spin") - 0.5).abs() < 0.01);
    assert!(node.run("--balance").worked().stdout.contains("Merging 11 profiles"));
}
