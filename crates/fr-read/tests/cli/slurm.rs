//! A real Gloo job that hangs on the four nodes of a real Slurm.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;
use std::{env, thread};

use serde_json::{Value, json};

use crate::pytorch::python_with_torch;
use crate::real;

fn report(folder: &Path, line: &str) -> Value {
    let mut fr_read = Command::new(env!("CARGO_BIN_EXE_fr-read"));
    let output = fr_read
        .current_dir(folder)
        .args(line.split(' '))
        .args(["--format", "json"])
        .output()
        .unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

fn wait_for(folder: &Path, mark: &str, job: &mut Child) {
    while !folder.join(mark).exists() {
        let log =
            || String::from_utf8_lossy(&fs::read(folder.join("slurm.out")).unwrap()).into_owned();
        assert!(job.try_wait().unwrap().is_none(), "{}", log());
        thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn the_rank_and_its_host_are_named_from_the_live_job_and_then_from_the_log() {
    let Some(python) = python_with_torch() else { return };
    if !env::var("SLURM_CONF").is_ok_and(|it| it == "/run/slurm/slurm.conf") {
        if ["srun", "ip"].into_iter().all(|name| test_rig::tool(name).is_some()) {
            test_rig::run_again_inside("slurm/with-slurm");
        }
        return;
    }
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    let log = File::create(folder.join("slurm.out")).unwrap();
    let mut srun = Command::new("srun");
    srun.args(["--nodes=4", "--ntasks=4", "--time=5", "--label", "--kill-on-bad-exit"]);
    srun.arg(python).arg(real("served_job.py")).arg(folder);
    srun.env("MASTER_ADDR", "node0").env("MASTER_PORT", "29500");
    let mut job = srun.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();

    wait_for(folder, "started", &mut job);
    assert_eq!(report(folder, "--live node0:29500 --interval 2")["verdict"], "running");

    fs::write(folder.join("stall"), "").unwrap();
    wait_for(folder, "stalled", &mut job);
    thread::sleep(Duration::from_secs(2));
    let live = report(folder, "--live node0:29500 --interval 1 --save saved");
    assert_eq!(
        (&live["culprits"], &live["hosts"]["2"]),
        (&json!([2]), &json!("node2")),
        "{live:#}"
    );
    let stacks = &live["stacks"];
    assert_eq!(
        (&stacks[0]["frames"][0]["name"], &stacks[1]["ranks"]),
        (&json!("load_batch"), &json!([0, 1, 3]))
    );
    assert_eq!(report(folder, "saved"), live);
    assert_eq!(report(folder, "--live node0:25999 --interval 1")["culprits"], json!([2]));

    assert!(!job.wait().unwrap().success());
    let logged = report(folder, "slurm.out");
    assert_eq!(
        (&logged["verdict"], &logged["culprits"]),
        (&json!("hang"), &json!([])),
        "{logged:#}"
    );
    assert!(logged["findings"][0]["ranks"].as_array().unwrap().contains(&json!(2)), "{logged:#}");
    assert_eq!(logged["hosts"]["2"], "node2");
    assert_eq!(report(folder, "slurm.out saved")["culprits"], json!([2]));
}
