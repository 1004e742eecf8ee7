//! How often run-perf and hyperfine see a difference between a command and itself.

use std::hint::black_box;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::workspace::{find_tool, release_binary};

const COMPARISONS: usize = 40;
const LINE: &str =
    "node -e 'Array.from({length: 2e5}, (_, n) => String(n * 7919 % 100003)).sort()'";

/// What one tool said of one comparison.
struct Claim {
    is_alarm: bool,
    /// The slower side's time over the faster's.
    factor: f64,
}

pub(crate) fn count() -> Result<()> {
    let hyperfine = find_tool("hyperfine").context("this needs hyperfine")?;
    let (run_perf, is_done) = (release_binary("run-perf")?, AtomicBool::new(false));
    let claims = thread::scope(|scope| {
        scope.spawn(|| load_a_core(&is_done));
        let claims = (0..COMPARISONS).map(|seed| Ok((ours(&run_perf, seed)?, theirs(&hyperfine)?)));
        let claims: Result<(Vec<Claim>, Vec<Claim>)> = claims.collect();
        is_done.store(true, Ordering::Relaxed);
        claims
    })?;

    println!(
        "| Tool | False alarms in {COMPARISONS} | Median difference shown | Largest |\n|---|---|---|---|"
    );
    for (tool, mut claims) in [("run-perf", claims.0), ("hyperfine", claims.1)] {
        claims.sort_by(|a, b| a.factor.total_cmp(&b.factor));
        let alarms = claims.iter().filter(|claim| claim.is_alarm).count();
        let [median, largest] =
            [COMPARISONS / 2, COMPARISONS - 1].map(|place| 100.0 * (claims[place].factor - 1.0));
        println!("| {tool} | {alarms} | {median:.1}% | {largest:.1}% |");
    }
    Ok(())
}

/// Always busy, and by turns with arithmetic and with memory, as a build is.
fn load_a_core(is_done: &AtomicBool) {
    let mut rng = fastrand::Rng::with_seed(1);
    while !is_done.load(Ordering::Relaxed) {
        let (until, bytes) = (
            Instant::now() + Duration::from_millis(rng.u64(500..5000)),
            if rng.bool() { 64 << 20 } else { 64 },
        );
        while Instant::now() < until {
            black_box(vec![1_u8; bytes]);
        }
    }
}

/// An alarm is a change in any of the three traces, or in their mean.
fn ours(run_perf: &Path, seed: usize) -> Result<Claim> {
    let report = stdout(Command::new(run_perf).args([
        "commands",
        "--format=json",
        &format!("--seed={seed}"),
        LINE,
        LINE,
    ]))?;
    let report: Value = serde_json::from_str(&report)?;
    let mut rows =
        report["comparisons"].as_array().into_iter().flatten().chain([&report["overall"]]);
    let ratio = report["comparisons"][0]["ratio"].as_f64().context("the report has no ratio")?;
    Ok(Claim {
        is_alarm: rows.any(|row| row["verdict"] == "improved" || row["verdict"] == "regressed"),
        factor: ratio.max(ratio.recip()),
    })
}

/// Its summary always names a winner, as in `1.08 ± 0.05 times faster`. An alarm is a range without 1.
fn theirs(hyperfine: &Path) -> Result<Claim> {
    let text = stdout(Command::new(hyperfine).args([
        "-N",
        "--style=basic",
        "--warmup=1",
        "--runs=20",
        LINE,
        LINE,
    ]))?;
    let summary = text
        .lines()
        .find(|line| line.contains("times faster"))
        .context("hyperfine gave no summary")?;
    let words = Vec::from_iter(summary.split_whitespace());
    let (factor, spread): (f64, f64) = (words[0].parse()?, words[2].parse()?);
    Ok(Claim { is_alarm: factor - spread > 1.0 + 1e-9, factor })
}

fn stdout(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::null()).output()?;
    ensure!(output.status.success(), "{command:?} ended with {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
