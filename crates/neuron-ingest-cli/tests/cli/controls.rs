use std::fs;
use std::time::{Duration, SystemTime};

use mock_explorer::Model;
use test_rig::Finished;

use crate::tree::{Tree, WORKER};

#[test]
fn a_dry_run_prints_the_calls_and_changes_nothing() {
    let tree = Tree::new();
    tree.files("in/my run", &Model::new("a", 1), "a.neff");
    let printed = tree.ingest("--dry-run --explorer absent").worked().stdout;
    let call = "neuron-explorer capture -n 'in/my run/a.neff' -s 'in/my run/a.ntff' --num-exec=2 --profile-nth-exec=2 --io-from=neff";
    assert_eq!(printed, format!("# my run:a_a (replay): capture\n{call}\n"));
    assert_eq!(
        tree.ingest("-n --format json").worked().report()["profiles"][0]["args"][0],
        "capture"
    );
    assert!(tree.names().is_empty() && !tree.path("data").exists());
}

#[test]
fn a_capture_can_be_refused_or_given_more_arguments() {
    let tree = Tree::new();
    tree.files(WORKER, &Model::new("x", 9), "x.neff");
    tree.ingest("--no-capture").failed_with("x.neff: it has no trace, and is not captured");
    assert!(
        tree.traced().ingest("--no-capture").worked().stderr.contains("x.neff: it has no trace")
    );
    assert_eq!(tree.names().len(), 3);

    Finished::of(
        tree.command("data in --rank 1,2 --capture-args=--single-io --capture-args").arg("-r\t3"),
    )
    .worked();
    let calls = tree.calls();
    assert!(calls.len() == 3 && calls[0].ends_with("--io-from=neff --single-io -r 3"), "{calls:?}");
    assert!(calls[1].contains("run:x_nc1 ") && calls[2].ends_with("x_rank_2_exec_2.ntff"));
}

#[test]
fn filters_choose_device_profiles_without_changing_their_names() {
    let tree = Tree::new();
    tree.system(WORKER).files(
        WORKER,
        &Model::new("decode", 1),
        "a.neff a_rank_0.ntff a_rank_1.ntff",
    );
    tree.files(WORKER, &Model::new("prefill", 2), "b.neff b_rank_1.ntff");
    tree.files(WORKER, &Model::new("idle", 3), "neff_3_vnc_0.neff neff_3_vnc_5.neff");
    let cases: [(_, &[_]); _] = [
        ("--program dec*", &["run:decode_nc0", "run:decode_nc1"]),
        ("--rank 1", &["run:decode_nc1", "run:prefill_nc1"]),
        ("--program prefill --program decode --rank 0", &["run:decode_nc0"]),
        ("--rank 5", &["capture neff_3_vnc_5.neff", "run:idle_vnc_5"]),
    ];
    for (flags, expected) in cases {
        tree.ingest(&format!("--force {flags}")).worked();
        assert_eq!(tree.names(), expected);
    }
    tree.ingest("--program dec").failed_with("the programs are decode, idle, prefill");
}

#[test]
fn the_latest_run_is_the_one_that_its_job_wrote_last() {
    let tree = Tree::new();
    for (run, days) in [("a", 3), ("b", 1), ("c", 2)] {
        let neff = tree
            .files(&format!("in/{run}"), &Model::new("p", 1), "x.neff x.ntff")
            .path(&format!("in/{run}/x.neff"));
        fs::File::open(neff)
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_secs(days * 86_400))
            .unwrap();
    }
    tree.ingest("--latest").worked();
    assert_eq!(tree.names(), ["b:p_x"]);
}

#[test]
fn views_run_side_by_side_only_if_asked_and_a_capture_runs_alone() {
    for (flags, fault, most) in [("", "", 1), ("--jobs 2", "meet:view", 2)] {
        let tree = Tree::new();
        tree.traced().files(WORKER, &Model::new("x", 8), "a.neff").files(
            WORKER,
            &Model::new("y", 9),
            "z.neff",
        );
        let report = tree.ingest_with(fault, &format!("{flags} --format json")).worked().report();
        let programs: Vec<_> =
            report["profiles"].as_array().unwrap().iter().map(|it| &it["program"]).collect();
        assert_eq!(programs, ["x", "a", "b", "c", "y"]);
        let (mut running, mut seen) = (Vec::new(), 0);
        for line in tree.record() {
            match line["args"][0].as_str() {
                Some(command) => running.push(command == "capture"),
                None => _ = running.pop(),
            }
            assert!(running.len() < 2 || !running.contains(&true));
            seen = running.len().max(seen);
        }
        assert_eq!(seen, most);
    }
}

#[test]
fn linked_gives_a_sessions_own_folder_and_nothing_else_of_it() {
    let tree = Tree::new();
    tree.traced().system(WORKER).files(WORKER, &Model::new("x", 8), "x.neff");
    tree.files("in/run/execution/loose", &Model::new("y", 9), "y.neff y.ntff");
    tree.ingest("--linked").worked();
    let record = tree.record();
    assert!(
        record.len() == 4 && record[0]["args"][8] == WORKER && record[2]["args"][6] == "run:y_y"
    );
    tree.ingest("--linked").worked();
    assert_eq!(tree.names(), [""; 0]);
}
