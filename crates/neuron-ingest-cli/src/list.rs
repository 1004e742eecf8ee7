use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use cli_support::tool::Format;
use cli_support::{Diagnostic, print};
use display_text::Align::{Left, Right};
use display_text::{printable, ranges};
use neuron_ingest::{ProfileFile, Run, Severity, Trace};
use schemars::JsonSchema;
use serde::Serialize;

use crate::flags::ListFlags;
use crate::output::{self, or_dash};
use crate::{Exit, search};

/// What `neuron-ingest list` prints.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Listing<'a> {
    runs: Vec<ListedRun<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct ListedRun<'a> {
    name: &'a str,
    path: String,
    sessions: Vec<ListedSession<'a>>,
    neffs: Vec<ListedNeff<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct ListedSession<'a> {
    folder: String,
    system: Vec<ListedFile<'a>>,
    traces: Vec<ListedFile<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct ListedNeff<'a> {
    #[serde(flatten)]
    file: ListedFile<'a>,
    program: &'a str,
    /// Whether it has no trace, so that an ingest would replay it.
    needs_capture: bool,
    traces: Vec<ListedTrace<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct ListedTrace<'a> {
    #[serde(flatten)]
    file: ListedFile<'a>,
    rank: Option<u32>,
    execution: Option<u32>,
    /// Whether it is from a capture.
    replay: bool,
}

#[derive(Serialize, JsonSchema)]
struct ListedFile<'a> {
    path: String,
    /// In bytes.
    size: u64,
    worker: Option<&'a str>,
}

pub(crate) fn run(flags: &ListFlags) -> Result<Exit> {
    let found = search::runs(&flags.paths, &flags.common)?;
    if flags.common.format == Format::Json {
        let runs = found.runs.iter().map(listed_run).collect();
        output::print_json(Listing { runs }, found.all_problems())?;
    } else {
        let rows: Vec<_> = found.runs.iter().flat_map(rows_of).collect();
        let headings = [
            ("Run", Left),
            ("Worker", Left),
            ("Program", Left),
            ("Trace", Left),
            ("Ranks", Left),
            ("NEFF", Right),
            ("Traces", Right),
        ];
        let mut text = if rows.is_empty() {
            String::new()
        } else {
            output::table(&headings, rows.into_iter().map(|row| (row, None)))
        };
        for problem in found.all_problems() {
            text += &format!(
                "{}\n",
                Diagnostic::new(output::level_of(problem), &printable(&problem.to_string()))
            );
        }
        print(&text)?;
    }
    if found.runs.iter().all(|run| run.neffs.is_empty() && run.sessions.is_empty()) {
        return Err(search::nothing_in(&flags.paths, &[], false));
    }
    Ok(Exit::failed_if(found.all_problems().any(|it| it.severity == Severity::Error)))
}

/// For each NEFF, its traces and a word for where they are from.
fn traces_by_neff(run: &Run) -> Vec<(Vec<&Trace>, &'static str)> {
    let mut all = vec![(Vec::new(), "of a copy"); run.neffs.len()];
    for &neff in run.sessions.iter().filter(|it| !it.traces.is_empty()).flat_map(|it| &it.neffs) {
        all[neff].1 = "in session";
    }
    run.untraced().into_iter().flatten().for_each(|neff| all[neff].1 = "none");
    for trace in &run.traces {
        all[trace.neff].0.push(trace);
        all[trace.neff].1 = if trace.is_replay { "replay" } else { "runtime" };
    }
    all
}

fn rows_of(run: &Run) -> Vec<[String; 7]> {
    let size = |files: &[&ProfileFile]| {
        or_dash(files.iter().map(|it| it.size as f64).reduce(|a, b| a + b), output::bytes)
    };
    let worker = |file: &ProfileFile| or_dash(file.worker.clone(), |name| name);
    let mut rows = Vec::new();
    for (files, word) in
        run.sessions.iter().flat_map(|it| [(&it.system, "system"), (&it.traces, "session")])
    {
        let (dash, size) = (|| "-".to_owned(), size(&Vec::from_iter(files)));
        rows.extend(files.first().map(|file| {
            [run.name.clone(), worker(file), dash(), word.into(), dash(), dash(), size]
        }));
    }
    // A program's copies for each core of a worker share a row.
    let mut programs = BTreeMap::<_, (_, Vec<_>)>::new();
    for ((neff, (traces, word)), original) in
        run.neffs.iter().zip(traces_by_neff(run)).zip(run.originals())
    {
        let key = (worker(neff.file()), neff.program(), original, word);
        programs.entry(key).or_insert((neff.file(), Vec::new())).1.extend(traces);
    }
    for ((worker, program, _, word), (neff, traces)) in programs {
        let ranks = BTreeSet::from_iter(traces.iter().filter_map(|trace| trace.rank));
        let ranks = or_dash(Some(ranks).filter(|it| !it.is_empty()), ranges);
        let traces = size(&Vec::from_iter(traces.iter().map(|trace| &trace.file)));
        rows.push([
            run.name.clone(),
            worker,
            program.into(),
            word.into(),
            ranks,
            size(&[neff]),
            traces,
        ]);
    }
    rows.sort_by(|a, b| a[1].cmp(&b[1]));
    rows
}

fn listed_run(run: &Run) -> ListedRun<'_> {
    let sessions = run.sessions.iter().map(|session| ListedSession {
        folder: session.folder.display().to_string(),
        system: session.system.iter().map(listed_file).collect(),
        traces: session.traces.iter().map(listed_file).collect(),
    });
    let neffs =
        run.neffs.iter().zip(traces_by_neff(run)).map(|(neff, (traces, word))| ListedNeff {
            file: listed_file(neff.file()),
            program: neff.program(),
            needs_capture: word == "none",
            traces: traces.into_iter().map(listed_trace).collect(),
        });
    ListedRun {
        name: &run.name,
        path: run.path.display().to_string(),
        sessions: sessions.collect(),
        neffs: neffs.collect(),
    }
}

fn listed_trace(trace: &Trace) -> ListedTrace<'_> {
    ListedTrace {
        file: listed_file(&trace.file),
        rank: trace.rank,
        execution: trace.execution,
        replay: trace.is_replay,
    }
}

fn listed_file(file: &ProfileFile) -> ListedFile<'_> {
    ListedFile {
        path: file.path.display().to_string(),
        size: file.size,
        worker: file.worker.as_deref(),
    }
}
