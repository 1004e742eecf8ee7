//! `--slurm`, on a real Slurm.

use std::process::{Child, Stdio};
use std::{env, fs};

use serde_json::json;

use crate::desk::{Desk, Finished, ratios};

const LINE: &str = "--d8-path new --binary-secondary old --format json --fail-on-regression 3 --json-test-results r.json s.json";
/// It notes each call. B's fifth call waits to be ended, if there is a file `stall`.
const ENGINE: &str = r#"#!/bin/sh
for main; do :; done
echo "$main" >> calls
if [ "$main" = B.js ] && [ -e stall ] && [ "$(grep -c B.js calls)" = 5 ]; then echo $$ > stalled; exec sleep 600; fi
"#;

/// Has the runnables A, B and C, which take 10% longer in `new`. Only the run inside the cluster gets it.
fn desk() -> Option<Desk> {
    if !env::var("SLURM_CONF").is_ok_and(|it| it == "/run/slurm/slurm.conf") {
        ["sbatch", "ip"].into_iter().try_for_each(|name| test_rig::tool(name).map(drop))?;
        test_rig::run_again_inside("slurm/with-slurm");
        return None;
    }
    let tests = ["A", "B", "C"].map(|name| json!({"name": name, "main": format!("{name}.js"), "results_regexp": "^Time: (.+)$"}));
    let desk = Desk::with_suite(
        json!({"main": null, "flags": [], "run_count": 6, "units": "ms", "results_regexp": null, "tests": tests}),
    );
    desk.write("old", format!("{ENGINE}echo Time: 100"));
    desk.write("new", format!("{ENGINE}echo Time: 110"));
    Some(desk)
}

/// Returns once the second shard is in mid-run.
fn start_and_stall(desk: &Desk, flags: &str) -> Child {
    desk.write("stall", "");
    let mut command = desk.command(&format!("{LINE} --slurm 3 {flags}"));
    let tool = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    test_rig::wait_for_pid(&desk.path.join("stalled"));
    tool
}

fn finish(tool: Child) -> Finished {
    tool.wait_with_output().unwrap().into()
}

fn kept_folders(desk: &Desk) -> usize {
    let names = fs::read_dir(&desk.path).unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().starts_with("run-perf-slurm-")).count()
}

#[test]
fn a_requeued_shard_goes_on_and_the_merged_results_are_gated_once() {
    let Some(desk) = desk() else { return };
    let tool = start_and_stall(&desk, "");
    desk.shell("scontrol requeue 1_2");
    let finished = finish(tool);
    assert_eq!(finished.code, Some(3), "{}", finished.stderr);
    assert_eq!(ratios(&finished), ["S/A 1.10", "S/B 1.10", "S/C 1.10"]);
    assert!(finished.stderr.contains("Shard 2 was requeued"), "{}", finished.stderr);
    assert_eq!(desk.values("r.json")["S/B"], json!([110.0, 110.0, 110.0, 110.0, 110.0, 110.0]));
    assert_eq!((desk.text("calls").lines().count(), kept_folders(&desk)), (3 * 12 + 1, 0));
}

#[test]
fn a_cancelled_shard_is_named_and_its_journal_lets_it_be_finished() {
    let Some(desk) = desk() else { return };
    let tool = start_and_stall(&desk, "--journal j");
    desk.shell("scancel 1_2");
    let finished = finish(tool);
    assert!(finished.stderr.contains("Shard 2/3 was cancelled"), "{}", finished.stderr);
    assert_eq!((finished.code, kept_folders(&desk)), (Some(1), 1), "{}", finished.stderr);
    assert!(desk.text("r.json").contains("Shard 2/3 was cancelled"));

    let resumed = desk.run(&format!("{LINE} --slurm 3 --journal j --resume"));
    assert_eq!((resumed.code, desk.text("calls").lines().count()), (Some(3), 3 * 12 + 1));
}

#[test]
fn ctrl_c_cancels_every_shard() {
    let Some(desk) = desk() else { return };
    let tool = start_and_stall(&desk, "--sbatch=--nodelist=node0");
    desk.shell(&format!("kill -INT {}", tool.id()));
    let finished = finish(tool);
    assert!(finished.stderr.contains("Shard 3/3 was cancelled"), "{}", finished.stderr);
    assert!(finished.code != Some(0) && desk.shell("squeue --noheader").is_empty());
    assert!(!desk.text("calls").contains("C.js"));
}

#[test]
fn what_slurm_refuses_is_said_in_its_words_and_leaves_nothing() {
    let Some(desk) = desk() else { return };
    let refused = desk.run(&format!("{LINE} --slurm 3 --sbatch=--partition=none"));
    assert!(refused.stderr.contains("invalid partition"), "{}", refused.stderr);
    assert_eq!((refused.code, kept_folders(&desk), desk.has("calls")), (Some(87), 0, false));
}
