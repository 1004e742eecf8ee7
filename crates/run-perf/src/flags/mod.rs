//! The command line, as typed. `settings` checks it and makes it ready for use.

mod machine;
mod report;
mod run;
mod session;

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use cli_support::tool::{self, Format, count, seconds};
use suite_model::{Arch, UnknownArch};
use trace_extract::NameFilter;

pub(crate) use self::machine::{AndroidFlags, DeviceFlags, DoctorFlags, TargetFlags};
pub(crate) use self::report::{ReportFlags, ReportFormat};
pub(crate) use self::run::RunFlags;
pub(crate) use self::session::{OrderName, SessionFlags};

const AFTER_HELP: &str = "\
Exit codes:
  0   Every benchmark gave its results
  1   A benchmark failed, a trace is missing, or the duration limit was reached
  3   --fail-on-regression found a regression
  4   --fail-on-regression could not decide
  87  Could not run, or was interrupted

Examples:
  run-perf --d8-path out/x64.release/d8 JSTests.json
  run-perf --d8-compat --filter JSTests/Array/ JSTests.json
  run-perf --d8-path new/d8 --binary-secondary old/d8 --together \\
      --fail-on-regression 2 --format markdown JSTests.json
  run-perf --d8-path d8 --extra-flags --future --extra-flags-secondary '' JSTests.json
  run-perf commands 'gzip -k -f big' 'zstd -f big'
  run-perf check JSTests.json";

/// Runs V8-format benchmark suites, and says whether a change is real
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP, arg_required_else_help = true, args_conflicts_with_subcommands = true)]
pub(crate) struct Flags {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
    #[command(flatten)]
    pub(crate) run: RunFlags,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Compare the wall time, CPU time and peak memory of two command lines
    #[command(
        after_help = "Examples:\n  run-perf commands --precision 2 'node app.js' 'node --jitless app.js'\n  \
            run-perf commands --together --fail-on-regression 1 --gate-only cpu_time old/app new/app"
    )]
    Commands(Box<CommandsFlags>),
    /// Compare two results files
    #[command(
        after_help = "With a gate, exits 3 on a regression, 4 if it cannot decide, and 1 if results are missing.\n\n\
            Examples:\n  run-perf compare --paired --fail-on-regression 2 old.json new.json"
    )]
    Compare(CompareFlags),
    /// Join the results files of shards
    #[command(
        after_help = "Exits 1 if a shard is lacking.\n\nExamples:\n  run-perf merge -o new.json shards/new-*.json"
    )]
    Merge(MergeFlags),
    /// Show every problem in suites, each with its line
    #[command(
        after_help = "Exits 87 if there is an error.\n\nExamples:\n  run-perf check --strict suites/*.json"
    )]
    Check(CheckFlags),
    /// Show the runnables and traces of suites
    #[command(after_help = "Examples:\n  run-perf list --filter JSTests/Array/ JSTests.json")]
    List(ListFlags),
    /// Say what makes this machine or a device noisy, and what helps
    #[command(after_help = "Examples:\n  run-perf doctor\n  run-perf doctor --android")]
    Doctor(DoctorFlags),
    /// Put back the governors that a killed run left set
    #[command(
        after_help = "Examples:\n  sudo run-perf restore\n  run-perf restore --device emulator-5554"
    )]
    Restore(TargetFlags),
}

#[derive(Args)]
pub(crate) struct CompareFlags {
    /// The results before the change, ours or V8's
    #[arg(value_name = "BASELINE.json")]
    pub(crate) baseline: PathBuf,
    /// The results after it
    #[arg(value_name = "CANDIDATE.json")]
    pub(crate) candidate: PathBuf,
    /// The sides were measured in turn: match values by their recorded runs, or else by position
    #[arg(long)]
    pub(crate) paired: bool,
    #[command(flatten)]
    pub(crate) report: ReportFlags,
}

#[derive(Args)]
pub(crate) struct CommandsFlags {
    /// The command line before the change, as one argument
    pub(crate) baseline: String,
    /// The command line after it
    pub(crate) candidate: String,
    /// Run both lines through this shell. Otherwise /bin/sh is used, if either needs a shell
    #[arg(long, value_name = "PROGRAM")]
    pub(crate) shell: Option<PathBuf>,
    /// Run this many pairs, or with --precision or a gate at least this many [default: 20]
    #[arg(long, visible_aliases = ["repeat", "runs"], value_name = "N", value_parser = count::<NonZeroU32>, help_heading = "Runs")]
    pub(crate) run_count: Option<NonZeroU32>,
    /// First run each line this often, unmeasured
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Runs")]
    pub(crate) warmup: u32,
    /// Fail a run that takes longer
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Runs")]
    pub(crate) timeout: Option<Duration>,
    #[command(flatten)]
    pub(crate) session: SessionFlags,
}

#[derive(Args)]
pub(crate) struct MergeFlags {
    /// Results files, all of one side
    #[arg(value_name = "RESULTS.json", required = true)]
    pub(crate) parts: Vec<PathBuf>,
    /// Write the results here, not to stdout
    #[arg(short, long, visible_alias = "json-test-results", value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct CheckFlags {
    /// Suite files
    #[arg(value_name = "SUITE", required = true)]
    pub(crate) suites: Vec<PathBuf>,
    /// Check for this architecture only [default: all]
    #[arg(long, value_parser = arch)]
    pub(crate) arch: Option<Arch>,
    /// Fail on warnings too
    #[arg(long)]
    pub(crate) strict: bool,
}

#[derive(Args)]
pub(crate) struct ListFlags {
    /// Suite files
    #[arg(value_name = "SUITE", required = true)]
    pub(crate) suites: Vec<PathBuf>,
    /// arm, ia32, x64, arm64, riscv64, or auto for this machine's
    #[arg(long, default_value = "x64", value_parser = arch)]
    pub(crate) arch: Arch,
    /// Show only the runnables whose names match from the start
    #[arg(long, value_name = "REGEX", value_parser = NameFilter::new)]
    pub(crate) filter: Option<NameFilter>,
    /// How to show them
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub(crate) format: Format,
}

fn arch(name: &str) -> Result<Arch, UnknownArch> {
    if name == "auto" { Arch::host() } else { name.parse() }
}

fn finite(text: &str) -> Result<f64, &'static str> {
    trace_extract::parse_number(text)
        .filter(|number| number.is_finite())
        .ok_or("not a finite number")
}

/// Returns a fraction.
fn percent(text: &str) -> Result<f64, &'static str> {
    tool::percent(text).map(|percent| percent / 100.0)
}

fn positive_percent(text: &str) -> Result<f64, &'static str> {
    percent(text)
        .ok()
        .filter(|&fraction| fraction > 0.0)
        .ok_or("not a percentage above 0, like 2 or 0.5")
}
