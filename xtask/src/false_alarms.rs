//! How often run-perf and hyperfine see a difference between two copies of one engine, and how
//! long they take to find a true 1%. Another core is loaded throughout.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::workspace::{find_tool, release_binary};

const COMPARISONS: usize = 40;
const SORTING: &str =
    "--single-threaded -e 'Array.from({length: 1e5}, (_, n) => String(n * 7919 % 100003)).sort()'";
const SEARCHES: usize = 3;
const MOST_PAIRS: u32 = 600;
const LOOPS: u32 = 2_000_000;

#[derive(Clone, Copy)]
enum Method {
    InTurn,
    Together,
    Hyperfine,
}

const METHODS: [(&str, Method); 3] = [
    ("`run-perf commands`", Method::InTurn),
    ("With `--together`", Method::Together),
    ("hyperfine", Method::Hyperfine),
];

struct Tools {
    run_perf: PathBuf,
    hyperfine: PathBuf,
    node: PathBuf,
    quickjs: PathBuf,
}

/// What one method said of one comparison.
struct Claim {
    is_alarm: bool,
    /// The second line's time over the first's.
    ratio: f64,
    pairs: u64,
}

pub(crate) fn count() -> Result<()> {
    let tools = Tools {
        hyperfine: find_tool("hyperfine").context("this needs hyperfine")?,
        node: find_tool("node").context("this needs node")?,
        run_perf: release_binary("run-perf")?,
        quickjs: release_binary("demo-shell")?,
    };
    // The temporary folder may be in memory, where copies do not differ.
    let folder = tempfile::tempdir_in(tools.run_perf.with_file_name(""))?;
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| load_a_core(&is_done));
        let result = compare_copies(&tools, folder.path())
            .and_then(|()| find_one_percent(&tools, folder.path()));
        is_done.store(true, Ordering::Relaxed);
        result
    })
}

fn compare_copies(tools: &Tools, folder: &Path) -> Result<()> {
    let engine = fs::read(&tools.node)?;
    let mut claims = METHODS.map(|_| Vec::new());
    for seed in 0..COMPARISONS {
        for ((_, method), claims) in METHODS.iter().zip(&mut claims) {
            // A linker writes a file at once, and a download in pieces. Linux caches them differently.
            for (name, piece) in [("a", engine.len()), ("b", 4096)] {
                fs::copy(&tools.node, folder.join(name))?;
                let mut copy = File::create(folder.join(name))?;
                engine.chunks(piece).try_for_each(|piece| copy.write_all(piece))?;
                copy.sync_all()?;
            }
            let lines = ["a", "b"].map(|name| format!("./{name} {SORTING}"));
            claims.push(tools.compare(
                *method,
                folder,
                &lines,
                20,
                &[&format!("--seed={seed}")],
            )?);
        }
    }
    println!(
        "| Method | False alarms in {COMPARISONS} | Median difference shown | Largest |\n|---|---|---|---|"
    );
    for ((name, _), claims) in METHODS.iter().zip(claims) {
        let alarms = claims.iter().filter(|claim| claim.is_alarm).count();
        let mut sizes =
            Vec::from_iter(claims.iter().map(|claim| claim.ratio.max(claim.ratio.recip())));
        sizes.sort_by(f64::total_cmp);
        let [median, largest] =
            [COMPARISONS / 2, COMPARISONS - 1].map(|place| 100.0 * (sizes[place] - 1.0));
        println!("| {name} | {alarms} | {median:.1}% | {largest:.1}% |");
    }
    Ok(())
}

/// A gate with no allowance runs until it has proof. hyperfine gets all the runs that the gate may take.
fn find_one_percent(tools: &Tools, folder: &Path) -> Result<()> {
    fs::copy(&tools.quickjs, folder.join("qjs"))?;
    for (name, loops) in [("a.js", LOOPS), ("b.js", LOOPS + LOOPS / 100)] {
        let script = format!(
            "(() => {{ let x = 1; for (let n = 0; n < {loops}; n++) x = (x * 31 + n) % 65521; }})()"
        );
        fs::write(folder.join(name), script)?;
    }
    let lines = ["a.js", "b.js"].map(|script| format!("./qjs {script}"));
    let cap = format!("--max-runs={MOST_PAIRS}");
    let gate = ["--fail-on-regression=0", "--gate-only=wall_time", &cap];
    println!("\n| Method | A true 1%, in {SEARCHES} tries |\n|---|---|");
    for (name, method) in METHODS {
        let runs = if matches!(method, Method::Hyperfine) { MOST_PAIRS } else { 6 };
        let mut tries = Vec::new();
        for _ in 0..SEARCHES {
            let started = Instant::now();
            let Claim { is_alarm, ratio, pairs } =
                tools.compare(method, folder, &lines, runs, &gate)?;
            let (seconds, percent) = (started.elapsed().as_secs(), 100.0 * (ratio - 1.0));
            let outcome = if is_alarm && ratio > 1.0 { "found" } else { "not found" };
            tries.push(format!("{outcome} in {seconds} s ({pairs} pairs, {percent:+.1}%)"));
        }
        println!("| {name} | {} |", tries.join("; "));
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

impl Tools {
    /// `flags` are for run-perf.
    fn compare(
        &self,
        method: Method,
        folder: &Path,
        lines: &[String; 2],
        runs: u32,
        flags: &[&str],
    ) -> Result<Claim> {
        let is_ours = !matches!(method, Method::Hyperfine);
        let mut command = Command::new(if is_ours { &self.run_perf } else { &self.hyperfine });
        match method {
            Method::InTurn => command.args(["commands", "--format=json"]).args(flags),
            Method::Together => {
                command.args(["commands", "--format=json", "--together"]).args(flags)
            }
            Method::Hyperfine => command.args(["-N", "--style=basic", "--warmup=1"]),
        };
        command.arg(format!("--runs={runs}")).args(lines).current_dir(folder);
        let output = command.stderr(Stdio::null()).output()?;
        ensure!(
            matches!(output.status.code(), Some(0 | 3 | 4)),
            "{command:?} ended with {}",
            output.status
        );
        let text = String::from_utf8(output.stdout)?;
        if is_ours { our_claim(&text) } else { hyperfines_claim(&text, &lines[0], runs) }
    }
}

/// An alarm is a change in any of the three traces.
fn our_claim(report: &str) -> Result<Claim> {
    let report: Value = serde_json::from_str(report)?;
    let rows = report["comparisons"].as_array().context("the report has no traces")?;
    Ok(Claim {
        is_alarm: rows
            .iter()
            .any(|row| row["verdict"] == "improved" || row["verdict"] == "regressed"),
        ratio: rows[0]["ratio"].as_f64().context("the report has no ratio")?,
        pairs: rows[0]["candidate"]["runs"].as_u64().unwrap_or(0),
    })
}

/// Its summary always names a winner, as in `1.08 ± 0.05 times faster`. An alarm is a range without 1.
fn hyperfines_claim(text: &str, first_line: &str, runs: u32) -> Result<Claim> {
    let (_, summary) = text.split_once("Summary\n").context("hyperfine gave no summary")?;
    let (winner, margin) = summary.split_once('\n').context("hyperfine named no winner")?;
    let words = Vec::from_iter(margin.split_whitespace());
    let (factor, spread): (f64, f64) = (words[0].parse()?, words[2].parse()?);
    let ratio = if winner.contains(first_line) { factor } else { factor.recip() };
    Ok(Claim { is_alarm: factor - spread > 1.0 + 1e-9, ratio, pairs: runs.into() })
}
