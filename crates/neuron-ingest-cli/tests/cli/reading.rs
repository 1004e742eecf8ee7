//! Device traces that we read ourselves.

use mock_explorer::{DeviceTrace, Engine, Model, gzipped};
use serde_json::{Value, json};
use test_rig::Finished;

use crate::tree::{Tree, WORKER, kernel, squeezed};

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() / expected - 1.0).abs() < 1e-3, "{value} is not {expected}");
}

#[test]
fn overlapping_work_counts_once_waiting_is_not_work_and_dma_can_be_the_busiest() {
    let tree = Tree::new();
    tree.captured("in/a", &Model::new("a", 1), 8, &kernel(10));
    let program = &tree.read("summary in")["programs"][0];
    assert_eq!((&program["seconds"], &program["dma_bytes"]), (&json!(1e-5), &json!(6000.0)));
    for (engine, share) in [("tensor", 0.3), ("vector", 0.1), ("dma", 0.6)] {
        assert_near(&program["engines"][engine], share);
    }
    assert_near(&program["idle"], 0.3);
    assert!(program["engines"]["sync"] == 0.0 && program["busiest_engine"] == "dma");
    let matmul = json!({"engine": "tensor", "opcode": "MATMUL", "count": 1.0, "seconds": 2e-6, "is_wait": false});
    assert_eq!(program["opcodes"][1], matmul);
    assert!(tree.calls().is_empty());

    let mut command = tree.command("summary in");
    let text = Finished::of(command.env_remove("NEURON_EXPLORER")).worked().stdout;
    assert_eq!(squeezed(&text)[1], "a replay 1 10.00 µs dma 60.0%");
}

#[test]
fn the_explorer_adds_what_we_cannot_decode_and_each_figure_has_its_source() {
    let (tree, mut trace) = (Tree::new(), kernel(10));
    let fields = json!({"total_time": 1e-5, "mfu_estimated_percent": 0.2, "hbm_read_bytes": 700, "hbm_write_bytes": 300});
    trace.summary = json!({"n_1": fields}).to_string();
    tree.captured("in/a", &Model::new("a", 1), 8, &trace);
    let report =
        tree.run("summary in --format json --view-args=--ignore-dma-trace").worked().report();
    let program = &report["programs"][0];
    assert!(program["compute"] == 0.2 && program["hbm_bytes"] == 1000.0);
    assert!(
        program["sources"]["compute"] == "explorer" && program["sources"]["engines"] == "trace"
    );
    assert!(tree.calls()[0].contains("--ignore-dma-trace"));
}

#[test]
fn an_unknown_layout_goes_to_the_explorer_or_is_refused_by_name() {
    let later = DeviceTrace { version: 9, ..kernel(10) };
    let mut strange = kernel(10);
    strange.instructions.push(0);
    for (mut trace, reason) in [(later, "it is of version 9"), (strange, "names no engine")] {
        let tree = Tree::new();
        trace.summary = json!({"n_1": {"total_time": 0.5}}).to_string();
        tree.captured("in/a", &Model::new("a", 1), 8, &trace);
        let refused = tree.run("summary in --no-explorer").failed_with(reason);
        assert!(refused.stderr.contains("in/a_exec_2.ntff") && refused.stdout.is_empty());
        assert_eq!(
            tree.run("summary in --format json").worked().report()["programs"][0]["seconds"],
            0.5
        );
    }
}

#[test]
fn a_later_versions_trace_is_paired_by_its_uuid_and_not_by_its_name() {
    let (tree, [a, b]) = (Tree::new(), [Model::new("a", 1), Model::new("b", 2)]);
    tree.files("in", &a, "a.neff").files("in", &b, "b.neff");
    tree.put("in/a.ntff", DeviceTrace { version: 7, ..kernel(10) }.of(&b));
    assert_eq!(tree.read("summary in")["programs"][0]["name"], "b");
}

