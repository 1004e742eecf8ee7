//! `list`, `summary` and `diff`.

use mock_explorer::Model;
use result_tracker::Results;
use serde_json::{Value, json};
use test_rig::Finished;

use crate::tree::{Tree, WORKER, squeezed};

fn fields(milliseconds: f64, compute: f64) -> Value {
    json!({
        "total_time": milliseconds / 1e3, "mfu_estimated_percent": compute, "mbu_estimated_percent": 0.25,
        "tensor_engine_active_time_percent": 0.5, "vector_engine_active_time": milliseconds * 0.75 / 1e3,
        "spill_save_bytes": 1000, "spill_reload_bytes": 2000, "instance_type": "trn2.3xlarge",
    })
}

/// A rank for each of `ranks`, with those fields.
fn program(tree: &Tree, run: &str, name: &str, serial: u32, ranks: &[Value]) {
    let (model, folder) = (Model::new(name, serial), format!("in/{run}/i-1_pid_1"));
    tree.files(&folder, &model, &format!("neff_{serial}.neff"));
    for (rank, fields) in ranks.iter().enumerate() {
        let summary = json!({format!("n_{serial}{rank}"): fields});
        tree.put(
            &format!("{folder}/{serial}_instid_0_vnc_{rank}.ntff"),
            model.ntff(&format!("{summary:#}")),
        );
    }
}

#[test]
fn list_needs_no_explorer() {
    let tree = Tree::new();
    tree.system(WORKER).files(
        WORKER,
        &Model::new("a", 1),
        "neff_1.neff 1_vnc_0.ntff 1_vnc_1.ntff 1_vnc_3.ntff",
    );
    tree.files(WORKER, &Model::new("b", 2), "b.neff").files(
        WORKER,
        &Model::new("c", 3),
        "c\x1b.ntff",
    );
    let list = |flags| {
        Finished::of(tree.command(&format!("list in {flags}")).env("NEURON_EXPLORER", "absent"))
            .worked()
    };
    let expected = [
        "Run Worker Program Trace Ranks NEFF Traces",
        "run i-1_pid_1 - system - - 44 B",
        "run i-1_pid_1 a runtime 0-1,3 2.05 kB 594 B",
        "run i-1_pid_1 b none - 2.05 kB -",
        &format!(
            "warning: {WORKER}/c\\u{{1b}}.ntff: an orphan: no sound NEFF in its run has its UUID or its name"
        ),
    ];
    assert_eq!(squeezed(&list("").stdout), expected);
    let neffs = &list("--format json").report()["runs"][0]["neffs"];
    assert!(neffs[0]["needs_capture"] == true && neffs[1]["traces"][2]["rank"] == 3);
}

#[test]
fn a_summary_has_the_slowest_ranks_time_and_shows_no_figure_that_it_lacks() {
    let tree = Tree::new();
    program(&tree, "run", "decode", 1, &[fields(2.0, 0.4), fields(2.5, 0.2)]);
    program(&tree, "run", "old", 2, &[json!({"total_time": 0.000_012_5})]);
    let expected = [
        "Program Trace Ranks Time Compute Memory Busiest engine Spills Skew",
        "decode runtime 2 2.50 ms 30.0% 25.0% vector 75.0% 3.00 kB 25.0%",
        "old runtime 1 12.50 µs - - - - -",
        "",
        "decode",
        "Busy vector 75.0%, tensor 50.0%",
        "",
        "decode: From the explorer: time, engines, compute, memory, spills.",
        "old: From the explorer: time.",
        "Only a first execution was traced, which can be 1 ms slower: decode, old.",
    ];
    assert_eq!(
        squeezed(&tree.run("summary in/run -j 2 --json-test-results r.json").worked().stdout),
        expected
    );
    assert!(tree.calls()[0].ends_with(".ntff --output-format summary-json"));

    let results = Results::load(&tree.path("r.json")).unwrap();
    let time = &results.traces()[0];
    assert_eq!(
        (&*time.name(), time.units(), time.values()),
        ("neuron/decode/time", "ms", &[2.5][..])
    );
    assert_eq!(results.traces().len(), 6);
    let report = tree.run("summary in --format json --program decode --rank 0").worked().report();
    assert!(report["programs"][0]["seconds"] == 0.002 && report["programs"][0]["skew"].is_null());
}

#[test]
fn different_neffs_with_one_name_are_not_averaged() {
    let tree = Tree::new();
    program(&tree, "run", "graph", 1, &[fields(1.0, 0.1)]);
    program(&tree, "run", "graph", 2, &[fields(9.0, 0.1)]);
    let table = squeezed(&tree.run("summary in/run").worked().stdout);
    assert!(
        table[1].starts_with("graph_neff_1 runtime 1 1.00 ms")
            && table[2].starts_with("graph_neff_2 runtime 1 9.00 ms")
    );
}

#[test]
fn a_program_with_an_unreadable_rank_is_left_out_and_fails() {
    let bad = [
        (json!(5), "printed no summary"),
        (json!({}), "no total_time"),
        (json!({"total_time": "soon"}), "as \"soon\""),
        (json!({"total_time": 9e-31, "sync_engine_active_time": 1}), "no total_time"),
        (json!({"total_time": 1, "spill_save_bytes": 2e30}), "gives spill_save_bytes as 2e"),
    ];
    for (fields_of_one, message) in bad {
        let tree = Tree::new();
        program(&tree, "run", "a", 1, &[fields(1.0, 0.1), fields_of_one]);
        program(&tree, "run", "b", 2, &[fields(1.0, 0.1)]);
        let finished = tree.run("summary in/run --json-test-results r.json").failed_with(message);
        let table = squeezed(&finished.stdout);
        assert!(table[1].starts_with("b runtime") && table[2].is_empty(), "{table:?}");
        assert!(Results::load(&tree.path("r.json")).unwrap().errors()[0].contains(message));
    }
}

#[test]
fn a_diff_gives_plain_ratios_and_gates_on_them() {
    let tree = Tree::new();
    program(&tree, "old", "decode", 1, &[fields(2.0, 0.4)]);
    program(&tree, "new", "decode", 2, &[fields(2.2, 0.3), fields(2.2, 0.3)]);
    program(&tree, "new", "extra", 3, &[fields(1.0, 0.3)]);
    let lines = squeezed(&tree.run("diff in/old in/new --fail-on-regression 10").worked().stdout);
    assert_eq!(
        lines[1],
        "decode 2.00 ms 2.20 ms 1.100 40.0% -> 30.0% 25.0% vector 3.00 kB - -> 0.0% name"
    );
    assert!(lines[2].starts_with("extra missing 1.00 ms -"));
    assert!(lines.contains(&"Note: decode: the sides have 1 and 2 ranks.".into()), "{lines:?}");

    let slower = tree.run("diff in/old in/new --fail-on-regression 9.9%");
    assert!(
        slower.code == Some(1)
            && slower.stdout.ends_with("Failed: decode is more than 9.9% slower.\n")
    );
    let gone = tree.run("diff in/new in/old --fail-on-regression 50 --format json");
    assert!(gone.code == Some(1) && gone.report()["programs"][1]["fails"] == true);
    tree.run("diff in/new in/old").worked();
    tree.run("diff in in/old").failed_with("in holds 2 runs");
    program(&tree, "other", "z", 4, &[fields(1.0, 0.3)]);
    tree.run("diff in/new in/other").failed_with("no program in common");
}
