//! `run-perf compare`.

use std::iter::once;

use anyhow::Result;
use cli_support::{OutputKind, Stream, warn};
use display_text::printable;
use harness_output::Saved;
use result_compare::{Note, Pairing};

use crate::exit::Exit;
use crate::flags::{CompareFlags, ReportFormat};
use crate::verdicts::{self, Judge, traces_of};

const ERRORS_SHOWN: usize = 5;
const ONE_PROCESS: &str = "Repetitions within one process are not independent, so they count as one run. \
    For verdicts, append several runs of the harness to each file, or use `run-perf commands --read auto OLD NEW`.";

pub(crate) fn compare(flags: &CompareFlags) -> Result<Exit> {
    let html = flags.report.html.as_deref();
    let candidates = flags.candidates.iter().map(|path| (path.as_path(), "the candidate"));
    let inputs = Vec::from_iter(once((flags.baseline.as_path(), "the baseline")).chain(candidates));
    cli_support::check_outputs(inputs.clone(), html.map(|path| (path, OutputKind::Page)))?;
    let files = inputs.iter().map(|(path, _)| Saved::load(path, flags.read));
    let files = files.collect::<Result<Vec<_>, _>>()?;
    let has_harness = files.iter().any(|file| matches!(file, Saved::Harness(_)));
    let sides = Saved::into_results(files);

    if sides[1..].contains(&sides[0]) {
        warn("the two files hold the same results");
    }
    let judge =
        Judge::new(&flags.report, if flags.paired { Pairing::Paired } else { Pairing::Unpaired });
    judge.check(&traces_of(&sides))?;
    let mut judgement = judge.judge(&sides)?.expect("there are two files");
    if has_harness && judgement.comparison.rows.iter().any(|row| row.note == Some(Note::TooFewRuns))
    {
        judgement.advice = Some(ONE_PROCESS);
    }

    let file_names = Vec::from_iter(inputs.iter().map(|(path, _)| path.display().to_string()));
    let report =
        judgement.report(&sides).with_names(if sides.len() > 2 { &file_names } else { &[] });
    for error in report.errors().iter().take(ERRORS_SHOWN) {
        warn(&format!("in the results: {}", printable(error.lines().next().unwrap_or_default())));
    }
    let page = html.map(|path| text_file::write(path, report.html().as_bytes()));
    verdicts::show(
        &report,
        &report,
        flags.report.format.unwrap_or(ReportFormat::Text),
        Stream::Stdout,
    )?;
    page.transpose()?;
    Ok(judgement.exit())
}
