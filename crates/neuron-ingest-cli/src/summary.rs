use std::collections::BTreeSet;

use anyhow::Result;
use cli_support::tool::Format;
use cli_support::{Signals, print};
use neuron_ingest::{Executions, Figures, Program, RankFigures, Summary};
use result_tracker::{Results, RunId, Sample};
use schemars::JsonSchema;
use serde::Serialize;

use crate::flags::SummaryFlags;
use crate::page::Page;
use crate::reading::{self, errors};
use crate::tables::Table;
use crate::{Exit, output, wording};

/// What `neuron-ingest summary` prints.
#[derive(Serialize, JsonSchema)]
pub(crate) struct RunSummary<'a> {
    run: &'a str,
    programs: Vec<ProgramData<'a>>,
}

/// The slowest rank's time, and the mean of every other figure.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ProgramData<'a> {
    #[serde(flatten)]
    figures: &'a Figures,
    name: &'a str,
    busiest_engine: Option<&'static str>,
    /// How much longer the slowest rank took than the fastest, as a share.
    skew: Option<f64>,
    /// Whether its time is from a capture.
    replay: bool,
    /// Whether its time is that of a first execution.
    cold: bool,
    /// In the job itself, on the slowest rank, by the system trace.
    executions: Option<Executions>,
    instance_types: &'a BTreeSet<String>,
    ranks: &'a [RankFigures],
}

pub(crate) fn run(flags: &SummaryFlags, signals: Signals) -> Result<Exit> {
    let found = reading::one_run(&flags.run, &flags.common)?;
    let run = &found.runs[0];
    reading::check_outputs(&[run], &flags.reading, flags.json_test_results.as_deref())?;
    let cancel = signals.defer();
    let summary = reading::summarise(&found, &flags.reading, &flags.calls, &cancel)?;

    // The files are written even if stdout is full or gone.
    let printed = match flags.common.format {
        Format::Json => {
            let programs = summary.programs.iter().map(program_data).collect();
            output::print_json(RunSummary { run: &run.name, programs }, &summary.problems)
        }
        Format::Text => print(&as_text(&summary.programs)).map_err(Into::into),
    };
    if let Some(path) = &flags.json_test_results {
        as_results(&summary).save(path)?;
    }
    if let Some(path) = &flags.reading.html {
        Page::of_summary(&run.name, &summary.programs, &Vec::from_iter(&summary.problems))
            .save(path)?;
    }
    let mut is_whole = errors(&summary).next().is_none();
    if let Some(path) = &flags.reading.trace {
        is_whole &= reading::save_timeline(path, &[(&run.name, run)], &flags.calls, &cancel)?;
    }
    printed.map(|()| Exit::failed_if(!is_whole))
}

fn as_text(programs: &[Program]) -> String {
    if programs.is_empty() {
        return String::new();
    }
    let mut text = Table::of_summary(programs).text();
    text.extend(programs.iter().map(|it| wording::block(&it.name, &wording::facts_of(it))));
    text + &output::lines(&wording::notes_on_summary(programs))
}

pub(crate) fn program_data(program: &Program) -> ProgramData<'_> {
    ProgramData {
        figures: &program.figures,
        name: &program.name,
        busiest_engine: program.figures.busiest_engine().map(|(name, _)| name),
        skew: program.skew,
        replay: program.is_replay,
        cold: program.is_cold,
        executions: program.executions,
        instance_types: &program.instance_types,
        ranks: &program.ranks,
    }
}

/// A trace has one value, since the ranks of one execution are not samples.
fn as_results(summary: &Summary) -> Results {
    let mut results = Results::default();
    for Program { name, figures, skew, .. } in &summary.programs {
        let traces = [
            ("time", "ms", Some(figures.seconds * 1e3)),
            ("compute", "n%_biggerIsBetter", figures.compute),
            ("memory", "n%", figures.memory),
            ("spills", "bytes", figures.spill_bytes),
            ("hbm_traffic", "bytes", figures.hbm_bytes),
            ("collectives", "ms", figures.collective_seconds.map(|seconds| seconds * 1e3)),
            ("skew", "n%_smallerIsBetter", *skew),
        ];
        for (trace, units, value) in traces {
            let graphs = ["neuron", name, trace].map(str::to_owned);
            value
                .into_iter()
                .for_each(|value| results.add_sample(&graphs, units, Sample::new(RunId(0), value)));
        }
    }
    errors(summary).for_each(|problem| results.add_error(problem.to_string()));
    results
}
