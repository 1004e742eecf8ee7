//! A run's programs in figures, without the viewer.

mod device;
mod executions;
mod explained;
mod figures;
mod gather;
mod measure;
mod program;
mod sessions;

use std::collections::HashSet;
use std::ffi::OsString;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use supervise::CancelToken;

pub use self::executions::Executions;
use self::explained::Asker;
pub use self::figures::{Figures, OpcodeTime, Source};
use self::measure::{Evidence, Measure, Subject};
pub use self::program::{Activity, Program, RankFigures};
use self::sessions::Sessions;
use crate::{Error, ExecuteOptions, Explorer, Problem, Run, Selection, Severity, Trace};

/// How to [`summarise`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SummaryOptions {
    /// How many traces are read at once, and how long the explorer may take over one.
    pub calls: ExecuteOptions,
    /// More arguments for each of the explorer's views.
    pub view_args: Vec<OsString>,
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

/// Reads a run's traces. If there is an `explorer`, it adds the figures that we cannot decode, and
/// reads the layouts that we do not know. Nothing is captured, and nothing in the run is changed.
/// `on_progress` is told how many traces are read, and of how many.
pub fn summarise<'a>(
    run: &Run,
    explorer: impl Into<Option<&'a Explorer>>,
    options: &SummaryOptions,
    cancel: &CancelToken,
    on_progress: impl FnMut(usize, usize),
) -> Result<Summary, Error> {
    let SummaryOptions { calls, view_args, selection } = options;
    let asker =
        explorer.into().map(|explorer| Asker { explorer, view_args, timeout: calls.timeout });
    let originals = run.originals();
    let traces = run.timed_traces(selection);
    let read = |trace: &Trace| {
        let mut warnings = Vec::new();
        let neff = &run.neffs[trace.neff].file.path;
        (device::read(neff, &trace.file, asker, cancel, &mut warnings), warnings)
    };
    let results = in_parallel(&traces, calls.jobs.get(), read, on_progress);

    let (mut measures, mut problems) = (Vec::new(), Vec::new());
    for (trace, (result, warnings)) in traces.into_iter().zip(results) {
        let Trace { file, rank, is_replay, .. } = trace;
        problems.extend(warnings.into_iter().map(|it| Severity::Warning.at(&file.path, it)));
        let evidence = match result {
            Ok(readings) => {
                Evidence::Device { readings, is_replay: *is_replay, is_cold: trace.is_cold() }
            }
            Err(reason) => {
                problems.push(Severity::Error.at(&file.path, reason));
                Evidence::Lost
            }
        };
        // Each host's captures may be in a folder of any name.
        let folder = || run.within(file.folder()).to_str().filter(|it| !it.is_empty());
        let worker = file.worker.as_deref().or_else(folder);
        let subject = Subject::Neff(originals[trace.neff]);
        measures.push(Measure { subject, worker, rank: *rank, evidence });
    }
    for trace in &run.damaged_traces {
        let subject = Subject::Neff(originals[trace.neff]);
        measures.push(Measure {
            subject,
            worker: None,
            rank: trace.rank,
            evidence: Evidence::Lost,
        });
    }
    let sessions = Sessions { run, originals: &originals, asker, cancel };
    for session in &run.sessions {
        measures.extend(sessions.measure(session, &mut problems));
    }
    if cancel.is_cancelled() {
        return Err(Error::Cancelled);
    }

    let measured = HashSet::<_>::from_iter(measures.iter().map(|measure| measure.subject.clone()));
    for copies in run.untraced() {
        let neff = &run.neffs[copies[0]];
        if selection.has_program(neff.program()) && !measured.contains(&Subject::Neff(copies[0])) {
            let message = "it has no trace; an ingest would capture one";
            problems.push(Severity::Warning.at(&neff.file.path, message));
        }
    }
    measures.retain(|measure| {
        selection.has_program(gather::name_of(run, &measure.subject))
            && selection.has_rank(measure.rank)
    });
    Ok(Summary { programs: gather::gather(run, &measures), problems })
}

/// The results are in the order of the traces.
fn in_parallel<T: Send>(
    traces: &[&Trace],
    jobs: usize,
    read: impl Fn(&Trace) -> T + Sync,
    mut on_progress: impl FnMut(usize, usize),
) -> Vec<T> {
    let (next, (sender, finished)) = (AtomicUsize::new(0), mpsc::channel());
    let mut results = Vec::new();
    thread::scope(|scope| {
        for sender in vec![sender; jobs.min(traces.len())] {
            let (next, read) = (&next, &read);
            scope.spawn(move || {
                let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                for index in indexes.take_while(|&index| index < traces.len()) {
                    let _ = sender.send((index, read(traces[index])));
                }
            });
        }
        on_progress(0, traces.len());
        for result in finished {
            results.push(result);
            on_progress(results.len(), traces.len());
        }
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
