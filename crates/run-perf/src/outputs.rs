//! Where each side's results, and the report, go.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cli_support::{OutputKind, Stream};
use result_report::Report;
use result_tracker::{Results, Secrets};
use serde::Serialize;

use crate::flags::{ReportFormat, SessionFlags};
use crate::settings::given;
use crate::sides::Sketch;
use crate::verdicts;

const LONGEST_FILE_NAME: usize = 60;

pub(crate) struct Outputs<'a> {
    /// The files that each side's results go to.
    results: Vec<Vec<PathBuf>>,
    html: Option<&'a Path>,
    /// With none, stdout is as in V8's runner.
    format: Option<ReportFormat>,
    is_quiet: bool,
}

/// What is left to do once the results files are written.
#[must_use]
#[derive(Default)]
pub(crate) struct Saved {
    /// V8's text of the results that are in no file.
    text: String,
    failure: Option<text_file::WriteError>,
}

impl<'a> Outputs<'a> {
    pub(crate) fn new(
        flags: &'a SessionFlags,
        inputs: impl IntoIterator<Item = (&'a Path, &'static str)>,
        is_for_bots: bool,
        sides: &[Sketch],
    ) -> Result<Self> {
        let results = results_files(flags, sides)?;
        let (html, format) = (flags.report.html.as_deref(), flags.report.format);
        let mut outputs =
            vec![(flags.journal.as_deref(), OutputKind::Journal), (html, OutputKind::Page)];
        if !flags.dry_run || flags.results_dir.is_none() {
            outputs.extend(
                results
                    .iter()
                    .rev()
                    .flatten()
                    .map(|path| (Some(path.as_path()), OutputKind::Results)),
            );
        }
        let inputs = Vec::from_iter(inputs);
        cli_support::check_outputs(
            inputs,
            outputs.into_iter().filter_map(|(path, kind)| Some((path?, kind))),
        )?;
        let is_for_a_person = !is_for_bots || sides.len() > 2 || Stream::Stdout.is_terminal();
        let format = format.or(is_for_a_person.then_some(ReportFormat::Text));
        Ok(Self { results, html, format, is_quiet: flags.quiet })
    }

    /// Files come first: stdout may block, or be gone with its terminal.
    pub(crate) fn save(&self, sides: &[Results]) -> Saved {
        let mut saved = Saved::default();
        for (place, (results, paths)) in sides.iter().zip(&self.results).enumerate().rev() {
            let error =
                Vec::from_iter(paths.iter().filter_map(|path| results.save(path).err())).pop();
            if error.is_some() || (paths.is_empty() && self.format.is_none()) {
                let side = if place + 1 == sides.len() { "Primary" } else { "Secondary" };
                saved.text += &format!("{side} results: {}\n", results.to_v8_json());
            }
            saved.failure = saved.failure.or(error);
        }
        saved
    }

    /// Writes the page, and on stdout the report or V8's text. `json` stands for the report in that format.
    pub(crate) fn present(
        &self,
        saved: Saved,
        report: &Report,
        json: &impl Serialize,
    ) -> Result<()> {
        let page = self.html.map(|path| text_file::write(path, report.html().as_bytes()));
        let printed = self.print(saved);
        let has_two_sides = self.results.len() > 1;
        let shown = match self.format {
            Some(ReportFormat::Text) if report.is_empty() && !has_two_sides => Ok(()),
            Some(format) => verdicts::show(report, json, format, Stream::Stdout),
            None if has_two_sides && !self.is_quiet => {
                verdicts::show(report, json, ReportFormat::Text, Stream::Stderr)
            }
            None => {
                verdicts::remind(report);
                Ok(())
            }
        };
        printed.and(shown)?;
        page.transpose()?;
        Ok(())
    }

    /// Prints the results that are in no file, and fails if they should be.
    pub(crate) fn print(&self, saved: Saved) -> Result<()> {
        let is_stdout_free = self.format.is_none() || Stream::Stdout.is_terminal();
        let (rescue, name) =
            if is_stdout_free { (Stream::Stdout, "stdout") } else { (Stream::Stderr, "stderr") };
        let printed = rescue.write(&saved.text).context("the results are lost");
        match saved.failure {
            Some(error) if printed.is_ok() => bail!("{error}; the results went to {name} instead"),
            Some(error) => bail!(error),
            None => printed,
        }
    }
}

fn results_files(flags: &SessionFlags, sides: &[Sketch]) -> Result<Vec<Vec<PathBuf>>> {
    let [last, first] = [&flags.json_test_results, &flags.json_test_results_secondary].map(given);
    ensure!(
        sides.len() <= 2 || last.or(first).is_none(),
        "a results file holds one side, and there are {}; use --results-dir",
        sides.len()
    );
    let mut files = vec![Vec::new(); sides.len()];
    files[0].extend(first.map(Path::to_owned));
    files[sides.len() - 1].extend(last.map(Path::to_owned));
    let Some(folder) = &flags.results_dir else { return Ok(files) };
    if !flags.dry_run {
        fs::create_dir_all(folder)
            .with_context(|| format!("--results-dir cannot make {}", folder.display()))?;
    }
    let digits = sides.len().to_string().len();
    for (place, (own, side)) in files.iter_mut().zip(sides).enumerate() {
        let unnamed = if place + 1 < sides.len() { "baseline" } else { "candidate" };
        let name = Secrets::default().mask(side.name.as_deref().unwrap_or(unnamed));
        let plain = |it: char| if it.is_alphanumeric() || "=.".contains(it) { it } else { '_' };
        let name = String::from_iter(name.chars().take(LONGEST_FILE_NAME).map(plain));
        own.push(folder.join(format!("{:0digits$}-{name}.json", place + 1)));
    }
    Ok(files)
}
