use std::fs;
use std::os::unix::fs::symlink;

use mock_explorer::Model;
use test_rig::Finished;

use crate::tree::{Tree, WORKER};

#[test]
fn the_runtimes_own_traces_are_preferred_at_any_depth() {
    let tree = Tree::new();
    let older = "in/old/i-1_pid_1";
    tree.system(older).files(
        older,
        &Model::new("a", 1),
        "neff_7.neff 7_instid_0_vnc_0.ntff 7_instid_0_vnc_1.ntff",
    );
    tree.files(older, &Model::new("a", 1), "neff_7_exec_2.ntff");
    let newer = "in/2026/x/new/execution/deep/er/i-1_pid_2/100";
    tree.files(
        newer,
        &Model::new("b", 2),
        "neff_8_vnc_0.neff neff_8_vnc_1.neff neff_8_vnc_2.neff 8_vnc_1.ntff",
    );
    let report = tree.ingest("--format json").worked().report();
    assert_eq!(tree.names(), ["new:b_vnc_1", "old:system", "old:a_vnc_0", "old:a_vnc_1"]);
    let first = &report["profiles"][0];
    assert!(
        first["neff"].as_str().unwrap().ends_with("neff_8_vnc_1.neff") && first["replay"] == false
    );
    assert_eq!(
        report["problems"][0]["message"],
        "a replay, passed over for the runtime's own trace"
    );
}

#[test]
fn each_distinct_neff_with_no_trace_is_captured_once() {
    let tree = Tree::new();
    for worker in ["in/run/i-1_pid_1", "in/run/i-1_pid_2"] {
        tree.files(worker, &Model::new("a", 1), "neff_1_vnc_0.neff neff_1_vnc_1.neff");
        tree.put(&format!("{worker}/x.neff"), "MODULE_x one")
            .put(&format!("{worker}/y.neff"), "MODULE_y two");
    }
    let report = tree.ingest("--format json").worked().report();
    let expected = [
        "capture neff_1_vnc_0.neff",
        "run:a_vnc_0",
        "capture x.neff",
        "run:x_x",
        "capture y.neff",
        "run:y_y",
    ];
    assert_eq!(tree.names(), expected);
    assert!(report["profiles"].as_array().unwrap().iter().all(|it| it["replay"] == true));
    tree.ingest("").worked();
    assert_eq!(tree.names(), [""; 0]);
}

#[test]
fn a_later_execution_is_preferred_to_the_cold_one() {
    let tree = Tree::new();
    tree.files(
        WORKER,
        &Model::new("a", 1),
        "a.neff a.ntff a_exec_1.ntff a_exec_2.ntff a_exec_3.ntff",
    );
    tree.files(
        WORKER,
        &Model::new("b", 2),
        "b.neff b_rank_0.ntff b_rank_1.ntff b_rank_1_exec_2.ntff",
    );
    tree.ingest("").worked();
    assert_eq!(tree.names(), ["run:a_a_exec_2", "run:a_a_exec_3", "run:b_nc0", "run:b_nc1"]);
}

#[test]
fn a_sessions_traces_go_in_as_a_folder_and_its_neffs_need_no_capture() {
    let tree = Tree::new();
    tree.system(WORKER).put(&format!("{WORKER}/profile_nc_0_session_0.ntff"), "many");
    tree.files(WORKER, &Model::new("a", 1), "neff_1_vnc_0.neff");
    tree.put("in/vllm/i-1_pid_1/100/profile_nc_0_session_0.ntff", "many")
        .system("in/vllm/i-1_pid_1/100");
    tree.files("in/vllm/neffs", &Model::new("b", 2), "graph_ab12.neff");
    let folders = || {
        tree.calls()
            .iter()
            .map(|call| call.split_once("name ").unwrap().1.to_owned())
            .collect::<Vec<_>>()
    };
    let whole = [
        "run:session -d [cpu_util.pb host_mem.pb neff_1_vnc_0.neff ntrace.pb profile_nc_0_session_0.ntff trace_info.pb]",
        "vllm:session -d [cpu_util.pb graph_ab12.neff host_mem.pb ntrace.pb profile_nc_0_session_0.ntff trace_info.pb]",
    ];
    tree.ingest("").worked();
    let calls = folders();
    assert!(
        calls.len() == 4 && calls[0].starts_with("run:system") && [&calls[1], &calls[3]] == whole,
        "{calls:?}"
    );
    tree.run("data in/vllm --linked --force").worked();
    assert_eq!(folders(), whole[1..]);
}

