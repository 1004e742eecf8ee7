//! The command line, as typed. `settings` checks it and makes it ready for use.

mod lines;
mod machine;
mod report;
mod revisions;
mod run;
mod session;
mod sides;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use cli_support::tool::{self, Format, count};
use suite_model::{Arch, UnknownArch};
use trace_extract::NameFilter;

pub(crate) use self::lines::{CommandsFlags, LineFlags};
pub(crate) use self::machine::{AndroidFlags, DeviceFlags, DoctorFlags, TargetFlags};
pub(crate) use self::report::{ReportFlags, ReportFormat};
pub(crate) use self::revisions::{BisectFlags, RevisionsFlags, WorkFlags};
pub(crate) use self::run::RunFlags;
pub(crate) use self::session::{OrderName, SessionFlags};
pub(crate) use self::sides::SideFlags;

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
  run-perf --d8-path d8 --parameter mb=8,16,32 --extra-flags '--max-semi-space-size={mb}' \\
      JSTests.json
  run-perf commands 'gzip -k -f big' 'zstd -f big'
  run-perf revisions main --build make --read auto --command ./bench
  run-perf check JSTests.json";

/// Runs benchmarks, V8's suites among them, and says whether a change is real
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
    /// Compare command lines, by their time and memory or by what their harness prints
    #[command(after_help = "Examples:
  run-perf commands --precision 2 'node app.js' 'node --jitless app.js'
  run-perf commands --read auto old/bench new/bench
  run-perf commands --parameter level=1,3,9 'zstd -f -{level} big' --html sweep.html
  run-perf commands --together --fail-on-regression 1 --gate-only cpu_time old/app new/app")]
    Commands(Box<CommandsFlags>),
    /// Build revisions of a git repository apart, and compare them
    #[command(after_help = "Examples:
  run-perf revisions main --build make --command './app big.txt' --why
  run-perf revisions main~100..main --build make --read auto --command ./bench --history results
  run-perf revisions v1.0 v1.1 main --build 'go test -c -o bench' --read go \\
      --command './bench -test.bench .'
  run-perf revisions main --build 'tools/dev/gm.py x64.release.d8' \\
      --engine out/x64.release/d8 --suite JSTests.json")]
    Revisions(Box<RevisionsFlags>),
    /// Find the commit that changed a benchmark
    #[command(
        after_help = "Exits 0 with a culprit, and 4 without. With a gate it exits as that does for the two ends.
After a kill, the same command goes on where it was.

Examples:
  run-perf bisect v1.0 main --build make --command './app big.txt' --why
  run-perf bisect v1.0 main --build make --read auto --command ./bench --trace BM_Parse"
    )]
    Bisect(Box<BisectFlags>),
    /// Compare results files, or the saved output of a harness
    #[command(
        after_help = "With a gate, exits 3 on a regression, 4 if it cannot decide, and 1 if results are missing.

Examples:
  run-perf compare --paired --fail-on-regression 2 old.json new.json
  run-perf compare old.txt new.txt"
    )]
    Compare(CompareFlags),
    /// Find the steps in a folder of results, one or more for each commit
    #[command(
        after_help = "With a gate, exits 3 on a regression among the latest commits, and 4 if it cannot decide.
Exits 1 if a results file is damaged. With a gate, only the newest counts.

Examples:
  run-perf history results --html history.html
  run-perf history results --fail-on-regression 3 --latest 10"
    )]
    History(HistoryFlags),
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
    /// The file from before the change: our results, V8's, or a harness's output
    pub(crate) baseline: PathBuf,
    /// Those to compare with it
    #[arg(value_name = "CANDIDATE", required = true)]
    pub(crate) candidates: Vec<PathBuf>,
    /// Look only for this harness's results
    #[arg(long, value_name = "FORMAT", default_value = "auto", value_parser = harness())]
    pub(crate) read: harness_output::Format,
    /// The sides were measured in turn: match values by their recorded runs, or else by position
    #[arg(long)]
    pub(crate) paired: bool,
    #[command(flatten)]
    pub(crate) report: ReportFlags,
}

#[derive(Args)]
#[command(mut_arg("html", |flag| flag.help("Also write a page with the steps, and each trace's chart")))]
#[command(mut_arg("tolerance", |flag| flag.help("Report no step within ±PCT percent")))]
pub(crate) struct HistoryFlags {
    /// Our results files, V8's, or the output of harnesses, at any depth
    #[arg(value_name = "DIR")]
    pub(crate) folder: PathBuf,
    /// Look only for this harness's results
    #[arg(long, value_name = "FORMAT", default_value = "auto", value_parser = harness())]
    pub(crate) read: harness_output::Format,
    #[command(flatten)]
    pub(crate) report: ReportFlags,
    /// Gate on the steps at so many of the newest commits
    #[arg(long, value_name = "N", default_value = "5", value_parser = count::<NonZeroUsize>, requires = "fail_on_regression", help_heading = "Gate")]
    pub(crate) latest: NonZeroUsize,
    /// Link each commit to this address, with its hash added [default: what the files record]
    #[arg(long, value_name = "URL", help_heading = "Output")]
    pub(crate) commit_url: Option<String>,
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

fn harness() -> impl TypedValueParser<Value = harness_output::Format> {
    PossibleValuesParser::new(harness_output::Format::names()).try_map(|name| name.parse())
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
