//! `run-perf list`.

use std::fmt::Write;

use anyhow::{Context, Result};
use cli_support::tool::Format;
use cli_support::{Stream, print, warn};
use display_text::{counted, printable};
use serde_json::{Value, json};
use suite_model::{Plan, Runnable, Severity};

use crate::exit::Exit;
use crate::flags::ListFlags;
use crate::problem::diagnostic;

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
        Format::Json => format!(
            "{:#}\n",
            json!({"format_version": 1, "runnables": Value::from_iter(runnables.into_iter().map(as_json))})
        ),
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

fn as_json(runnable: &Runnable) -> Value {
    let traces = (runnable.traces.iter()).map(
        |trace| json!({"name": trace.name(), "graphs": trace.graphs(), "units": trace.units()}),
    );
    json!({
        "name": runnable.name(),
        "graphs": runnable.graphs,
        "run_count": runnable.run_count,
        "traces": Value::from_iter(traces),
    })
}
