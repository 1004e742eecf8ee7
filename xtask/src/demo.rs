use std::ffi::OsString;

use anyhow::Result;

use crate::workspace::{command, release_binary, run};

pub(crate) fn demo(flags: &[OsString]) -> Result<()> {
    let (run_perf, engine) = (release_binary("run-perf")?, release_binary("demo-shell")?);
    run(command(run_perf).arg("--d8-path").arg(engine).args(flags).arg("fixtures/demo/Demo.json"))
}
