//! What a cycle made, as text, JSON and a page.

use anyhow::{Result, bail};
use cli_support::tool::{Format, json_text};
use cli_support::{Stream, print};
use pgo_cycle::{Gain, Outcome};
use result_compare::Verdict;
use result_report::Report;
use schemars::JsonSchema;
use serde::Serialize;

use crate::console::Console;
use crate::flags::SharedCycleFlags;

const FORMAT_VERSION: u32 = 1;

/// What `pgo-train cycle` and `pgo-train cargo` print.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Cycle<'a> {
    /// Keys may be added without changing it.
    #[schemars(extend("const" = FORMAT_VERSION))]
    format_version: u32,
    /// The merged profile.
    profile: String,
    /// A copy of the optimised binary.
    binary: String,
    /// Null if a suite's units do not say which way is better.
    gain: Option<MeasuredGain>,
    /// Whether the gain was measured on work that was trained on, which flatters it.
    on_training_work: bool,
    /// What `--lenient` let pass.
    tolerated_faults: usize,
    /// As in run-perf-report.json.
    report: &'a Report<'a>,
}

#[derive(Serialize, JsonSchema)]
struct MeasuredGain {
    /// Above 1 is better, whatever the units.
    factor: f64,
    /// A 95% interval: low, high.
    ci: Option<[f64; 2]>,
    verdict: Verdict,
}

pub(crate) fn deliver(
    outcome: &Outcome,
    flags: &SharedCycleFlags,
    console: &Console,
) -> Result<()> {
    let verification = &outcome.verification;
    if verification.is_on_training_work {
        console.warn("the gain was measured on the training work, so other work may gain less; verify on something else");
    }
    console.warn_of_tolerated(outcome.tolerated);
    let report = Report::of_two_sides(
        &verification.baseline,
        &verification.optimized,
        &verification.comparison,
        None,
    );
    let page = flags.html.as_deref().map(|path| text_file::write(path, report.html().as_bytes()));
    let gain = verification.gain();
    print(&match flags.format {
        Format::Text => as_text(outcome, &report),
        Format::Json => as_json(outcome, &report),
    })?;
    page.transpose()?;
    if gain.is_some_and(|gain| gain.verdict == Verdict::Regressed) {
        bail!(
            "the optimised build is slower than the baseline; the workloads may be unlike the verification"
        );
    }
    Ok(())
}

fn as_text(outcome: &Outcome, report: &Report) -> String {
    let table = if Stream::Stdout.has_colour() { report.coloured_text() } else { report.text() };
    let (profile, binary) = (outcome.profile.display(), outcome.binary.display());
    let gain = gain_line(outcome.verification.gain());
    format!("\n{table}\nProfile: {profile}\nBinary: {binary}\nGain: {gain}\n")
}

fn as_json(outcome: &Outcome, report: &Report) -> String {
    let gain = outcome.verification.gain().map(|gain| MeasuredGain {
        factor: gain.factor,
        ci: gain.interval.map(|ends| [ends.low, ends.high]),
        verdict: gain.verdict,
    });
    json_text(&Cycle {
        format_version: FORMAT_VERSION,
        profile: outcome.profile.display().to_string(),
        binary: outcome.binary.display().to_string(),
        gain,
        on_training_work: outcome.verification.is_on_training_work,
        tolerated_faults: outcome.tolerated,
        report,
    })
}

fn gain_line(gain: Option<Gain>) -> String {
    let Some(Gain { factor, interval, verdict, .. }) = gain else {
        return "unknown, as the suite's units do not say which way is better".to_owned();
    };
    let interval = interval
        .map(|ends| format!(" (95% interval {:.3} to {:.3})", ends.low, ends.high))
        .unwrap_or_default();
    let meaning = match verdict {
        Verdict::Improved => "which is real",
        Verdict::Regressed => "which is a real loss",
        Verdict::Unchanged => "which is no change",
        _ => "which is not proven; more runs would tell",
    };
    format!("{factor:.3} times{interval}, {meaning}")
}