#[test]
fn a_trace_that_is_cut_anywhere_is_truncated() {
    let model = Model::new("a", 1);
    let whole = kernel(10).of(&model);
    for len in [100, 200, 500, whole.len() - 1] {
        let tree = Tree::new();
        tree.files("in", &model, "a.neff").put("in/a.ntff", &whole[..len]);
        let listed = tree.run("list in");
        assert!(listed.code == Some(1) && listed.stdout.contains("in/a.ntff: it is truncated"));
        for command in ["summary in", "data in --no-capture"] {
            tree.run(command).failed_with("in/a.ntff: it is truncated");
        }
        assert!(tree.calls().is_empty());
    }
}

#[test]
fn a_gzipped_trace_is_read_and_ingested_and_its_program_is_not_replayed() {
    let (tree, model) = (Tree::new(), Model::new("a", 1));
    let packed = gzipped(&kernel(10).of(&model));
    tree.files(WORKER, &model, "neff_1.neff").put(&format!("{WORKER}/1_vnc_0.ntff.gz"), &packed);
    assert_eq!(tree.read("summary in")["programs"][0]["seconds"], 1e-5);
    tree.ingest("").worked();
    assert_eq!(tree.names(), ["run:a_vnc_0"]);

    tree.put(&format!("{WORKER}/1_vnc_0.ntff.gz"), &packed[..packed.len() - 40]);
    tree.run("summary in --no-explorer").failed_with("1_vnc_0.ntff.gz");
}

#[test]
fn a_warm_execution_is_preferred_to_a_cold_one() {
    let (tree, model) = (Tree::new(), Model::new("a", 1));
    tree.files("in", &model, "a.neff").put("in/a.ntff", kernel(900).of(&model));
    assert_eq!(tree.read("summary in")["programs"][0]["cold"], true);
    tree.put("in/a_exec_2.ntff", kernel(10).of(&model));
    let program = &tree.read("summary in")["programs"][0];
    assert!(program["seconds"] == 1e-5 && program["cold"] == false);
}

#[test]
fn records_that_the_runtime_dropped_are_reported() {
    let mut unended = kernel(10);
    unended.instructions.pop();
    let mut stopped = DeviceTrace::new(10_000).running(Engine::Tensor, 2, 0..4000);
    stopped.instructions.drain(..2);
    for (trace, loss) in
        [(unended, "1 of sg00 lack their start or end"), (stopped, "stop after 40%")]
    {
        let tree = Tree::new();
        tree.captured("in/a", &Model::new("a", 1), 8, &trace);
        let warnings = tree.run("summary in --no-explorer").worked().stderr;
        assert!(
            warnings.contains("the runtime dropped records") && warnings.contains(loss),
            "{warnings}"
        );
    }
}

#[test]
fn an_instruction_may_start_again_before_it_has_ended() {
    let (tree, trace) = (Tree::new(), DeviceTrace::new(10_000));
    let mut trace =
        trace.running(Engine::Tensor, 2, 0..3000).running(Engine::Tensor, 2, 1000..4000);
    trace.instructions.swap(3, 4);
    let report = tree.captured("in/a", &Model::new("a", 1), 8, &trace).read("summary in");
    assert_near(&report["programs"][0]["engines"]["tensor"], 0.4);
    assert!(
        report["programs"][0]["opcodes"][1]["seconds"] == 6e-6 && report["problems"] == json!([])
    );
}

#[test]
fn packets_count_whole_wherever_the_middle_of_their_records_falls() {
    for order in [[0, 1, 2, 3, 4, 5], [0, 2, 4, 1, 3, 5], [0, 2, 1, 4, 3, 5]] {
        let (tree, trace) = (Tree::new(), DeviceTrace::new(10_000));
        let mut trace =
            trace.moving(3, 1, 0..3000).moving(3, 20, 1000..4000).moving(3, 300, 2000..5000);
        trace.packets = order.map(|index| trace.packets[index]).into();
        let report = tree.captured("in/a", &Model::new("a", 1), 8, &trace).read("summary in");
        assert_near(&report["programs"][0]["engines"]["dma"], 0.5);
        assert!(report["programs"][0]["dma_bytes"] == 321.0 && report["problems"] == json!([]));
    }
}
