//! The flags of `cycle`, most of which `cargo` shares.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use cli_support::OutputKind;
use cli_support::tool::{Format, count};

use super::TrainingFlags;

#[derive(Args)]
pub(crate) struct CycleFlags {
    /// The plan
    #[arg(value_name = "PLAN.json5")]
    pub(crate) plan: PathBuf,
    #[command(flatten)]
    pub(crate) shared: SharedCycleFlags,
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub(crate) struct SharedCycleFlags {
    #[command(flatten)]
    pub(crate) training: TrainingFlags,
    /// Also build with link-time optimisation, compare all the builds, and deliver the best
    #[arg(long = "try", value_enum, value_name = "WHAT")]
    pub(crate) technique: Option<Technique>,
    /// Measure the builds at the same time on one core, so that noise hits them alike
    #[arg(long)]
    pub(crate) together: bool,
    /// Check the optimised build's answers, but do not measure its gain
    #[arg(long, conflicts_with_all = ["technique", "together", "runs", "html"])]
    pub(crate) no_measure: bool,
    /// Measure the gain in this many pairs of runs [default: 20, unless a plan or suite says]
    #[arg(long, visible_alias = "run-count", value_name = "N", value_parser = count::<NonZeroU32>)]
    pub(crate) runs: Option<NonZeroU32>,
    /// Also write a page with the comparison
    #[arg(long, value_name = "FILE")]
    pub(crate) html: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub(crate) format: Format,
    /// Show the output of builds and workloads
    #[arg(short, long, overrides_with = "quiet")]
    pub(crate) verbose: bool,
    /// Show no progress, only warnings and errors
    #[arg(short, long)]
    pub(crate) quiet: bool,

    /// Run one stage: build with instrumentation, train that build, or build from a saved profile
    #[arg(long, value_enum, help_heading = "Stages")]
    pub(crate) stage: Option<Stage>,
    /// The profile that `train` writes and `build` reads [default: in the work folder]
    #[arg(long, value_name = "PATH", requires = "stage", help_heading = "Stages")]
    pub(crate) profile_data: Option<PathBuf>,
    /// Fail `build` if more of the profile's counts no longer fit the code [default: 50]
    #[arg(long, value_name = "PERCENT", requires = "stage", value_parser = share, help_heading = "Stages")]
    pub(crate) max_stale: Option<f64>,
}

impl SharedCycleFlags {
    pub(crate) fn page(&self) -> Option<(&Path, OutputKind)> {
        self.html.as_deref().map(|path| (path, OutputKind::Page))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Stage {
    Instrument,
    Train,
    Build,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Technique {
    Lto,
}

fn share(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim_end_matches('%').parse().ok().filter(|it| (0.0..=100.0).contains(it));
    percent.map(|percent: f64| percent / 100.0).ok_or("not a percentage from 0 to 100")
}