#[test]
fn a_capture_never_overwrites_another_trace() {
    let (tree, other) = (Tree::new(), Model::new("b", 2));
    tree.files(WORKER, &Model::new("a", 1), "a.neff").files(WORKER, &other, "b.neff a_exec_2.ntff");
    tree.ingest("").worked();
    assert_eq!(tree.names(), ["capture a.neff", "run:a_a_replay1", "run:b_a"]);
    assert_eq!(fs::read(tree.path(&format!("{WORKER}/a_exec_2.ntff"))).unwrap(), other.ntff(""));
}

#[test]
fn spaces_brackets_and_dashes_are_only_text() {
    let tree = Tree::new();
    let folder = "-in put/[é] *$(x)/execution/w 1/'t'";
    tree.system(folder).files(folder, &Model::new("a", 1), "-x[1].neff");
    let ingest = || Finished::of(tree.command("--").args(["-da ta", "-in put"])).worked();
    assert!(ingest().stdout.contains("/profile/%5B%C3%A9%5D%20%2A%24%28x%29:system\n"));
    assert_eq!(tree.names(), ["[é] *$(x):system", "capture -x[1].neff", "[é] *$(x):a_-x[1]"]);
    assert!(ingest().stdout.contains("2 up to date"));
}

#[test]
fn links_are_followed_once_and_loops_end() {
    let tree = Tree::new();
    tree.traced().system("elsewhere/execution/w/1").system("beside/execution/w/1");
    let links = [
        ("run", "in/latest"),
        ("../elsewhere", "in/linked"),
        ("..", "in/up"),
        (".", "in/run/execution/self"),
        ("../../../elsewhere", "in/run/execution/z"),
        ("round", "in/round"),
        ("gone", "in/dangling"),
        ("i-1_pid_1/100/1_vnc_0.ntff", "in/run/execution/i-9.ntff"),
    ];
    links.iter().for_each(|(target, link)| symlink(target, tree.path(link)).unwrap());
    tree.ingest("").worked();
    assert_eq!(tree.names(), ["linked:system", "run:a_vnc_0", "run:b_vnc_0", "run:c_vnc_0"]);
    tree.run("data in/latest").worked();
    assert_eq!(tree.names(), [""; 0]);
}

#[test]
fn a_trace_that_another_run_links_to_is_one_profile_and_is_not_captured_over() {
    let (tree, model) = (Tree::new(), Model::new("p", 1));
    tree.files("in/a", &model, "m.neff").files("in/b", &model, "m.neff m_exec_2.ntff");
    symlink("../b/m_exec_2.ntff", tree.path("in/a/m_exec_2.ntff")).unwrap();
    tree.ingest("").worked();
    assert_eq!(tree.names(), ["b:p_m"]);
}

#[test]
fn a_session_gets_its_neffs_wherever_they_are_or_a_warning() {
    let (tree, model) = (Tree::new(), Model::new("p", 1));
    tree.files("cache", &model, "graph.neff");
    for run in ["a", "b", "c"] {
        tree.put(&format!("in/{run}/i_pid_1/1/profile_nc_0_session_0.ntff"), "many")
            .system(&format!("in/{run}/i_pid_1/1"));
    }
    ["in/a/neffs", "in/b/neffs"]
        .iter()
        .for_each(|link| symlink("../../cache", tree.path(link)).unwrap());
    assert!(
        tree.ingest("--linked").worked().stderr.contains("in/c/i_pid_1/1: its traces have no NEFF")
    );
    assert_eq!(
        Vec::from_iter(tree.calls().iter().map(|call| call.contains("graph.neff"))),
        [true, true, false]
    );
    tree.run("data in/a/i_pid_1 in/b/i_pid_1/1 --linked").worked();
    assert_eq!(tree.names(), [""; 0]);

    tree.system("other/run/i_pid_1").files("other/run/i_pid_1", &model, "1_vnc_0.ntff");
    tree.files("other/run/far", &model, "far.neff").run("data other --linked").worked();
    assert!(tree.calls()[0].contains("far.neff"));
}

#[test]
fn a_replay_of_one_copy_gives_way_to_the_runtimes_trace_of_another() {
    let tree = Tree::new();
    tree.files(
        WORKER,
        &Model::new("a", 1),
        "neff_1_vnc_0.neff neff_1_vnc_0_exec_2.ntff neff_1_vnc_1.neff 1_vnc_1.ntff",
    );
    tree.ingest("").worked();
    assert_eq!(tree.names(), ["run:a_vnc_1"]);
}
