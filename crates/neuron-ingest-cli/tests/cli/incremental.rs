use std::fs;

use mock_explorer::Model;
use test_rig::{Finished, fixture};

use crate::tree::{Tree, WORKER};

const STATE: &str = "data/.neuron-ingest/state.jsonl";
const ALL: [&str; 3] = ["run:a_vnc_0", "run:b_vnc_0", "run:c_vnc_0"];

fn ingested() -> Tree {
    let tree = Tree::new();
    tree.traced().ingest("").worked();
    assert_eq!(tree.names(), ALL);
    tree
}

#[test]
fn only_what_changed_is_ingested_again() {
    let tree = ingested();
    assert!(tree.run("./data in/../in/run/").worked().stdout.contains("\n3 up to date.\n"));
    assert_eq!(tree.names(), [""; 0]);

    tree.put(&format!("{WORKER}/1_vnc_0.ntff"), Model::new("a", 1).ntff("longer"));
    fs::remove_dir_all(tree.path("data/profiles/global/run:c_vnc_0@latest")).unwrap();
    let table = tree.ingest("").worked().stdout;
    assert!(
        table.contains("ingested: files changed") && table.contains("ingested: output was gone")
    );
    assert_eq!(tree.names(), [ALL[0], ALL[2]]);

    tree.ingest("--force").worked();
    assert_eq!(tree.names(), ALL);
    for expected in [&ALL[..], &[]] {
        Finished::of(tree.command("data in").env("MOCK_VERSION", "2.33")).worked();
        assert_eq!(tree.names(), expected);
    }
}

#[test]
fn a_tree_that_has_moved_is_still_in() {
    let tree = Tree::new();
    for worker in ["in/run/i_pid_1", "in/run/i_pid_2"] {
        for entry in fs::read_dir(tree.system(worker).path(worker)).unwrap() {
            fs::File::open(entry.unwrap().path())
                .unwrap()
                .set_modified(std::time::UNIX_EPOCH)
                .unwrap();
        }
    }
    tree.ingest("").worked();
    let names = tree.names();
    fs::rename(tree.path("in"), tree.path("moved")).unwrap();
    tree.run("data moved").worked();
    assert_eq!(tree.names(), [""; 0]);
    tree.run("data moved --force").worked();
    assert_eq!(tree.names(), names);
}

#[test]
fn a_second_ingest_is_refused_while_the_first_runs() {
    let tree = Tree::new();
    let mut first = tree.traced().hang_at("b_vnc");
    tree.ingest("").failed_with("another ingest is using data");
    assert!(
        tree.ingest("--dry-run").worked().stdout.contains("# run:a_vnc_0 (runtime): up to date\n")
    );
    first.kill().and_then(|()| first.wait()).unwrap();
}

#[test]
fn a_state_cut_anywhere_loses_only_what_was_cut() {
    let tree = ingested();
    let state = fs::read(tree.path(STATE)).unwrap();
    for length in (0..state.len()).step_by(61) {
        tree.put(STATE, &state[..length]).ingest("").worked();
        let whole =
            state[..=length].iter().filter(|&&byte| byte == b'\n').count().saturating_sub(1);
        assert_eq!(tree.names(), ALL[whole..]);
        tree.ingest("").worked();
        assert_eq!(tree.names(), [""; 0]);
    }
}

#[test]
fn a_damaged_or_later_state_is_refused_and_left_alone() {
    let tree = ingested();
    let state = fs::read_to_string(tree.path(STATE)).unwrap();
    let cases = [
        (":1}", ":2}", "state.jsonl:1: it is of version 2"),
        ("device", "x", "state.jsonl:2: the state is damaged"),
        (r#""name":""#, r#""name":"../"#, r#"no profile can be named "../run:"#),
    ];
    for (old, new, message) in cases {
        tree.put(STATE, state.replacen(old, new, 1)).ingest("").failed_with(message);
        assert_eq!(fs::read_to_string(tree.path(STATE)).unwrap(), state.replacen(old, new, 1));
    }
}

#[test]
fn the_stored_state_of_version_1_still_opens_whole() {
    let tree = Tree::new();
    tree.traced().files(WORKER, &Model::new("d", 4), "d.neff d_exec_2.ntff");
    for entry in fs::read_dir(tree.path(WORKER)).unwrap() {
        fs::File::open(entry.unwrap().path()).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    let stored = fs::read_to_string(fixture("neuron/state-1.jsonl")).unwrap();
    tree.put(
        STATE,
        stored.replace("ROOT/", tree.path("").canonicalize().unwrap().join("").to_str().unwrap()),
    );
    tree.put("data/profiles/global/first@latest/Summary.parquet", "PAR1").ingest("").worked();
    assert_eq!(tree.names(), ["capture d.neff", "run:d_d", "second", "run:c_vnc_0"]);
}
