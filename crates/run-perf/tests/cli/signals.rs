use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use test_rig::{assert_ends, wait_for_pid};

use crate::desk::{Desk, MEASURE};

/// Returns once the third run has forked a child and hangs. `wrapper` starts the tool.
fn hanging(wrapper: &[&str]) -> (Desk, Child) {
    let third = ["--pid=engine", "--fork=child", "--hang"].map(|step| ["--on=3", step]);
    let flags = [&["--log=calls", "--print=A: {n}"][..], third.as_flattened()].concat();
    let desk = Desk::with_suite(json!({"run_count": 5, "flags": flags}));
    let tool = desk.command(MEASURE);
    let mut command = Command::new("env");
    command.args(wrapper).arg(tool.get_program()).args(tool.get_args()).current_dir(&desk.path);
    let child =
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_for_pid(&desk.path.join("child"));
    (desk, child)
}

fn assert_none_alive(desk: &Desk) {
    assert_ends(&desk.path.join("engine"));
    assert_ends(&desk.path.join("child"));
}

#[test]
fn a_signal_ends_the_benchmark_and_keeps_the_finished_runs() {
    let hang_up = Some(Signal::HUP).filter(|signal| !supervise::is_signal_ignored(signal.as_raw()));
    for signal in [Signal::INT, Signal::TERM, Signal::QUIT, Signal::USR1].into_iter().chain(hang_up)
    {
        let (desk, mut tool) = hanging(&[]);
        kill_process(Pid::from_child(&tool), signal).unwrap();
        assert_eq!(tool.wait().unwrap().code(), Some(87));
        assert_eq!(desk.values("r.json"), json!({"S/A": [1.0, 2.0]}));
        assert_eq!(
            desk.json("r.json")["errors"],
            json!(["Stopped: interrupted. Not run: S (after run 2)."])
        );
        assert_none_alive(&desk);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn even_sigkill_leaves_no_benchmark_alive() {
    let (desk, mut tool) = hanging(&[]);
    tool.kill().and_then(|()| tool.wait()).unwrap();
    assert_none_alive(&desk);
}

#[test]
fn under_nohup_a_hang_up_changes_nothing() {
    let (desk, mut tool) = hanging(&["nohup"]);
    kill_process(Pid::from_child(&tool), Signal::HUP).unwrap();
    let engine = Pid::from_raw(wait_for_pid(&desk.path.join("engine")).cast_signed()).unwrap();
    kill_process(engine, Signal::KILL).unwrap();
    assert_eq!(tool.wait().unwrap().code(), Some(1));
    assert_eq!(desk.values("r.json"), json!({"S/A": [1.0, 2.0, 4.0, 5.0]}));
    assert_none_alive(&desk);
}

#[test]
fn a_log_that_nobody_reads_does_not_block_a_signal() {
    let desk = Desk::with_suite(
        json!({"flags": ["--log=calls", "--print=A: 1", "--on=2", "--pid=engine", "--on=2", "--flood=5"], "run_count": 1_000_000}),
    );
    let mut tool = desk.command(MEASURE).stderr(Stdio::piped()).spawn().unwrap();
    assert_ends(&desk.path.join("engine"));
    kill_process(Pid::from_child(&tool), Signal::TERM).unwrap();
    assert_eq!(tool.wait().unwrap().code(), Some(87));
    assert_eq!(desk.values("r.json")["S/A"][0], 1.0);
}

#[test]
fn a_run_whose_processor_is_interrupted_still_counts() {
    let desk = Desk::with_suite(json!({"results_processor": "p.sh"}));
    desk.write("p.sh", "[ -e pid ] || { echo $$ > pid; exec sleep 60; }; cat");
    let mut tool = desk
        .command(&format!("{MEASURE} -q --python /bin/sh"))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_for_pid(&desk.path.join("pid"));
    kill_process(Pid::from_child(&tool), Signal::TERM).unwrap();
    assert_eq!(
        (tool.wait().unwrap().code(), desk.values("r.json")),
        (Some(87), json!({"S/A": [1.0]}))
    );
}

#[test]
fn a_run_that_spans_a_stop_is_repeated() {
    let desk = Desk::with_suite(json!({"flags": []}));
    let first =
        "[ -e pid ] || { echo $$ >pid; until [ -e go ]; do sleep 0.01; done; echo A: 9; exit; }";
    desk.write("d8", format!("#!/bin/sh\n{first}\necho A: 1"));
    let mut tool = desk.command(MEASURE).stderr(Stdio::null()).spawn().unwrap();
    wait_for_pid(&desk.path.join("pid"));
    for signal in [Signal::STOP, Signal::CONT] {
        kill_process(Pid::from_child(&tool), signal).unwrap();
    }
    desk.write("go", "");
    assert_eq!(
        (tool.wait().unwrap().code(), desk.values("r.json")),
        (Some(0), json!({"S/A": [1.0, 1.0]}))
    );
}
