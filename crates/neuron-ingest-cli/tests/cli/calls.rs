//! The original's calls, and where the explorer is found.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;

use mock_explorer::Model;
use test_rig::{Finished, mock_explorer, write_executable};

use crate::tree::{Tree, WORKER};

const VIEW: &str = "view --ingest-only --force --data-path data --display-name";

#[test]
fn the_calls_are_the_originals_and_the_captures_trace_is_found() {
    let tree = Tree::new();
    tree.system(WORKER).files(
        WORKER,
        &Model::new("jit_main", 1),
        "a.neff a_rank_0.ntff a_rank_1.ntff",
    );
    tree.files(WORKER, &Model::new("decode", 2), "neff_2_vnc_3.neff");
    tree.files("in/run/compile", &Model::new("unused", 3), "x.neff");
    let finished = tree.ingest("").worked();
    let (a, b) = (format!("{WORKER}/a"), format!("{WORKER}/neff_2_vnc_3"));
    let expected = [
        format!("{VIEW} run:system -d [cpu_util.pb host_mem.pb ntrace.pb trace_info.pb]"),
        format!("{VIEW} run:jit_main_nc0 -n {a}.neff -s {a}_rank_0.ntff"),
        format!("{VIEW} run:jit_main_nc1 -n {a}.neff -s {a}_rank_1.ntff"),
        format!("capture -n {b}.neff -s {b}.ntff --num-exec=2 --profile-nth-exec=2 --io-from=neff"),
        format!("{VIEW} run:decode_vnc_3 -n {b}.neff -s {b}_exec_2.ntff"),
    ];
    assert_eq!(tree.calls(), expected);
    assert!(
        finished
            .stdout
            .contains("  http://localhost:3001/profile/run:decode_vnc_3\n\n4 ingested.\n")
    );
    assert!(finished.stderr.contains("[4/4] capturing run:decode_vnc_3\n"), "{}", finished.stderr);
    let log = fs::read_to_string(tree.path("data/.neuron-ingest/logs/run:system.log")).unwrap();
    assert!(log.contains("--ingest-only") && log.contains("ERRO["));
    assert_eq!(fs::read_dir(tree.path("data/.neuron-ingest/staging")).unwrap().count(), 0);
}

#[test]
fn paths_take_the_place_of_the_default_root() {
    let tree = Tree::new();
    tree.system("in/a/execution/w/1").system("in/b/execution/w/1").system("other/c/execution/w/1");
    tree.run("data nowhere in/b other in/b/ in/b/execution").worked();
    assert_eq!(tree.names(), ["b:system", "c:system"]);
    Finished::of(tree.command("../../data .").current_dir(tree.path("in/a"))).worked();
    assert_eq!(tree.names(), ["a:system"]);
    tree.run("data x in/a gone").failed_with("gone: cannot read it: No such file");
}

#[test]
fn the_explorer_is_the_flags_the_variables_the_runfiles_or_the_paths() {
    let tree = Tree::new();
    tree.system(WORKER);
    let runfiles = "ingest.runfiles/+neuron_packages+libpjrt_neuron/sandbox/bin/neuron-explorer";
    let places = ["flag", "variable", runfiles, "bin/neuron-explorer"];
    for place in places {
        fs::create_dir_all(tree.path(place).parent().unwrap()).unwrap();
        symlink(mock_explorer(), tree.path(place)).unwrap();
    }
    let command = |rank: usize| {
        let mut command =
            tree.command(if rank == 0 { "data in --explorer flag" } else { "data in" });
        command.env("NEURON_EXPLORER", if rank <= 1 { "./variable" } else { "" });
        command.arg0(if rank <= 2 { "./ingest" } else { "other" });
        Finished::of(command.env("PATH", tree.path(if rank <= 3 { "bin" } else { "none" })))
    };
    for (rank, place) in places.into_iter().enumerate() {
        assert!(command(rank).worked().stdout.contains(&format!("/{place} view --data-path data")));
    }
    command(4).failed_with("cannot find neuron-explorer");
    tree.ingest("--explorer absent").failed_with("--explorer names absent, which is no program");
    write_executable(&tree.path("broken"), "#!/nowhere\n");
    tree.ingest("--explorer broken").failed_with("cannot start");
}

#[test]
fn bad_usage_exits_with_2() {
    let tree = Tree::new();
    let flags =
        ["--jobs 0", "--timeout 0", "--names odd", "--rank x", "--program [", "--capture-args '"];
    let others = ["", "data", "list", "diff a", "diff a b --fail-on-regression nan"];
    for args in flags.map(|it| format!("data in {it}")).into_iter().chain(others.map(String::from))
    {
        assert_eq!(tree.run(&args).code, Some(2), "{args}");
    }
}

#[test]
fn a_view_gets_the_frameworks_trace_and_more_flags_and_may_land_in_parts() {
    let tree = Tree::new();
    tree.system(WORKER).put(&format!("{WORKER}/trace.json"), "{}");
    let printed = tree.ingest_with("parts:view", "--view-args=--ignore-dma-trace").worked().stdout;
    assert!(printed.contains("1 ingested") && printed.contains("3002"), "{printed}");
    let call = &tree.calls()[0];
    assert!(call.contains(" trace.json ") && call.contains("--ignore-dma-trace"), "{call}");
    assert!(tree.ingest("--view-args=--ignore-dma-trace").worked().stdout.contains("1 up to date"));
    assert!(tree.ingest("").worked().stdout.contains("1 ingested"));
}
