use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum};
use cli_support::tool::count;
use platform_desktop::CpuList;

use super::{ReportFlags, SideFlags, harness, positive_percent};

/// What all that runs benchmarks takes.
#[derive(Args)]
#[command(about = None, long_about = None)]
#[command(group(ArgGroup::new("stopping_rule").args(["precision", "fail_on_regression"]).multiple(true)))]
pub(crate) struct SessionFlags {
    #[command(flatten)]
    pub(crate) sides: SideFlags,

    /// Take the traces from what this harness prints
    #[arg(long, value_name = "FORMAT", value_parser = harness(), help_heading = "Traces")]
    pub(crate) read: Option<harness_output::Format>,
    /// Add each process's wall time, CPU time and peak memory. A line without --read always has them
    #[arg(long, help_heading = "Traces")]
    pub(crate) measure: bool,
    /// Add this count, from the hardware's counters or else from valgrind's cachegrind
    #[arg(long, value_name = "WHAT", value_parser = ["instructions"], help_heading = "Traces")]
    pub(crate) count: Option<String>,
    /// List the functions whose instructions moved most; needs valgrind
    #[arg(long, help_heading = "Traces")]
    pub(crate) why: bool,

    /// Repeat until each 95% interval is within ±PCT percent
    #[arg(long, value_name = "PCT", value_parser = positive_percent, help_heading = "Runs")]
    pub(crate) precision: Option<f64>,
    /// The most runs that --precision or a gate may take for one runnable
    #[arg(
        long,
        value_name = "N",
        default_value = "120",
        value_parser = count::<NonZeroU32>,
        requires = "stopping_rule",
        help_heading = "Runs"
    )]
    pub(crate) max_runs: NonZeroU32,
    /// Run all sides at once on one core, so that they meet the same noise. Commands run more often than is counted
    #[arg(long, help_heading = "Runs")]
    pub(crate) together: bool,
    /// Which side goes first in each round: each equally often, or always the last
    #[arg(long, value_enum, default_value_t = OrderName::Balanced, help_heading = "Runs")]
    pub(crate) order: OrderName,
    /// Random seed for the order within rounds
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Runs")]
    pub(crate) seed: u64,
    /// Add each finished run to this file, so that a kill loses none
    #[arg(long, value_name = "FILE", help_heading = "Runs")]
    pub(crate) journal: Option<PathBuf>,
    /// Go on from the journal, or start it if there is none
    #[arg(long, requires = "journal", help_heading = "Runs")]
    pub(crate) resume: bool,
    /// Accept a run that exits with a code other than 0, if all sides give the same
    #[arg(long, help_heading = "Runs")]
    pub(crate) ignore_exit_code: bool,
    /// Print each command, and run nothing
    #[arg(short = 'n', long, help_heading = "Runs")]
    pub(crate) dry_run: bool,

    /// Write the results to this file
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub(crate) json_test_results: Option<OsString>,
    /// Write the baseline's results to this file
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub(crate) json_test_results_secondary: Option<OsString>,
    /// Write a results file for each side to this folder
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    pub(crate) results_dir: Option<PathBuf>,
    /// Record this commit in the results [default: git's HEAD for the engine, or for the current folder]
    #[arg(long, value_name = "REV", help_heading = "Output")]
    pub(crate) revision: Option<String>,
    /// Log each command too, and log even on a terminal
    #[arg(short, long, overrides_with = "quiet", help_heading = "Output")]
    pub(crate) verbose: bool,
    /// Show no log or progress, only warnings and errors
    #[arg(short, long, help_heading = "Output")]
    pub(crate) quiet: bool,
    /// Show progress in place of the log, even in a file or a pipe
    #[arg(long, conflicts_with_all = ["quiet", "verbose"], help_heading = "Output")]
    pub(crate) progress: bool,

    #[command(flatten)]
    pub(crate) report: ReportFlags,

    /// Keep benchmarks on a core, or a list like 0-1,4
    #[arg(long, value_name = "CORES", help_heading = "Machine (Linux)")]
    pub(crate) affinitize: Option<CpuList>,
    /// Run benchmarks at nice -20; needs root or CAP_SYS_NICE
    #[arg(long, help_heading = "Machine (Linux)")]
    pub(crate) prioritize: bool,
    /// Run benchmarks without address randomisation; needs no root
    #[arg(long, help_heading = "Machine (Linux)")]
    pub(crate) noaslr: bool,
    /// Set every CPU's governor, such as performance, and put each back afterwards; needs root
    #[arg(long, value_name = "NAME", help_heading = "Machine (Linux)")]
    pub(crate) cpu_governor: Option<String>,
    /// Root directory for /sys and /run
    #[arg(long, value_name = "DIR", default_value = "/", help_heading = "Machine (Linux)")]
    pub(crate) system_root: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum OrderName {
    Balanced,
    Fixed,
}
