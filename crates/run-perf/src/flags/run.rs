use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::Args;
use cli_support::tool::{Words, count, words};
use result_tracker::Shard;
use suite_model::Arch;
use trace_extract::NameFilter;

use super::{AndroidFlags, SessionFlags, arch, finite};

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
    /// A baseline engine, to run in turn with the first
    #[arg(long, value_name = "PATH", help_heading = "Engine")]
    pub(crate) binary_secondary: Option<PathBuf>,
    /// The V8 checkout that has the outdirs and tools/
    #[arg(long, value_name = "DIR", default_value = ".", help_heading = "Engine")]
    pub(crate) workspace: PathBuf,
    /// arm, ia32, x64, arm64, riscv64, or auto for this machine's
    #[arg(long, default_value = "x64", value_parser = arch, help_heading = "Engine")]
    pub(crate) arch: Arch,
    /// More flags for the engine, split at white space. With --prof, each run's profile is summed up
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, help_heading = "Engine")]
    pub(crate) extra_flags: Option<String>,
    /// The baseline's flags, in place of --extra-flags. Give '' to compare against none
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, help_heading = "Engine")]
    pub(crate) extra_flags_secondary: Option<String>,
    /// Run d8-style benchmarks on node, from PATH if no engine is given or built
    #[arg(long, help_heading = "Engine")]
    pub(crate) d8_compat: bool,
    /// Runs results processors and .py binaries [default: python3]
    #[arg(long, value_name = "PATH", help_heading = "Engine")]
    pub(crate) python: Option<PathBuf>,

    /// Run only the runnables whose names match from the start, like JSTests/TypedArrays/
    #[arg(long, value_name = "REGEX", value_parser = NameFilter::new, help_heading = "Runs")]
    pub(crate) filter: Option<NameFilter>,
    /// Run the Ith of N parts of the runnables, from 1. `run-perf merge` joins the results
    #[arg(long, value_name = "I/N", help_heading = "Runs")]
    pub(crate) shard: Option<Shard>,
    /// Run each runnable this often, or with --precision or a gate at least this often; 0 keeps the suite's counts
    #[arg(
        long,
        visible_aliases = ["repeat", "runs"],
        value_name = "N",
        default_value_t = 0,
        allow_negative_numbers = true,
        help_heading = "Runs"
    )]
    pub(crate) run_count: i32,
    /// Repeat until this many standard errors fit within 0.1% of each mean; 1, 2 and 3 give 68%, 95% and 99.7%
    #[arg(long, value_name = "LEVEL", value_parser = finite, allow_negative_numbers = true, conflicts_with = "precision", help_heading = "Runs")]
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

    #[command(flatten)]
    pub(crate) session: SessionFlags,

    /// Run N shards as a Slurm job array, then merge them and report once
    #[arg(long, value_name = "N", value_parser = count::<NonZeroU32>, conflicts_with = "shard", help_heading = "Slurm")]
    pub(crate) slurm: Option<NonZeroU32>,
    /// More flags for sbatch, such as '--partition=bench --time=60'
    #[arg(long, value_name = "FLAGS", value_parser = words, allow_hyphen_values = true, requires = "slurm", help_heading = "Slurm")]
    pub(crate) sbatch: Option<Words>,
    /// Be one task of that array, with its files in this folder
    #[arg(long, hide = true, requires = "slurm")]
    pub(crate) task_folder: Option<PathBuf>,

    #[command(flatten)]
    pub(crate) android: AndroidFlags,

    /// V8's runner accepts this, and does nothing with it
    #[arg(long, hide = true)]
    buildbot: bool,
}

impl RunFlags {
    pub(crate) fn has_two_sides(&self) -> bool {
        crate::settings::given(&self.outdir_secondary).is_some()
            || self.binary_secondary.is_some()
            || self.extra_flags_secondary.is_some()
    }
}
