//! What `summary` and `diff` do alike: find a run, read it, and write a timeline of it.

use std::cell::RefCell;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use cli_support::{OutputKind, Progress, warn};
use neuron_ingest::{Found, Neff, Problem, Run, Severity, Summary, SummaryOptions};
use supervise::CancelToken;

use crate::flags::{CallFlags, CommonFlags, ReadingFlags};
use crate::{output, search};

/// Perfetto's page runs out of memory at about this size.
const LARGE_TIMELINE: u64 = 1 << 30;

pub(crate) fn one_run(path: &Path, flags: &CommonFlags) -> Result<Found> {
    let paths = [path.to_owned()];
    let found = search::runs(&paths, flags)?;
    match &found.runs[..] {
        [_] => Ok(found),
        [] => {
            output::report(&found.problems);
            Err(search::nothing_in(&paths, &[], false))
        }
        [first, second, ..] => bail!(
            "{} holds {} runs, such as {} and {}; name one, or give --latest",
            path.display(),
            found.runs.len(),
            first.path.display(),
            second.path.display()
        ),
    }
}

pub(crate) fn check_outputs(
    runs: &[&Run],
    flags: &ReadingFlags,
    results: Option<&Path>,
) -> Result<()> {
    let files = runs.iter().flat_map(|run| {
        let traces = run.traces.iter().map(|trace| &trace.file);
        let sessions = run.sessions.iter().flat_map(|it| it.system.iter().chain(&it.traces));
        run.neffs.iter().map(Neff::file).chain(traces).chain(sessions)
    });
    let outputs = [
        (results, OutputKind::Results),
        (flags.html.as_deref(), OutputKind::Page),
        (flags.trace.as_deref(), OutputKind::Timeline),
    ];
    let outputs = outputs.into_iter().filter_map(|(path, kind)| Some((path?, kind)));
    Ok(cli_support::check_outputs(
        files.map(|file| (&*file.path, "one of the run's files")),
        outputs,
    )?)
}

/// Its problems include those of finding the run, and have been reported.
pub(crate) fn summarise(
    found: &Found,
    reading: &ReadingFlags,
    calls: &CallFlags,
    cancel: &CancelToken,
) -> Result<Summary> {
    let mut options = SummaryOptions::default();
    options.calls = calls.options();
    options.view_args = calls.view_args();
    options.selection = calls.selection()?;
    let explorer = if reading.no_explorer { None } else { search::explorer_if_any(calls)? };
    let run = &found.runs[0];
    let mut progress = Progress::on_terminal().filter(|_| !calls.quiet);
    let show = |done, total| {
        if let Some(bar) = &mut progress {
            bar.show(done as u64, total as u64, None, &run.name);
        }
    };
    let mut summary = neuron_ingest::summarise(run, explorer.as_ref(), &options, cancel, show)?;
    drop(progress);

    let of_search = found.all_problems().filter(|it| it.severity > Severity::Note);
    summary.problems.splice(..0, of_search.cloned());
    if !output::report(&summary.problems) && summary.programs.is_empty() {
        return Err(if options.selection.is_all() {
            anyhow!("{} has no trace of any execution", run.path.display())
        } else {
            search::nothing_in(std::slice::from_ref(&run.path), &found.runs, true)
        });
    }
    Ok(summary)
}

pub(crate) fn errors(summary: &Summary) -> impl Iterator<Item = &Problem> {
    summary.problems.iter().filter(|problem| problem.severity == Severity::Error)
}

/// Returns whether it has every trace whole.
pub(crate) fn save_timeline(
    path: &Path,
    runs: &[(&str, &Run)],
    calls: &CallFlags,
    cancel: &CancelToken,
) -> Result<bool> {
    let (selection, problems) = (calls.selection()?, RefCell::default());
    text_file::write_with(path, |out| {
        problems.replace(neuron_ingest::write_timeline(out, runs, &selection, cancel)?);
        Ok(())
    })?;
    if path.metadata().is_ok_and(|file| file.len() > LARGE_TIMELINE) {
        warn(
            "the timeline may be too large for Perfetto's page; narrow it with --program and --rank",
        );
    }
    Ok(!output::report(&problems.into_inner()))
}
