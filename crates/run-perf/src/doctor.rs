//! `run-perf doctor`: what makes a machine or a device noisy, and what helps.

use std::time::Duration;

use anyhow::{Result, ensure};
use cli_support::tool::{Format, json_text};
use cli_support::{print, warn};
use display_text::printable;
use machine_noise::{Cause, Finding, Snapshot};
use platform_android::Android;
use schemars::JsonSchema;
use serde::Serialize;
use supervise::{CancelToken, Ending, Invocation};

use crate::android;
use crate::exit::Exit;
use crate::flags::DoctorFlags;

/// A shell is the one program that every machine and device has.
const WORK: &str = "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done";
const RUNS: usize = 20;
const FORMAT_VERSION: u32 = 1;

/// What `run-perf doctor` prints.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Checkup<'a> {
    /// Keys may be added without changing it.
    #[schemars(extend("const" = FORMAT_VERSION))]
    format_version: u32,
    /// The device's serial. Null for this machine.
    device: Option<&'a str>,
    findings: Vec<FindingWithHelp<'a>>,
    /// Timings of a shell loop. Null if it could not run.
    noise: Option<Noise>,
}

#[derive(Serialize, JsonSchema)]
struct FindingWithHelp<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    /// What helps, if it is noisy.
    help: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
struct Noise {
    runs: usize,
    mean_seconds: f64,
    /// The standard deviation, as a share of the mean.
    spread: f64,
}

pub(crate) fn doctor(flags: &DoctorFlags) -> Result<Exit> {
    let mut device = flags.target.device().map(|it| android::connect(it, None)).transpose()?;
    let snapshot = device
        .as_ref()
        .map_or_else(|| Snapshot::read(&flags.target.system_root), |it| it.snapshot().clone());
    let noise = measure(device.as_mut())
        .inspect_err(|error| warn(&format!("cannot measure the noise: {error:#}")))
        .ok();
    let findings = snapshot.findings();
    let help = |finding: &Finding| {
        (finding.is_noisy == Some(true)).then(|| help(finding.cause, device.as_ref()))
    };

    let text = if matches!(flags.format, Format::Json) {
        let with_help = |finding| FindingWithHelp { finding, help: help(finding) };
        json_text(&Checkup {
            format_version: FORMAT_VERSION,
            device: device.as_ref().map(Android::serial),
            findings: findings.iter().map(with_help).collect(),
            noise,
        })
    } else {
        let line = |finding: &Finding| {
            let verdict =
                finding.is_noisy.map_or("", |is_noisy| if is_noisy { "noisy" } else { "fine" });
            let help = help(finding).map_or(String::new(), |help| format!("{:24}{help}\n", ""));
            format!("{:17}{verdict:7}{}\n{help}", name(finding.cause), printable(&finding.state))
        };
        findings.iter().map(line).chain(noise.map(|it| advice(&it))).collect()
    };
    print(&text)?;
    Ok(Exit::Fine)
}

/// The first run does not count.
fn measure(mut device: Option<&mut Android>) -> Result<Noise> {
    let (mut seconds, cancel) = (Vec::new(), CancelToken::new());
    for _ in 0..=RUNS {
        let output = match &mut device {
            Some(device) => device.time_script(WORK, &cancel)?,
            None => supervise::run(&Invocation::new("/bin/sh", ["-c", WORK]), &cancel)?,
        };
        ensure!(output.ending == Ending::Exited(0), "the shell {}", output.ending);
        seconds.push(output.duration.as_secs_f64());
    }
    let mean = seconds[1..].iter().sum::<f64>() / RUNS as f64;
    let variance =
        seconds[1..].iter().map(|it| (it - mean).powi(2)).sum::<f64>() / (RUNS - 1) as f64;
    ensure!(mean > 0.0, "the runs took no time");
    // Digits below a nanosecond mean nothing.
    let mean_seconds = Duration::from_secs_f64(mean).as_secs_f64();
    Ok(Noise { runs: RUNS, mean_seconds, spread: variance.sqrt() / mean })
}

fn advice(Noise { runs, mean_seconds, spread }: &Noise) -> String {
    // A pair's difference has twice a run's variance, and a 95% interval reaches about two standard errors.
    let pairs = (8.0 * (spread * 100.0).powi(2)).ceil().max(3.0);
    format!(
        "\n{runs} runs of a loop of {:.0} ms varied by {:.1}%. With such noise, an interval of ±1% takes about \
         {pairs} pairs.\n--precision PCT finds the number for your own benchmarks.\n",
        mean_seconds * 1e3,
        spread * 100.0
    )
}

fn name(cause: Cause) -> &'static str {
    match cause {
        Cause::Governor => "Governor",
        Cause::Turbo => "Turbo",
        Cause::Smt => "SMT",
        Cause::Load => "Load",
        Cause::Battery => "Battery",
        Cause::Heat => "Heat",
        _ => "Virtual machine",
    }
}

fn help(cause: Cause, device: Option<&Android>) -> &'static str {
    match (cause, device.map(Android::is_root)) {
        (Cause::Governor, None) => "Use --cpu-governor performance.",
        (Cause::Governor, Some(true)) => "A run sets it to performance by itself.",
        (Cause::Governor, Some(false)) => {
            "A run can set it only with root, as on a userdebug build."
        }
        (Cause::Turbo, _) => "Turn it off, or run the sides in turn with --binary-secondary.",
        (Cause::Smt, None) => {
            "Use --affinitize with one thread of a core, and keep its sibling idle."
        }
        (Cause::Load, None) => {
            "Stop other work, or use --prioritize, and --affinitize with an idle core."
        }
        (Cause::Load, Some(_)) => {
            "Close apps and go into flight mode. --precision adds runs for what is left."
        }
        (Cause::Battery, _) => "Plug it in.",
        (Cause::Heat, None) => "Let it cool, and run the sides in turn with --binary-secondary.",
        (Cause::Heat, Some(_)) => "Use --max-temperature, which waits before each run.",
        _ => "Give a baseline with --binary-secondary, and use --together or --precision.",
    }
}
