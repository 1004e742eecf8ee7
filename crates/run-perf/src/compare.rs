//! `run-perf compare`.

use anyhow::Result;
use cli_support::{OutputKind, Stream, warn};
use display_text::printable;
use result_tracker::Results;

use crate::exit::Exit;
use crate::flags::{CompareFlags, ReportFormat};
use crate::verdicts::{self, Judge};

const ERRORS_SHOWN: usize = 5;

pub(crate) fn compare(flags: &CompareFlags) -> Result<Exit> {
    let html = flags.report.html.as_deref();
    let inputs =
        [(flags.baseline.as_path(), "the baseline"), (flags.candidate.as_path(), "the candidate")];
    cli_support::check_outputs(inputs, html.map(|path| (path, OutputKind::Page)))?;
    let (baseline, candidate) = (Results::load(&flags.baseline)?, Results::load(&flags.candidate)?);

    if baseline == candidate {
        warn("the two files hold the same results");
    }
    let planned = baseline.planned().iter().chain(candidate.planned());
    let traces = planned.map(|trace| (trace.graphs.join("/"), trace.units.as_str()));
    let judgement =
        Judge::new(&flags.report, flags.paired, traces, true)?.judge(&baseline, &candidate)?;
    let report = judgement.report(&baseline, &candidate);
    for error in report.errors().iter().take(ERRORS_SHOWN) {
        warn(&format!("in the results: {}", printable(error.lines().next().unwrap_or_default())));
    }
    let page = html.map(|path| text_file::write(path, report.html().as_bytes()));
    verdicts::show(&report, flags.report.format.unwrap_or(ReportFormat::Text), Stream::Stdout)?;
    page.transpose()?;
    Ok(judgement.exit())
}
