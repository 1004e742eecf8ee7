use std::fs;

use mock_explorer::Model;
use test_rig::{Finished, write_executable};

use crate::tree::{Tree, WORKER};

const STATE: &str = "data/.neuron-ingest/state.jsonl";

/// The summary of one trace, by an explorer that is this shell script.
fn summary(script: &str) -> Finished {
    let tree = Tree::new();
    tree.files(WORKER, &Model::new("a", 1), "a.neff a_rank_0.ntff");
    write_executable(&tree.path("explorer"), format!("#!/bin/sh\n{script}"));
    Finished::of(tree.command("summary in/run").env("NEURON_EXPLORER", tree.path("explorer")))
}

#[test]
fn a_profiles_name() {
    for (flags, longest) in [("", 240), ("--names portable", 150)] {
        let (tree, run) = (Tree::new(), "r".repeat(longest - ":system".len()));
        tree.system(&format!("in/{run}/execution")).system(&format!("in/{run}x/execution"));
        tree.ingest(flags).worked();
        let names = tree.names();
        assert!(names.iter().all(|name| name.len() == longest), "{names:?}");
        assert!(names[0].starts_with(&run) && names[0].ends_with("system"), "{names:?}");
        let digest = names[1].rsplit_once('_').unwrap().1;
        assert!(digest.len() == 8 && u32::from_str_radix(digest, 16).is_ok(), "{digest}");
    }
}

#[test]
fn a_programs_name() {
    // A header has no room for so long a name.
    let (tree, most) = (Tree::new(), "p".repeat(256));
    tree.put(&format!("{WORKER}/a.neff"), format!("MODULE_{most}x"));
    let listed = tree.run("list in --format json").worked().stdout;
    assert!(listed.contains(&format!("\"{most}\"")), "{listed}");
}

#[test]
fn the_state_file() {
    let tree = Tree::new();
    tree.traced().put(STATE, "");
    fs::File::create(tree.path(STATE)).unwrap().set_len((1 << 30) + 1).unwrap();
    tree.ingest("").failed_with("state.jsonl:1: it is over 1 GiB");

    fs::remove_file(tree.path(STATE)).unwrap();
    std::os::unix::fs::symlink("/dev/null", tree.path(STATE)).unwrap();
    tree.ingest("").failed_with("state.jsonl:1: it is not a regular file");
}

#[test]
fn what_the_explorer_prints_for_a_summary() {
    summary("head -c 268435457 /dev/zero")
        .failed_with("a_rank_0.ntff")
        .failed_with("limit of 268435456 bytes");
}

#[test]
fn lines_that_could_start_a_summary() {
    let after = |lines: usize| {
        summary(&format!(r#"yes {{}} | head -n {lines}; echo '{{"n": {{"total_time": 1}}}}'"#))
    };
    after(999).worked();
    after(1000).failed_with("a_rank_0.ntff").failed_with("in the first 1000 lines");
}

#[test]
fn the_explorers_line_in_an_error() {
    let most = "é".repeat(300);
    summary(&format!("echo {most}x >&2; exit 1")).failed_with(&format!(": {most}\n"));
}
