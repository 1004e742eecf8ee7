//! `run-perf list`.

use std::fmt::Write;

use anyhow::{Context, Result};
use cli_support::tool::{Format, json_text};
use cli_support::{Stream, print, warn};
use display_text::{counted, printable};
use schemars::JsonSchema;
use serde::Serialize;
use suite_model::{Plan, Runnable, Severity};

use crate::exit::Exit;
use crate::flags::ListFlags;
use crate::problem::diagnostic;

const FORMAT_VERSION: u32 = 1;

/// What `run-perf list` prints.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Listing<'a> {
    /// Keys may be added without changing it.
    #[schemars(extend("const" = FORMAT_VERSION))]
    format_version: u32,
    runnables: Vec<ListedRunnable<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct ListedRunnable<'a> {
    /// The graphs, joined by `/`.
    name: String,
    /// The names from the suite's root down.
    graphs: &'a [String],
    run_count: u32,
    traces: Vec<ListedTrace<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct ListedTrace<'a> {
    /// The graphs, joined by `/`.
    name: String,
    /// The names from the suite's root down.
    graphs: &'a [String],
    units: &'a str,
}

pub(crate) fn list(flags: &ListFlags) -> Result<Exit> {
    let loaded: Vec<_> = flags.suites.iter().map(|path| Plan::load(path, flags.arch)).collect();
    let problems = loaded
        .iter()
        .flat_map(|each| each.as_ref().map_or_else(|error| error.problems(), Plan::problems));
    for problem in problems.filter(|problem| problem.severity > Severity::Note) {
        let _ = diagnostic(problem).print(Stream::Stderr);
    }
    let Ok(plans) = loaded.into_iter().collect::<Result<Vec<Plan>, _>>() else {
        return Ok(Exit::CouldNotRun);
    };

    let mut runnables: Vec<&Runnable> = plans.iter().flat_map(Plan::runnables).collect();
    if let Some(filter) = &flags.filter {
        let mut picked = filter
            .select(runnables.iter().map(|each| each.name()))
            .context("--filter")?
            .into_iter();
        runnables.retain(|_| picked.next() == Some(true));
    }
    if runnables.is_empty() {
        let cause = if flags.filter.is_some() { " that match the filter" } else { "" };
        warn(&format!("no runnables for {}{cause}", flags.arch));
    }
    let text = match flags.format {
        Format::Text => as_text(&runnables)?,
        Format::Json => json_text(&Listing {
            format_version: FORMAT_VERSION,
            runnables: runnables.into_iter().map(listed).collect(),
        }),
    };
    print(&text)?;
    Ok(Exit::Fine)
}

fn as_text(runnables: &[&Runnable]) -> Result<String> {
    let mut text = String::new();
    for runnable in runnables {
        writeln!(
            text,
            "{} ({})",
            printable(&runnable.name()),
            counted(runnable.run_count as usize, "run")
        )?;
        for trace in &runnable.traces {
            writeln!(text, "  {} [{}]", printable(&trace.name()), printable(trace.units()))?;
        }
    }
    Ok(text)
}

fn listed(runnable: &Runnable) -> ListedRunnable<'_> {
    let traces = runnable.traces.iter().map(|trace| ListedTrace {
        name: trace.name(),
        graphs: trace.graphs(),
        units: trace.units(),
    });
    ListedRunnable {
        name: runnable.name(),
        graphs: &runnable.graphs,
        run_count: runnable.run_count,
        traces: traces.collect(),
    }
}
