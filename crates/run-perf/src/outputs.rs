//! Where each side's results, and the report, go.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cli_support::Stream;
use result_report::Report;
use suite_runner::Outcome;

use crate::exit::Exit;
use crate::flags::{ReportFormat, SessionFlags};
use crate::settings::given;
use crate::verdicts::{self, Judge};

pub(crate) struct Outputs<'a> {
    /// The primary side's results file, and the secondary's.
    results: [Option<&'a Path>; 2],
    html: Option<&'a Path>,
    /// With none, stdout is as in V8's runner.
    format: Option<ReportFormat>,
    is_quiet: bool,
}

impl<'a> Outputs<'a> {
    pub(crate) fn new(
        flags: &'a SessionFlags,
        inputs: impl Iterator<Item = (&'a Path, &'static str)>,
    ) -> Result<Self> {
        let results = [&flags.json_test_results, &flags.json_test_results_secondary].map(given);
        let (html, format) = (flags.report.html.as_deref(), flags.report.format);
        let outputs = [
            (flags.journal.as_deref(), "the journal"),
            (html, "the page"),
            (results[0], "the other side's results file"),
            (results[1], ""),
        ];
        check(inputs, outputs.into_iter().filter_map(|(path, what)| Some((path?, what))))?;
        let mut outputs = Self { results, html, format, is_quiet: flags.quiet };
        if Stream::Stdout.is_terminal() {
            outputs.default_to_text();
        }
        Ok(outputs)
    }

    pub(crate) fn default_to_text(&mut self) {
        self.format.get_or_insert(ReportFormat::Text);
    }

    /// Writes the files, and on stdout the report or V8's text. Returns what the gate says.
    pub(crate) fn deliver(&self, outcome: &Outcome, judge: &Judge) -> Result<Exit> {
        let (candidate, baseline) = (&outcome.primary, outcome.secondary.as_ref());
        let sides =
            [("Primary", Some(candidate)), ("Secondary", baseline)].into_iter().zip(self.results);
        // Files first: stdout may block, or be gone with its terminal.
        let (mut unsaved, mut failure) = (String::new(), None);
        for ((side, results), path) in
            sides.filter_map(|((side, results), path)| Some(((side, results?), path)))
        {
            let error = path.and_then(|path| results.save(path).err());
            if error.is_some() || (path.is_none() && self.format.is_none()) {
                unsaved += &format!("{side} results: {}\n", results.to_v8_json());
            }
            failure = failure.or(error);
        }
        let judgement = baseline.map(|baseline| judge.judge(baseline, candidate)).transpose()?;
        let exit = judgement.as_ref().map_or(Exit::Fine, verdicts::Judgement::exit);
        let report = match baseline.zip(judgement.as_ref()) {
            Some((baseline, judgement)) => judgement.report(baseline, candidate),
            None => Report::of_one_side(candidate),
        };
        let page = self.html.map(|path| text_file::write(path, report.html().as_bytes()));

        let is_stdout_free = self.format.is_none() || Stream::Stdout.is_terminal();
        let (rescue, name) =
            if is_stdout_free { (Stream::Stdout, "stdout") } else { (Stream::Stderr, "stderr") };
        let printed =
            rescue.write(&unsaved).with_context(|| format!("cannot write the results to {name}"));
        let shown = self.show(&report, baseline.is_some(), candidate.planned().is_empty());
        match failure {
            Some(error) if printed.is_ok() => bail!("{error}; the results went to {name} instead"),
            Some(error) => bail!(error),
            None => printed.and(shown)?,
        }
        page.transpose()?;
        Ok(exit)
    }

    fn show(&self, report: &Report, has_two_sides: bool, is_empty: bool) -> Result<()> {
        match self.format {
            Some(ReportFormat::Text) if is_empty && !has_two_sides => Ok(()),
            Some(format) => verdicts::show(report, format, Stream::Stdout),
            None if has_two_sides && !self.is_quiet => {
                verdicts::show(report, ReportFormat::Text, Stream::Stderr)
            }
            None => {
                verdicts::remind(report);
                Ok(())
            }
        }
    }
}

/// Refuses now what would lose an output, or another file, later. Each path comes with what it is.
pub(crate) fn check<'a>(
    inputs: impl Iterator<Item = (&'a Path, &'static str)>,
    outputs: impl Iterator<Item = (&'a Path, &'static str)>,
) -> Result<()> {
    let mut taken = Vec::from_iter(inputs.filter_map(|(path, what)| Some((identity(path)?, what))));
    for (path, what) in outputs {
        text_file::check_writable(path)?;
        let Some(file) = identity(path) else { continue };
        if let Some((_, owner)) = taken.iter().find(|(other, _)| *other == file) {
            bail!("this would overwrite {}, which is {owner}", path.display());
        }
        taken.push((file, what));
    }
    Ok(())
}

/// The real path of a regular file, or of one that is yet to be made. Streams can be shared.
fn identity(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return path.canonicalize().ok().filter(|real| real.is_file());
    }
    let path = std::path::absolute(path).ok()?;
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}
