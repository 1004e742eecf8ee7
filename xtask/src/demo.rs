use std::ffi::OsString;
use std::fs;

use anyhow::Result;
use serde_json::json;

use crate::quickjs;
use crate::workspace::{command, release_binary, root, run};

/// The collector then never starts, which trades memory for time.
const CANDIDATE: &str = "--gc-threshold=4000000000";

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Demo {
    /// Compare it with and without its cycle collector
    Compare,
    /// Optimise it by a profile; needs clang-19
    Pgo,
}

pub(crate) fn compare(flags: &[OsString]) -> Result<()> {
    println!("Building run-perf and QuickJS. The first time, this takes a few minutes.");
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
        .args(["--together", "--progress", "--format", "text", "--html"])
        .arg(&page)
        .args(flags)
        .arg("fixtures/demo/Demo.json"))?;
    println!("The intervals and samples are in {}", page.display());
    Ok(())
}

pub(crate) fn pgo(flags: &[OsString]) -> Result<()> {
    let build = [quickjs::build_command()?, vec!["{flags}".to_owned()]].concat();
    let (pgo_train, scripts) = (release_binary("pgo-train")?, root().join("fixtures/demo"));
    let work =
        |script: &str| json!(["{binary}", "-I", scripts.join("fixed.js"), scripts.join(script)]);
    let plan = json!({
        "compiler": "clang",
        "build": build,
        "binary": "qjs",
        "workloads": (["numeric.js", "data.js"].map(|script| json!({"name": script, "command": work(script)}))),
        "balance": true,
        "verify": {"command": work("objects.js"), "runs": 30},
    });
    let folder = pgo_train.with_file_name("demo-pgo");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("pgo.json5"), format!("{plan:#}"))?;
    run(command(pgo_train).arg("cycle").args(flags).arg(folder.join("pgo.json5")))
}
