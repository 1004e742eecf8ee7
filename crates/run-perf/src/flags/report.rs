use std::path::PathBuf;

use clap::{Args, ValueEnum};
use trace_extract::NameFilter;

use super::percent;

/// How to compare and what to show. Percentages are held as fractions.
#[derive(Args, Clone)]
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
    /// Treat higher values as better for these units, or for names that match from the start
    #[arg(long, value_name = "UNITS|REGEX", help_heading = "Verdicts")]
    pub(crate) higher_is_better: Vec<String>,
    /// Treat lower values as better for these units or names
    #[arg(long, value_name = "UNITS|REGEX", help_heading = "Verdicts")]
    pub(crate) lower_is_better: Vec<String>,

    /// Exit 3 if a trace is shown to be more than PCT percent worse, and 4 if that cannot be decided
    #[arg(long, value_name = "PCT", value_parser = percent, help_heading = "Gate")]
    pub(crate) fail_on_regression: Option<f64>,
    /// Pass only if every interval rules such a regression out
    #[arg(long, requires = "fail_on_regression", help_heading = "Gate")]
    pub(crate) strict: bool,
    /// Give these traces another allowance. Of several that fit, the last wins
    #[arg(long, value_name = "TRACES=PCT", value_parser = allowance, requires = "fail_on_regression", help_heading = "Gate")]
    pub(crate) allowance: Vec<(NameFilter, f64)>,
    /// Gate on these traces alone: a regex for the start of a name, or a last part such as cpu_time
    #[arg(long, value_name = "TRACES", value_parser = NameFilter::new, requires = "fail_on_regression", help_heading = "Gate")]
    pub(crate) gate_only: Vec<NameFilter>,
    /// Leave these traces out of the gate
    #[arg(long, value_name = "TRACES", value_parser = NameFilter::new, requires = "fail_on_regression", help_heading = "Gate")]
    pub(crate) gate_skip: Vec<NameFilter>,
}

fn allowance(text: &str) -> Result<(NameFilter, f64), String> {
    let (pattern, size) =
        text.rsplit_once('=').ok_or("write it as TRACES=PCT, like peak_memory=10")?;
    Ok((NameFilter::new(pattern).map_err(|error| error.to_string())?, percent(size)?))
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum ReportFormat {
    Text,
    Markdown,
    Json,
}
