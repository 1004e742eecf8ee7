//! What the first two stages made, as text or JSON.

use anyhow::Result;
use cli_support::print;
use cli_support::tool::{Format, json_text};
use pgo_cycle::{Instrumented, Trained};
use schemars::JsonSchema;
use serde::Serialize;

use crate::console::Console;

const FORMAT_VERSION: u32 = 1;

/// What `--stage instrument` and `--stage train` print.
#[derive(Serialize, JsonSchema)]
pub(crate) struct StageOutcome {
    /// Keys may be added without changing it.
    #[schemars(extend("const" = FORMAT_VERSION))]
    format_version: u32,
    /// After `instrument`: the folder that `train` needs.
    instrumented: Option<String>,
    /// After `train`: the profile.
    profile: Option<String>,
    /// What `--lenient` let pass.
    tolerated_faults: usize,
}

pub(crate) fn print_instrumented(instrumented: &Instrumented, format: Format) -> Result<()> {
    let folder = instrumented.folder.display().to_string();
    Ok(print(&match format {
        Format::Text => format!("Instrumented build: {folder}\nNext step: --stage train\n"),
        Format::Json => json_text(&StageOutcome {
            format_version: FORMAT_VERSION,
            instrumented: Some(folder),
            profile: None,
            tolerated_faults: 0,
        }),
    })?)
}

pub(crate) fn print_trained(trained: &Trained, format: Format, console: &Console) -> Result<()> {
    console.warn_of_tolerated(trained.tolerated);
    let profile = trained.profile.display().to_string();
    Ok(print(&match format {
        Format::Text => format!("Profile: {profile}\nNext step: --stage build\n"),
        Format::Json => json_text(&StageOutcome {
            format_version: FORMAT_VERSION,
            instrumented: None,
            profile: Some(profile),
            tolerated_faults: trained.tolerated,
        }),
    })?)
}
