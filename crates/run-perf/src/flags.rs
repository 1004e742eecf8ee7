//! The command line, as typed. `settings` checks it and makes it ready for use.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use platform_desktop::CpuList;
use suite_model::{Arch, UnknownArch};
use trace_extract::NameFilter;

const AFTER_HELP: &str = "\
Exit codes:
  0   Every benchmark gave its results
  1   A benchmark failed, or the duration limit was reached
  87  Could not run, or was interrupted

Examples:
  run-perf --d8-path out/x64.release/d8 JSTests.json
  run-perf --d8-compat --filter JSTests/Array/ JSTests.json
  run-perf --outdir out --outdir-secondary out-base --json-test-results new.json \\
      --json-test-results-secondary base.json JSTests.json
  run-perf check JSTests.json";

/// Runs V8-format benchmark suites
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP, max_term_width = 100)]
#[command(
    args_override_self = true,
    args_conflicts_with_subcommands = true,
    disable_help_subcommand = true
)]
pub(crate) struct Flags {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
    #[command(flatten)]
    pub(crate) run: RunFlags,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Show every problem in suites, each with its line
    #[command(
        after_help = "Exits 87 if there is an error.\n\nExample:\n  run-perf check --strict suites/*.json"
    )]
    Check(CheckFlags),
    /// Show the runnables and traces of suites
    #[command(after_help = "Example:\n  run-perf list --filter JSTests/Array/ JSTests.json")]
    List(ListFlags),
}

/// Optional paths are `OsString`s since, as in V8's runner, an empty one stands for none.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub(crate) struct RunFlags {
    /// Suite files: Hjson, or JSON5 if the name ends in .json5
    #[arg(value_name = "SUITE", required = true)]
    pub(crate) suites: Vec<PathBuf>,

    /// The engine [default: d8 in the build folder]
    #[arg(long, visible_aliases = ["d8-path", "d8"], value_name = "PATH", help_heading = "Engine")]
    pub(crate) binary_override_path: Option<PathBuf>,
    /// Holds the build folder: ARCH.release, build or Release [default: out]
    #[arg(long, value_name = "DIR", help_heading = "Engine")]
    pub(crate) outdir: Option<OsString>,
    /// Holds a baseline build, to run in turn with the first
    #[arg(long, value_name = "DIR", help_heading = "Engine")]
    pub(crate) outdir_secondary: Option<OsString>,
    /// The V8 checkout that has the outdirs and tools/
    #[arg(long, value_name = "DIR", default_value = ".", help_heading = "Engine")]
    pub(crate) workspace: PathBuf,
    /// arm, ia32, x64, arm64, riscv64, or auto for this machine's
    #[arg(long, default_value = "x64", value_parser = arch, help_heading = "Engine")]
    pub(crate) arch: Arch,
    /// More flags for the engine, split at white space. With --prof, each run's profile is summed up
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, help_heading = "Engine")]
    pub(crate) extra_flags: Option<String>,
    /// Run d8-style benchmarks on node, from PATH if no engine is given or built
    #[arg(long, help_heading = "Engine")]
    pub(crate) d8_compat: bool,
    /// Runs results processors and .py binaries [default: python3]
    #[arg(long, value_name = "PATH", help_heading = "Engine")]
    pub(crate) python: Option<PathBuf>,

    /// Run only the runnables whose names match from the start, like JSTests/TypedArrays/
    #[arg(long, value_name = "REGEX", value_parser = NameFilter::new, help_heading = "Runs")]
    pub(crate) filter: Option<NameFilter>,
    /// Run each runnable this often; 0 keeps the suite's counts
    #[arg(
        long,
        visible_alias = "repeat",
        value_name = "N",
        default_value_t = 0,
        allow_negative_numbers = true,
        help_heading = "Runs"
    )]
    pub(crate) run_count: i32,
    /// Repeat until this many standard errors fit within 0.1% of each mean; 1, 2 and 3 give 68%, 95% and 99.7%
    #[arg(long, value_name = "LEVEL", value_parser = finite, allow_negative_numbers = true, help_heading = "Runs")]
    pub(crate) confidence_level: Option<f64>,
    /// Start no run once a suite file has taken this long
    #[arg(
        long,
        value_name = "SECONDS",
        default_value_t = 7140,
        allow_negative_numbers = true,
        help_heading = "Runs"
    )]
    pub(crate) max_total_duration: i64,
    /// Run each runnable once unmeasured, unless it has run since the machine started
    #[arg(long, help_heading = "Runs")]
    pub(crate) checked_warmup: bool,
    /// Accept a run that exits with a code other than 0
    #[arg(long, help_heading = "Runs")]
    pub(crate) ignore_exit_code: bool,
    /// Print each command, and run nothing
    #[arg(long, help_heading = "Runs")]
    pub(crate) dry_run: bool,

    /// Write the results here, not to stdout
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub(crate) json_test_results: Option<OsString>,
    /// Likewise for the secondary build
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub(crate) json_test_results_secondary: Option<OsString>,
    /// Log each command too, and log even on a terminal
    #[arg(short, long, overrides_with = "quiet", help_heading = "Output")]
    pub(crate) verbose: bool,
    /// Show no log or progress, only warnings and errors
    #[arg(short, long, help_heading = "Output")]
    pub(crate) quiet: bool,

    /// Keep benchmarks on a core, or a list like 0-1,4
    #[arg(long, value_name = "CORES", help_heading = "Machine (Linux)")]
    pub(crate) affinitize: Option<CpuList>,
    /// Run benchmarks at nice -20; needs root or CAP_SYS_NICE
    #[arg(long, help_heading = "Machine (Linux)")]
    pub(crate) prioritize: bool,
    /// Run benchmarks without address randomisation; needs no root
    #[arg(long, help_heading = "Machine (Linux)")]
    pub(crate) noaslr: bool,
    /// Refused: this release cannot set the governor
    #[arg(long, value_name = "NAME", help_heading = "Machine (Linux)")]
    pub(crate) cpu_governor: Option<String>,

    /// The device to use; no effect with a desktop build
    #[arg(short, long, value_name = "SERIAL", help_heading = "Android (not in this release)")]
    pub(crate) device: Option<OsString>,
    /// Where to save logcat; no effect with a desktop build
    #[arg(long, value_name = "DIR", help_heading = "Android (not in this release)")]
    pub(crate) dump_logcats_to: Option<OsString>,

    /// V8's runner accepts this, and does nothing with it
    #[arg(long, hide = true)]
    buildbot: bool,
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

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

fn arch(name: &str) -> Result<Arch, UnknownArch> {
    if name == "auto" { Arch::host() } else { name.parse() }
}

fn finite(text: &str) -> Result<f64, &'static str> {
    trace_extract::parse_number(text)
        .filter(|number| number.is_finite())
        .ok_or("not a finite number")
}
