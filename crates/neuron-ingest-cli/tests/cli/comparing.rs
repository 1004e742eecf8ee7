//! How `diff` finds a program again, and what it says of the change.

use std::fs;

use mock_explorer::{Engine, Model, SystemTrace};
use serde_json::{Value, json};

use crate::tree::{Tree, kernel};

/// For each program: its name, how it was matched, and the candidate's name.
fn matches(tree: &Tree) -> Value {
    let report = tree.read("diff old new");
    let programs = report["programs"].as_array().unwrap().iter();
    programs.map(|it| json!([it["name"], it["matched_by"], it["candidate"]["name"]])).collect()
}

fn put_all(tree: &Tree, programs: &[(&str, &str, u32, u64)]) {
    for &(run, name, serial, side) in programs {
        tree.captured(&format!("{run}/p{serial}"), &Model::new(name, serial), side, &kernel(10));
    }
}

#[test]
fn content_comes_before_the_signature_and_that_before_the_name() {
    let tree = Tree::new();
    put_all(&tree, &[("old", "same", 1, 8), ("new", "same", 1, 8)]);
    put_all(&tree, &[("old", "left", 2, 16), ("new", "right", 3, 16)]);
    put_all(&tree, &[("old", "right", 4, 32), ("new", "left", 5, 32)]);
    put_all(&tree, &[("old", "wider", 6, 64), ("new", "wider", 7, 128)]);
    put_all(&tree, &[("old", "SyncTensorsGraph", 8, 3), ("new", "SyncTensorsGraph", 9, 5)]);
    let expected = json!([
        ["SyncTensorsGraph", null, null],
        ["SyncTensorsGraph", null, "SyncTensorsGraph"],
        ["left", "signature", "right"],
        ["right", "signature", "left"],
        ["same", "content", "same"],
        ["wider", "name", "wider"],
    ]);
    assert_eq!(matches(&tree), expected);
}

#[test]
fn two_lone_programs_are_paired_with_a_caveat_if_their_signatures_differ() {
    let tree = Tree::new();
    put_all(&tree, &[("old", "a", 1, 8), ("new", "b", 2, 16)]);
    assert_eq!(matches(&tree), json!([["a", "alone", "b"]]));
    let caveats = tree.read("diff old new")["programs"][0]["caveats"].to_string();
    assert!(caveats.contains("inputs"), "{caveats}");
}

#[test]
fn it_names_the_engine_and_the_opcode_that_account_for_a_change() {
    let tree = Tree::new();
    put_all(&tree, &[("old", "a", 1, 8)]);
    let slower = kernel(15).running(Engine::Vector, 0x48, 8000..13_000);
    tree.captured("new/a", &Model::new("a", 2), 8, &slower);
    let change = &tree.read("diff old new")["programs"][0];
    assert_eq!(change["engines"][0]["engine"], "vector");
    let text = tree.run("diff old new --no-explorer").worked().stdout;
    assert!(
        text.contains("vector +5.00 µs") && text.contains("vector RECIPROCAL +5.00 µs (0 -> 1)"),
        "{text}"
    );
}

#[test]
fn a_gate_fails_when_the_slow_ranks_trace_is_lost() {
    let (tree, model) = (Tree::new(), Model::new("a", 1));
    for (run, slow) in [("old", 10), ("new", 20)] {
        tree.files(run, &model, "a.neff");
        tree.put(&format!("{run}/a_rank_0_exec_2.ntff"), kernel(10).of(&model));
        tree.put(&format!("{run}/a_rank_1_exec_2.ntff"), kernel(slow).of(&model));
    }
    let gate = || tree.run("diff old new --no-explorer --fail-on-regression 5").code;
    assert_eq!(gate(), Some(1));
    for remains in [&kernel(20).of(&model)[..500], &[]] {
        tree.put("new/a_rank_1_exec_2.ntff", remains);
        assert_eq!(gate(), Some(1));
    }
    fs::remove_file(tree.path("new/a_rank_1_exec_2.ntff")).unwrap();
    assert_eq!(gate(), Some(1));
    tree.put("new/a_rank_1_exec_2.ntff", kernel(10).of(&model));
    assert_eq!(gate(), Some(0));
}

#[track_caller]
fn assert_gate_fails(tree: &Tree, reason: &str) {
    let finished = tree.run("diff old new --no-explorer --fail-on-regression 10");
    assert!(finished.code == Some(1) && finished.stdout.contains(reason), "{}", finished.stdout);
}

#[test]
fn hosts_in_plain_folders_are_ranks_and_not_repeats() {
    let (tree, model) = (Tree::new(), Model::new("a", 1));
    for (run, host) in ["old", "new"].into_iter().flat_map(|run| (0..8).map(move |it| (run, it))) {
        let time = if (run, host) == ("new", 7) { 15 } else { 10 };
        tree.captured(&format!("{run}/execution/node{host}/a_rank_0"), &model, 8, &kernel(time));
    }
    assert_gate_fails(&tree, "a is more than 10% slower");
    fs::remove_dir_all(tree.path("new/execution/node7")).unwrap();
    assert_gate_fails(&tree, "a is missing on some rank");
}

#[test]
fn a_gate_does_not_pass_on_other_ranks_or_against_a_cold_baseline() {
    let cases = [
        (["rank_0_exec_2", "rank_1_exec_2"], ["rank_0_exec_2", "rank_2_exec_2"], "on some rank"),
        (["rank_0_exec_2", "rank_1"], ["rank_0_exec_2", "rank_1_exec_2"], "a cold baseline"),
    ];
    for (old, new, reason) in cases {
        let (tree, model) = (Tree::new(), Model::new("a", 1));
        for (run, names) in [("old", old), ("new", new)] {
            tree.files(run, &model, "a.neff");
            for name in names {
                tree.put(&format!("{run}/a_{name}.ntff"), kernel(10).of(&model));
            }
        }
        assert_gate_fails(&tree, reason);
    }
}

#[test]
fn a_replay_hides_neither_a_slower_job_nor_one_that_hung() {
    let (tree, model) = (Tree::new(), Model::new("a", 1));
    let job = |time| SystemTrace::default().running(&model, 1, 0, &[time; 4]);
    for (run, time) in [("old", 10_000), ("new", 20_000)] {
        let folder = format!("{run}/i-1_pid_1");
        tree.job(&folder, &job(time)).captured(&format!("{folder}/neff_1"), &model, 8, &kernel(10));
    }
    assert_gate_fails(&tree, "a is more than 10% slower");
    let mut hung = job(10_000);
    hung.records.pop();
    assert_gate_fails(tree.job("new/i-1_pid_1", &hung), "never ended");
}
