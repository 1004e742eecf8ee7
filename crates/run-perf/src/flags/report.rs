use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::percent;

/// How to compare and what to show. Percentages are held as fractions.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub(crate) struct ReportFlags {
    /// Put this report, and nothing else, on stdout
    #[arg(long, value_enum, help_heading = "Output")]
    pub(crate) format: Option<ReportFormat>,
    /// Also write a page with all intervals and samples
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub(crate) html: Option<PathBuf>,

    /// A trace whose interval is within ±PCT percent is unchanged
    #[arg(long, value_name = "PCT", default_value = "1", value_parser = percent, help_heading = "Verdicts")]
    pub(crate) tolerance: f64,
    /// Exit 3 if a regressed trace is worse by more than PCT percent, and 1 if one is missing
    #[arg(long, value_name = "PCT", value_parser = percent, help_heading = "Verdicts")]
    pub(crate) fail_on_regression: Option<f64>,
    /// Also exit 3 if an interval cannot rule such a regression out
    #[arg(long, requires = "fail_on_regression", help_heading = "Verdicts")]
    pub(crate) strict: bool,
    /// Set the direction of the traces in these units, or whose names this matches from the start
    #[arg(long, value_name = "UNITS|REGEX", help_heading = "Verdicts")]
    pub(crate) higher_is_better: Vec<String>,
    /// Likewise
    #[arg(long, value_name = "UNITS|REGEX", help_heading = "Verdicts")]
    pub(crate) lower_is_better: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum ReportFormat {
    Text,
    Markdown,
    Json,
}
