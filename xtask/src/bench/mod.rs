//! Speed and memory, each as a ratio to a peer in the same run.

mod fr_read;
mod gpu_buffer;
mod growth;
mod neuron_ingest;
mod pgo_train;
mod run_perf;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use supervise::{CancelToken, Ending, Invocation};

use crate::workspace::{find_tool, printed};

const ROUNDS: usize = 15;

/// One line of the report.
struct Figure {
    what: &'static str,
    peer: &'static str,
    unit: &'static str,
    /// Ours, then the peer's.
    medians: [f64; 2],
    target: Target,
}

enum Target {
    RatioAtMost(f64),
    Under(f64),
}

/// The tools that have figures.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Tool {
    RunPerf,
    FrRead,
    PgoTrain,
    GpuBuffer,
    NeuronIngest,
    /// Every tool, at ten times its usual input
    Growth,
}

pub(crate) fn bench(
    only: Option<Tool>,
    suite: Option<&Path>,
    original: Option<&Path>,
) -> Result<()> {
    let mut figures = Vec::new();
    if only.is_none_or(|tool| tool == Tool::RunPerf) {
        figures.extend(run_perf::figures(suite)?);
    }
    if only.is_none_or(|tool| tool == Tool::FrRead) {
        figures.extend(fr_read::figures()?);
    }
    if only.is_none_or(|tool| tool == Tool::PgoTrain) {
        figures.extend(pgo_train::figures()?);
    }
    if only.is_none_or(|tool| tool == Tool::NeuronIngest) {
        figures.extend(neuron_ingest::figures(original)?);
    }
    if only.is_none_or(|tool| tool == Tool::GpuBuffer) {
        figures.extend(gpu_buffer::figures()?);
    }
    if only.is_none_or(|tool| tool == Tool::Growth) {
        growth::print_table()?;
    }
    if figures.is_empty() {
        return Ok(());
    }
    println!(
        "| Measure | Ours | Peer | Peer's | Ratio | Target | Met |\n|---|---|---|---|---|---|---|"
    );
    for Figure { what, peer, unit, medians: [ours, theirs], target } in figures {
        let ratio = ours / theirs;
        let (target, is_met) = match target {
            Target::RatioAtMost(most) => (format!("ratio at most {most}"), ratio <= most),
            Target::Under(limit) => (format!("under {limit} {unit}"), ours < limit),
        };
        let met = if is_met { "yes" } else { "NO" };
        println!(
            "| {what} | {ours:.1} {unit} | {peer} | {theirs:.1} {unit} | {ratio:.3} | {target} | {met} |"
        );
    }
    Ok(())
}

/// Measures two things in turn, so that drift touches both, after one round that does not count.
fn medians<T>(pair: [T; 2], measure: impl Fn(&mut T) -> Result<f64>) -> Result<[f64; 2]> {
    medians_of(ROUNDS, pair, measure)
}

fn medians_of<T>(
    rounds: usize,
    mut pair: [T; 2],
    measure: impl Fn(&mut T) -> Result<f64>,
) -> Result<[f64; 2]> {
    let mut samples = [Vec::new(), Vec::new()];
    for round in 0..=rounds {
        for side in [round % 2, 1 - round % 2] {
            let value = measure(&mut pair[side])?;
            samples[side].extend((round > 0).then_some(value));
        }
    }
    Ok(samples.map(|mut values| {
        values.sort_by(f64::total_cmp);
        values[rounds / 2]
    }))
}

/// Both outputs go to a file, as on a build bot.
fn milliseconds((command, exit_code): &mut (Command, i32)) -> Result<f64> {
    let log = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
    let start = Instant::now();
    let status = command.status()?;
    ensure!(status.code() == Some(*exit_code), "{command:?} ended with {status}");
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

fn peak_megabytes((invocation, exit_code): &mut (Invocation, i32)) -> Result<f64> {
    invocation.measure_memory = true;
    let output = supervise::run(invocation, &CancelToken::new())?;
    ensure!(
        output.ending == Ending::Exited(*exit_code),
        "{} {}",
        invocation.program.display(),
        output.ending
    );
    Ok(output.peak_memory.unwrap_or_default() as f64 / 1e6)
}

/// `python3` may be a version manager's wrapper, whose start-up is not Python's.
fn real_python() -> Result<PathBuf> {
    let python = find_tool("python3").context("the benchmark needs python3")?;
    printed(Command::new(python).args(["-c", "import sys; print(sys.executable)"])).map(Into::into)
}
