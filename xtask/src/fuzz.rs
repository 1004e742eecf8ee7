//! Runs the targets in `fixtures/fuzz` under libFuzzer, one after another.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::workspace::{cargo, root, run};

const MANIFEST: &str = "--manifest-path fixtures/fuzz/Cargo.toml";
/// A search may take 10 s before it is abandoned, so only what takes far longer is a hang.
const LIMITS: [&str; 4] =
    ["-rss_limit_mb=1024", "-malloc_limit_mb=512", "-timeout=30", "-print_final_stats=1"];

pub(crate) fn fuzz(only: Option<&str>, seconds: u32) -> Result<()> {
    let mut targets = targets()?;
    if let Some(only) = only {
        ensure!(targets.iter().any(|it| it == only), "the targets are {}", targets.join(", "));
        targets = vec![only.to_owned()];
    }
    let is_installed = cargo("fuzz --version").output().is_ok_and(|it| it.status.success());
    ensure!(is_installed, "cargo-fuzz is missing: run `cargo install --locked cargo-fuzz`");
    run(in_shared_folder("run --example seeds").arg(work().join("corpus")))?;

    let mut failed = Vec::new();
    for target in targets {
        run(&mut cargo_fuzz("build", &target))?;
        if !survives(&target, seconds)? {
            failed.push(target);
        }
    }
    let findings = work().join("findings");
    ensure!(failed.is_empty(), "{} failed, on inputs in {}", failed.join(", "), findings.display());
    println!("Nothing was found in {seconds} s for each target.");
    Ok(())
}

/// The crate is outside the workspace, so nothing else would notice if it stopped compiling.
pub(crate) fn lint() -> Result<()> {
    run(&mut cargo(&format!("fmt {MANIFEST} --check")))?;
    if !cfg!(unix) {
        // One target has a shell script for the explorer.
        return Ok(());
    }
    run(in_shared_folder("clippy --all-targets").args(["--", "--deny", "warnings"]))
}

fn survives(target: &str, seconds: u32) -> Result<bool> {
    let [corpus, findings] = ["corpus", "findings"].map(|kind| work().join(kind).join(target));
    fs::create_dir_all(&corpus).and_then(|()| fs::create_dir_all(&findings))?;
    // Most targets write files, and some wait for the disk.
    let scratch = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir())?;

    let mut fuzzer = cargo_fuzz("run", target);
    fuzzer.arg(corpus).arg("--").args(LIMITS).arg(format!("-max_total_time={seconds}"));
    fuzzer.arg(format!("-artifact_prefix={}/", findings.display()));
    // Otherwise a few large inputs take most of the time.
    fuzzer.arg("-entropic_scale_per_exec_time=1");
    let dictionary = format!("fixtures/fuzz/dictionaries/{target}.dict");
    fuzzer.args(root().join(&dictionary).exists().then(|| format!("-dict={dictionary}")));
    fuzzer
        .env("TMPDIR", scratch.path())
        .env("LSAN_OPTIONS", "detect_leaks=0:malloc_context_size=0");
    let status = fuzzer.status().context("cannot start cargo-fuzz")?;

    // cargo-fuzz makes these even when findings go elsewhere.
    let unused = root().join("fixtures/fuzz/artifacts");
    let _ = fs::remove_dir(unused.join(target)).and_then(|()| fs::remove_dir(unused));
    Ok(status.success())
}

/// libFuzzer sees allocations only through a sanitizer, and that for leaks costs least.
fn cargo_fuzz(action: &str, target: &str) -> Command {
    let mut cargo = cargo(&format!("fuzz {action} --fuzz-dir fixtures/fuzz --sanitizer leak"));
    cargo.args(["--codegen-units", "16", "--target-dir"]).arg(work().join("build")).arg(target);
    cargo.env("RUSTC_BOOTSTRAP", "1");
    cargo
}

/// Without libFuzzer, and reusing what the workspace has built.
fn in_shared_folder(action: &str) -> Command {
    let mut cargo = cargo(&format!("{action} {MANIFEST} --locked --no-default-features"));
    cargo.arg("--target-dir").arg(root().join("target"));
    cargo
}

fn targets() -> Result<Vec<String>> {
    let mut targets = Vec::new();
    for file in fs::read_dir(root().join("fixtures/fuzz/src/bin"))? {
        targets.extend(file?.path().file_stem().map(|stem| stem.to_string_lossy().into_owned()));
    }
    targets.sort();
    Ok(targets)
}

fn work() -> PathBuf {
    root().join("target/fuzz")
}
