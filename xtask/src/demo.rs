use std::ffi::OsString;

use anyhow::Result;

use crate::workspace::{command, release_binary, run};

/// The collector then never starts, which trades memory for time.
const CANDIDATE: &str = "--gc-threshold=4000000000";

pub(crate) fn demo(flags: &[OsString]) -> Result<()> {
    let (run_perf, engine) = (release_binary("run-perf")?, release_binary("demo-shell")?);
    let page = run_perf.with_file_name("demo.html");
    println!("Does QuickJS do better without its cycle collector?");
    let mut command = command(run_perf);
    command.arg("--d8-path").arg(engine).args([
        "--extra-flags",
        CANDIDATE,
        "--extra-flags-secondary",
        "",
    ]);
    run(command
        .args(["--format", "text", "--html"])
        .arg(&page)
        .args(flags)
        .arg("fixtures/demo/Demo.json"))?;
    println!("The intervals and samples are in {}", page.display());
    Ok(())
}
