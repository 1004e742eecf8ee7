//! Speed and memory, each as a ratio to a peer in the same run.

mod fr_read;
mod gpu_buffer;
mod gpu_trace;
mod growth;
mod hangs;
mod large_jobs;
mod measure;
mod neuron_ingest;
mod pgo_train;
mod run_perf;

use std::path::Path;

use anyhow::Result;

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
