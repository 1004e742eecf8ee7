//! What a cycle made, as text, JSON and a page.

use anyhow::{Result, bail};
use cli_support::tool::{Format, json_text};
use cli_support::{Stream, print};
use display_text::{Align, printable};
use pgo_cycle::{Answers, Gain, Outcome, Stale, Verification};
use result_compare::Verdict;
use result_report::Report;
use schemars::JsonSchema;
use serde::Serialize;

use crate::console::Console;
use crate::flags::SharedCycleFlags;
use crate::shares;

const FORMAT_VERSION: u32 = 1;

/// What `pgo-train cycle` and `pgo-train cargo` print.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Cycle<'a> {
    /// Keys may be added without changing it.
    #[schemars(extend("const" = FORMAT_VERSION))]
    format_version: u32,
    /// The merged profile. For GCC it is a folder.
    profile: String,
    /// A copy of the optimised binary.
    binary: String,
    /// Copies of the shared libraries and helper programs that were built with it.
    companions: Vec<String>,
    /// Which build that is: `PGO`, or with `--try lto` perhaps `LTO` or `PGO and LTO`.
    build: String,
    /// Null if nothing was measured, or if a suite's units do not say which way is better.
    gain: Option<MeasuredGain>,
    /// Each build that was measured.
    builds: Vec<MeasuredBuild>,
    answers: Answers,
    /// Null unless the profile is a saved one.
    stale: Option<&'a Stale>,
    /// How many functions, or for GCC files too, the compiler found no profile for.
    missing_profiles: usize,
    /// Whether the gain was measured on work that was trained on, which flatters it.
    on_training_work: bool,
    /// What `--lenient` let pass.
    tolerated_faults: usize,
    /// As in run-perf-report.json. Null if nothing was measured.
    report: Option<&'a Report<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct MeasuredBuild {
    build: String,
    gain: Option<MeasuredGain>,
}

#[derive(Serialize, JsonSchema)]
struct MeasuredGain {
    /// Above 1 is better, whatever the units.
    factor: f64,
    /// A 95% interval: low, high.
    ci: Option<[f64; 2]>,
    verdict: Verdict,
}

impl From<Gain> for MeasuredGain {
    fn from(gain: Gain) -> Self {
        let ci = gain.interval.map(|ends| [ends.low, ends.high]);
        Self { factor: gain.factor, ci, verdict: gain.verdict }
    }
}

pub(crate) fn deliver(
    outcome: &Outcome,
    flags: &SharedCycleFlags,
    console: &Console,
) -> Result<()> {
    let verification = &outcome.verification;
    if verification.is_on_training_work && verification.measurement.is_some() {
        console.warn("the gain was measured on the training work, so other work may gain less; verify on something else");
    }
    console.warn_of_tolerated(outcome.tolerated);
    let report = verification.measurement.as_ref().map(|measured| {
        Report::of_two_sides(&measured.baseline, &measured.optimized, &measured.comparison, None)
    });
    let page = flags.html.as_deref().zip(report.as_ref());
    let page = page.map(|(path, report)| text_file::write(path, report.html().as_bytes()));
    print(&match flags.format {
        Format::Text => as_text(outcome, report.as_ref()),
        Format::Json => as_json(outcome, report.as_ref()),
    })?;
    page.transpose()?;
    if verification.gain().is_some_and(|gain| gain.verdict == Verdict::Regressed) {
        bail!(
            "the optimised build is slower than the baseline; the workloads may be unlike the verification"
        );
    }
    Ok(())
}

fn as_text(outcome: &Outcome, report: Option<&Report>) -> String {
    let mut lines = vec![String::new()];
    if let Some(report) = report {
        lines.push(if Stream::Stdout.has_colour() {
            report.coloured_text()
        } else {
            report.text()
        });
    }
    if outcome.verification.builds.len() > 1 {
        lines.extend(builds_table(&outcome.verification));
        lines.push(format!("\nBuild: {}", outcome.build));
    }
    lines.push(format!("Profile: {}", outcome.profile.display()));
    lines.extend(outcome.stale.as_ref().map(stale_line));
    lines.push(format!("Binary: {}", outcome.binary.display()));
    lines.extend(outcome.companions.iter().map(|path| format!("With: {}", path.display())));
    lines.push(format!("Answers: {}", answers_phrase(outcome.answers)));
    lines.push(format!("Gain: {}\n", gain_phrase(&outcome.verification)));
    lines.join("\n")
}

fn as_json(outcome: &Outcome, report: Option<&Report>) -> String {
    let verification = &outcome.verification;
    let builds = verification.builds.iter().map(|(build, gain)| MeasuredBuild {
        build: build.to_string(),
        gain: gain.map(Into::into),
    });
    json_text(&Cycle {
        format_version: FORMAT_VERSION,
        profile: outcome.profile.display().to_string(),
        binary: outcome.binary.display().to_string(),
        companions: outcome.companions.iter().map(|path| path.display().to_string()).collect(),
        build: outcome.build.to_string(),
        gain: verification.gain().map(Into::into),
        builds: builds.collect(),
        answers: outcome.answers,
        stale: outcome.stale.as_ref(),
        missing_profiles: outcome.missing_profiles,
        on_training_work: verification.is_on_training_work,
        tolerated_faults: outcome.tolerated,
        report,
    })
}

fn builds_table(verification: &Verification) -> Vec<String> {
    let columns = [
        ("Build", Align::Left),
        ("Gain", Align::Right),
        ("95% interval", Align::Right),
        ("Verdict", Align::Left),
    ];
    let rows = verification.builds.iter().map(|(build, gain)| {
        [
            Some(build.to_string()),
            gain.map(|gain| format!("{:.3}", gain.factor)),
            gain.and_then(interval),
            gain.map(|gain| gain.verdict.name().to_owned()),
        ]
        .map(Option::unwrap_or_default)
    });
    display_text::table(&columns, rows)
}

fn interval(gain: Gain) -> Option<String> {
    gain.interval.map(|ends| format!("{:.3} to {:.3}", ends.low, ends.high))
}

fn stale_line(stale: &Stale) -> String {
    let line = format!("Stale: {}", shares::staleness(stale.changed, stale.absent));
    if stale.functions.is_empty() {
        line
    } else {
        format!("{line} ({})", printable(&stale.functions.join(", ")))
    }
}

fn answers_phrase(answers: Answers) -> &'static str {
    match answers {
        Answers::Checked => "the check passed",
        Answers::Same => "the same as the baseline's, in all output that does not vary",
        _ => "not checked, since no output could be compared; give a check command",
    }
}

fn gain_phrase(verification: &Verification) -> String {
    let Some(gain) = verification.gain() else {
        return match &verification.measurement {
            None => "not measured",
            Some(_) => {
                "unknown; the table says why, or the suite's units do not say which way is better"
            }
        }
        .to_owned();
    };
    let interval = interval(gain).map(|ends| format!(" (95% interval {ends})")).unwrap_or_default();
    let meaning = match gain.verdict {
        Verdict::Improved => "which is real",
        Verdict::Regressed => "which is a real loss",
        Verdict::Unchanged => "which is no change",
        _ if verification.could_run_together => {
            "which is not proven; try --together, or more --runs"
        }
        _ => "which is not proven; more runs would tell",
    };
    format!("{:.3} times{interval}, {meaning}", gain.factor)
}
