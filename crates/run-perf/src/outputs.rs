//! Where each side's results go.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cli_support::Stream;
use result_tracker::Results;
use suite_runner::Outcome;

use crate::flags::RunFlags;
use crate::settings::given;

pub(crate) struct Outputs<'a> {
    primary: Option<&'a Path>,
    secondary: Option<&'a Path>,
}

impl<'a> Outputs<'a> {
    /// Refuses now what would lose the results, or another file, later.
    pub(crate) fn new(flags: &'a RunFlags) -> Result<Self> {
        let (primary, secondary) =
            (given(&flags.json_test_results), given(&flags.json_test_results_secondary));
        if secondary.is_some() && given(&flags.outdir_secondary).is_none() {
            bail!("--json-test-results-secondary needs a secondary build; give --outdir-secondary");
        }
        let mut taken: Vec<(PathBuf, &str)> =
            flags.suites.iter().filter_map(|suite| Some((identity(suite)?, "a suite"))).collect();
        taken.extend(
            flags
                .binary_override_path
                .as_deref()
                .and_then(identity)
                .map(|file| (file, "the engine")),
        );
        for path in primary.into_iter().chain(secondary) {
            text_file::check_writable(path)?;
            let Some(file) = identity(path) else { continue };
            if let Some((_, owner)) = taken.iter().find(|(other, _)| *other == file) {
                bail!("results would overwrite {}, which is {owner}", path.display());
            }
            taken.push((file, "the other side's results file"));
        }
        Ok(Self { primary, secondary })
    }

    /// Writes each side's file, and on stdout a table for a person or V8's text for a script.
    pub(crate) fn deliver(&self, outcome: &Outcome) -> Result<()> {
        let secondary =
            outcome.secondary.iter().map(|results| ("Secondary", results, self.secondary));
        let sides: Vec<_> =
            std::iter::once(("Primary", &outcome.primary, self.primary)).chain(secondary).collect();
        // Files first: stdout may block, or be gone with its terminal.
        let saved: Vec<_> =
            sides.iter().map(|(_, results, path)| path.map(|path| results.save(path))).collect();

        let mut text = String::new();
        for ((side, results, _), saved) in sides.iter().zip(&saved) {
            match (saved, Stream::Stdout.is_terminal()) {
                (Some(Err(_)), _) | (None, false) => {
                    text += &format!("{side} results: {}\n", results.to_v8_json())
                }
                (_, true) => text += &table((sides.len() > 1).then_some(side), results),
                (Some(Ok(())), false) => {}
            }
        }
        let printed = Stream::Stdout.write(&text).context("cannot write the results to stdout");
        match saved.into_iter().flatten().find_map(Result::err) {
            Some(error) if printed.is_ok() => bail!("{error}; the results went to stdout instead"),
            Some(error) => Err(error.into()),
            None => printed,
        }
    }
}

fn table(side: Option<&str>, results: &Results) -> String {
    match side {
        _ if results.planned().is_empty() => String::new(),
        Some(side) => format!("\n{side} results:\n{}", result_report::table(results)),
        None => result_report::table(results),
    }
}

/// The real path of a regular file, or of one that is yet to be made. Streams can be shared.
fn identity(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return path.canonicalize().ok().filter(|real| real.is_file());
    }
    let path = std::path::absolute(path).ok()?;
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}
