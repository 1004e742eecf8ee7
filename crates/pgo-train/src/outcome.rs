//! What a cycle made, as text, JSON and a page.

use anyhow::{Result, bail};
use cli_support::tool::Format;
use cli_support::{Stream, print};
use pgo_cycle::{Gain, Outcome};
use result_compare::Verdict;
use result_report::Report;
use serde_json::{Value, json};

use crate::console::Console;
use crate::flags::SharedCycleFlags;

/// Keys may be added without changing it.
const FORMAT_VERSION: u32 = 1;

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
        Format::Json => format!("{:#}\n", as_json(outcome, &report)?),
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

fn as_json(outcome: &Outcome, report: &Report) -> Result<Value> {
    let gain = outcome.verification.gain().map(|Gain { factor, interval, verdict, .. }| {
        json!({"factor": factor, "ci": interval.map(|ends| [ends.low, ends.high]), "verdict": verdict.name()})
    });
    Ok(json!({
        "format_version": FORMAT_VERSION,
        "profile": outcome.profile.to_string_lossy(),
        "binary": outcome.binary.to_string_lossy(),
        "gain": gain,
        "on_training_work": outcome.verification.is_on_training_work,
        "tolerated_faults": outcome.tolerated,
        "report": serde_json::from_str::<Value>(&report.json())?,
    }))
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
