use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use cli_support::tool::{count, seconds};

use super::SessionFlags;

#[derive(Args)]
pub(crate) struct CommandsFlags {
    /// Command lines, each as one argument. The first is the baseline
    #[arg(value_name = "LINE", required = true)]
    pub(crate) lines: Vec<String>,
    #[command(flatten)]
    pub(crate) running: LineFlags,
    #[command(flatten)]
    pub(crate) session: SessionFlags,
}

/// How command lines are run.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub(crate) struct LineFlags {
    /// Run every line through this shell. Otherwise /bin/sh is used, if any needs a shell
    #[arg(long, value_name = "PROGRAM", help_heading = "Runs")]
    pub(crate) shell: Option<PathBuf>,
    /// Run this many rounds, or with --precision or a gate at least this many [default: 20]
    #[arg(long, visible_aliases = ["repeat", "runs"], value_name = "N", value_parser = count::<NonZeroU32>, help_heading = "Runs")]
    pub(crate) run_count: Option<NonZeroU32>,
    /// First run each side this often, unmeasured
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Runs")]
    pub(crate) warmup: u32,
    /// Fail a line's run that takes longer
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Runs")]
    pub(crate) timeout: Option<Duration>,
}
