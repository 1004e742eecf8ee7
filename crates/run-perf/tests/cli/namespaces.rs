//! Tests that need daemons of their own.

use std::process::Command;
use std::{env, thread};

use test_rig::{fixture, skip};

/// Runs the calling test again under a script of the fixtures, and expects it to pass there.
pub(crate) fn run_again_inside(script: &str) {
    let probe = Command::new("unshare").args(["--net", "--mount", "true"]).output();
    if !probe.is_ok_and(|it| it.status.success()) {
        return skip(&format!("root, for the namespaces of {script}"));
    }
    let mut again = Command::new(fixture(script));
    again.arg(env::current_exe().unwrap()).args(["--exact", thread::current().name().unwrap()]);
    let output = again.output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && said.contains(" 1 passed"), "{said}");
}
