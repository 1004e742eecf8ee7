//! Where each side's results, and the report, go.

use std::path::Path;

use anyhow::{Context, Result, bail};
use cli_support::{OutputKind, Stream};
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
        is_for_bots: bool,
    ) -> Result<Self> {
        let results = [&flags.json_test_results, &flags.json_test_results_secondary].map(given);
        let (html, format) = (flags.report.html.as_deref(), flags.report.format);
        let outputs = [
            (flags.journal.as_deref(), OutputKind::Journal),
            (html, OutputKind::Page),
            (results[0], OutputKind::Results),
            (results[1], OutputKind::Results),
        ];
        cli_support::check_outputs(
            inputs,
            outputs.into_iter().filter_map(|(path, kind)| Some((path?, kind))),
        )?;
        let is_for_a_person = !is_for_bots || Stream::Stdout.is_terminal();
        let format = format.or(is_for_a_person.then_some(ReportFormat::Text));
        Ok(Self { results, html, format, is_quiet: flags.quiet })
    }

    /// Writes the files, and on stdout the report or V8's text. Returns what the gate says.
    pub(crate) fn deliver(&self, outcome: &Outcome, judge: &Judge) -> Result<Exit> {
        let (candidate, baseline) = (&outcome.primary, outcome.baseline());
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
        let printed = rescue.write(&unsaved).context("the results are lost");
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
