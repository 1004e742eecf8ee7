use std::fs;
use std::process::Command;

use mock_explorer::Model;
use test_rig::{Finished, assert_ends};

use crate::tree::{Tree, WORKER};

#[test]
fn finding_nothing_is_an_error_that_says_what_was_looked_for() {
    let tree = Tree::new();
    tree.put("in/run/execution/notes.txt", "").put("in/.hidden/ntrace.pb", "x");
    for args in ["data in", "data in --dry-run", "list in", "summary in"] {
        tree.run(args).failed_with("found no profile in in").failed_with("ntrace.pb");
    }
}

#[test]
fn a_failure_stops_nothing_else_and_is_tried_again() {
    let cases = [
        (
            "fail:b_vnc",
            "",
            "run:b_vnc_0: the explorer exited with code 1: Error: \"the device is busy\"",
        ),
        ("empty:b_vnc", "", "run:b_vnc_0@latest/Summary.parquet empty"),
        ("hang:b_vnc", "--timeout 2", "run:b_vnc_0: the explorer timed out after 2s"),
    ];
    for (fault, flags, message) in cases {
        let tree = Tree::new();
        let finished = tree.traced().ingest_with(fault, flags).failed_with(message);
        assert!(
            finished.stdout.contains("2 ingested, 1 failed.")
                && finished.stderr.contains("logs/run:b_vnc_0.log")
        );
        assert_eq!(tree.names().len(), 3);
        tree.ingest("").worked();
        assert_eq!(tree.names(), ["run:b_vnc_0"]);
        // What a failed repeat leaves is not trusted either.
        tree.ingest_with("fail:b_vnc", "--force").failed_with("busy");
        tree.names();
        tree.ingest("").worked();
        assert_eq!(tree.names(), ["run:b_vnc_0"]);
    }
    Tree::new()
        .system(WORKER)
        .ingest_with("empty:system", "")
        .failed_with("SystemProfileEvents.parquet empty");
}

#[test]
fn a_capture_that_fails_or_writes_nothing_is_a_failure() {
    for (fault, message) in
        [("nothing", "wrote no trace"), ("empty", "wrote no trace"), ("fail", "busy")]
    {
        let tree = Tree::new();
        tree.files(WORKER, &Model::new("a", 1), "a.neff");
        tree.ingest_with(&format!("{fault}:capture"), "").failed_with(message);
        tree.ingest("").worked();
        assert_eq!(tree.names(), ["capture a.neff", "capture a.neff", "run:a_a"]);
    }
}

#[test]
fn an_explorer_that_writes_nothing_fails_and_is_not_recorded_as_done() {
    let tree = Tree::new();
    for _ in 0..2 {
        let finished = tree.traced().ingest_with("nothing:view", "");
        assert!(finished.code == Some(1) && finished.stdout.contains("3 unverified"));
        assert_eq!(tree.names().len(), 3);
    }
}

#[test]
fn after_a_signal_or_a_kill_the_next_call_does_just_the_rest() {
    let calls = ["run:system", "run:a_a", "capture b.neff", "run:b_b"];
    for signal in ["-INT", "-TERM", "-HUP", "-KILL"] {
        for (at, text) in ["run:system", "run:a_a", "capture", "run:b_b"].into_iter().enumerate() {
            let tree = Tree::new();
            tree.system(WORKER).files(WORKER, &Model::new("a", 1), "a.neff a.ntff");
            let child = tree.files(WORKER, &Model::new("b", 2), "b.neff").hang_at(text);
            Command::new("kill").args([signal, &child.id().to_string()]).status().unwrap();
            let stopped = Finished::from(child.wait_with_output().unwrap());
            let staged = || {
                fs::read_dir(tree.path("data/.neuron-ingest/staging")).map_or(0, Iterator::count)
            };
            assert!(
                signal == "-KILL"
                    || stopped.code == Some(1)
                        && stopped.stdout.contains("interrupted.")
                        && staged() == 0
            );
            let pid = tree.record().iter().rev().find_map(|call| call["pid"].as_u64()).unwrap();
            assert_ends(&tree.put("pid", pid.to_string()).path("pid"));

            tree.ingest("").worked();
            assert_eq!(
                (tree.names(), staged()),
                (calls[at..].iter().map(|it| it.to_string()).collect(), 0)
            );
        }
    }
}

#[test]
fn orphans_and_empty_files_are_reported_and_a_truncated_neff_fails() {
    let (tree, cut) = (Tree::new(), Model::new("cut", 8));
    tree.traced().files(WORKER, &Model::new("lost", 9), "9_vnc_0.ntff").system(WORKER);
    ["ntrace.pb", "1_vnc_1.ntff", "e.neff"]
        .iter()
        .for_each(|name| _ = tree.put(&format!("{WORKER}/{name}"), ""));
    tree.put(&format!("{WORKER}/copy.neff"), &Model::new("a", 1).neff()[..1500]);
    let warnings = tree.ingest("").worked().stderr;
    let expected = [
        "9_vnc_0.ntff: an orphan",
        "ntrace.pb is empty",
        "1_vnc_1.ntff: it is empty",
        "e.neff: it is empty",
        "copy.neff: it is truncated, to 1500 of 2048 bytes; another copy is used",
    ];
    assert!(expected.iter().all(|text| warnings.contains(text)), "{warnings}");
    assert_eq!(tree.names().len(), 3);

    Command::new("mkfifo").arg(tree.path(&format!("{WORKER}/pipe.ntff"))).status().unwrap();
    tree.put(&format!("{WORKER}/cut.neff"), &cut.neff()[..100]);
    tree.ingest("")
        .failed_with("cut.neff: it is truncated, to 100 of 2048")
        .failed_with("pipe.ntff: cannot read it");
    assert_eq!(tree.names(), [""; 0]);
}

#[test]
fn what_has_the_name_of_a_killed_capture_is_set_aside_and_not_deleted() {
    let (tree, model) = (Tree::new(), Model::new("a", 1));
    let mut killed = tree.files(WORKER, &model, "a.neff").hang_at("capture");
    killed.kill().and_then(|()| killed.wait()).unwrap();
    let warnings = tree.files(WORKER, &model, "a_rank_0.ntff").ingest("").worked().stderr;
    assert!(warnings.contains("a_rank_0.ntff: a capture of this name was killed"));
    assert_eq!(
        fs::read(tree.path(&format!("{WORKER}/a_rank_0.ntff.unfinished"))).unwrap(),
        model.ntff("")
    );
}

#[test]
fn an_old_table_is_no_proof_of_a_new_ingest() {
    let tree = Tree::new();
    tree.traced().ingest("").worked();
    let finished = tree.ingest_with("nothing:b_vnc", "--force");
    assert!(finished.code == Some(1) && finished.stdout.contains("2 ingested, 1 unverified"));
    assert!(tree.ingest("").worked().stdout.contains("1 ingested, 2 up to date"));
}

#[test]
fn a_broken_run_is_still_the_latest_and_an_empty_path_is_not_hidden_by_a_full_one() {
    let tree = Tree::new();
    let old = tree.files("in/old", &Model::new("a", 1), "a.neff a.ntff").path("in/old/a.neff");
    fs::File::open(old).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    tree.put("in/new/a.neff", &Model::new("a", 2).neff()[..1500]);
    tree.ingest("--latest").failed_with("in/new/a.neff: it is truncated");
    tree.run("diff in/old in --latest").failed_with("truncated");

    tree.put("empty/execution/notes", "");
    Finished::of(tree.command("data").args(["", "in/old", "empty"]))
        .failed_with("empty: it has no .neff");
}
