//! A run's programs in figures, without the viewer.

mod diff;
mod figures;
mod program;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use supervise::{CancelToken, Ending};

pub use self::diff::{Change, diff};
pub use self::figures::Figures;
use self::figures::Reading;
pub use self::program::{Program, RankFigures};
use crate::{Error, ExecuteOptions, Explorer, Problem, Run, Selection, Severity, Trace, explorer};

/// How to [`summarise`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SummaryOptions {
    /// The bounds on the explorer's calls.
    pub calls: ExecuteOptions,
    /// Which traces to read.
    pub selection: Selection,
}

/// The figures of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// The programs, by name. One with a trace that could not be read is left out whole, since the
    /// rest would look like all of it.
    pub programs: Vec<Program>,
    /// What the figures do not cover.
    pub problems: Vec<Problem>,
}

/// Asks the explorer for a summary of each trace. It captures nothing, and writes nothing.
/// `on_progress` is told how many traces are read, and of how many.
pub fn summarise(
    run: &Run,
    explorer: &Explorer,
    options: &SummaryOptions,
    cancel: &CancelToken,
    mut on_progress: impl FnMut(usize, usize),
) -> Result<Summary, Error> {
    let SummaryOptions { calls, selection } = options;
    let is_wanted = |neff: usize| selection.has_program(run.neffs[neff].program());
    let traces: Vec<_> =
        run.traces.iter().filter(|it| is_wanted(it.neff) && selection.has_rank(it.rank)).collect();

    let read = |trace: &Trace| {
        let pair = explorer::pair_args(&run.neffs[trace.neff].file.path, &trace.file.path);
        let args =
            [vec!["view".into()], pair, vec!["--output-format".into(), "summary-json".into()]]
                .concat();
        let output = supervise::run(&explorer.invocation(args, calls.timeout), cancel)
            .map_err(|it| it.to_string())?;
        if output.ending == Ending::Exited(0) {
            figures::parse(&output.stdout)
        } else {
            Err(explorer::failure(&output))
        }
    };
    let (next, (sender, results)) = (AtomicUsize::new(0), mpsc::channel());
    let mut readings: Vec<(&Trace, Result<Vec<Reading>, String>)> = thread::scope(|scope| {
        for sender in vec![sender; calls.jobs.get().min(traces.len())] {
            let pending = std::iter::from_fn(|| traces.get(next.fetch_add(1, Ordering::Relaxed)));
            scope.spawn(move || pending.for_each(|&trace| _ = sender.send((trace, read(trace)))));
        }
        on_progress(0, traces.len());
        results
            .iter()
            .zip(1..)
            .inspect(|&(_, done)| on_progress(done, traces.len()))
            .map(|(it, _)| it)
            .collect()
    });
    if cancel.is_cancelled() {
        return Err(Error::Cancelled);
    }
    readings.sort_by_key(|(trace, _)| &trace.file.path);

    let failed = readings.iter().filter_map(|(trace, read)| {
        Some(Severity::Error.at(&trace.file.path, read.as_ref().err()?))
    });
    let untraced = run.untraced().into_iter().filter(|copies| is_wanted(copies[0])).map(|copies| {
        Severity::Warning
            .at(&run.neffs[copies[0]].file.path, "it has no trace; an ingest would capture one")
    });
    let sessions = run.sessions.iter().filter(|it| !it.traces.is_empty()).map(|session| {
        Severity::Warning
            .at(&session.folder, "a session's traces have no summary; open them in the viewer")
    });
    let problems = failed.chain(untraced).chain(sessions).collect();
    Ok(Summary { programs: program::gather(run, &readings), problems })
}
