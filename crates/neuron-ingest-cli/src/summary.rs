use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};
use cli_support::tool::Format;
use cli_support::{Progress, Signals, print};
use display_text::Align::{Left, Right};
use neuron_ingest::{
    Figures, Found, Neff, Problem, Program, RankFigures, Severity, Summary, SummaryOptions,
};
use result_tracker::{Results, RunId, Sample};
use schemars::JsonSchema;
use serde::Serialize;
use supervise::CancelToken;

use crate::flags::{CallFlags, CommonFlags, SummaryFlags};
use crate::output::{self, or_dash, percent};
use crate::{Exit, search};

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
    /// Whether any of its traces is from a capture.
    replay: bool,
    instance_types: &'a BTreeSet<String>,
    ranks: &'a [RankFigures],
}

pub(crate) fn run(flags: &SummaryFlags, signals: Signals) -> Result<Exit> {
    let found = one_run(&flags.run, &flags.common)?;
    let run = &found.runs[0];
    let files = run.neffs.iter().map(Neff::file).chain(run.traces.iter().map(|trace| &trace.file));
    let files = files.chain(run.sessions.iter().flat_map(|it| it.system.iter().chain(&it.traces)));
    cli_support::check_outputs(
        files.map(|file| (&*file.path, "one of the run's files")),
        flags.json_test_results.as_deref().map(|path| (path, cli_support::OutputKind::Results)),
    )?;
    let summary = summarise(&found, &flags.calls, &signals.defer())?;
    // First, since stdout may be full or gone.
    let saved = flags.json_test_results.as_ref().map(|path| as_results(&summary).save(path));
    if flags.common.format == Format::Json {
        let programs = summary.programs.iter().map(program_data).collect();
        output::print_json(RunSummary { run: &run.name, programs }, &summary.problems)?;
    } else if !summary.programs.is_empty() {
        let headings = [
            ("Program", Left),
            ("Trace", Left),
            ("Ranks", Right),
            ("Time", Right),
            ("Compute", Right),
            ("Memory", Right),
            ("Busiest engine", Left),
            ("Spills", Right),
            ("Skew", Right),
        ];
        print(&output::table(headings, summary.programs.iter().map(|it| (row(it), None))))?;
    }
    saved.transpose()?;
    Ok(Exit::failed_if(errors(&summary).next().is_some()))
}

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

/// Its problems include those of finding the run, and have been reported.
pub(crate) fn summarise(found: &Found, flags: &CallFlags, cancel: &CancelToken) -> Result<Summary> {
    let mut options = SummaryOptions::default();
    options.calls = flags.options();
    options.selection = flags.selection()?;
    let (run, mut progress) = (&found.runs[0], Progress::on_terminal().filter(|_| !flags.quiet));
    let mut summary = neuron_ingest::summarise(
        run,
        &search::explorer(flags)?,
        &options,
        cancel,
        |done, total| {
            progress
                .iter_mut()
                .for_each(|bar| bar.show(done as u64, total as u64, None, &run.name));
        },
    )?;
    drop(progress);
    summary
        .problems
        .splice(..0, found.all_problems().filter(|it| it.severity > Severity::Note).cloned());
    if !output::report(&summary.problems) && summary.programs.is_empty() {
        let is_filtered = !options.selection.is_all();
        return Err(match is_filtered {
            true => search::nothing_in(std::slice::from_ref(&run.path), &found.runs, true),
            false => {
                anyhow::anyhow!("{} has no trace of a single NEFF to sum up", run.path.display())
            }
        });
    }
    Ok(summary)
}

pub(crate) fn errors(summary: &Summary) -> impl Iterator<Item = &Problem> {
    summary.problems.iter().filter(|problem| problem.severity == Severity::Error)
}

fn row(program @ Program { figures, .. }: &Program) -> [String; 9] {
    [
        program.name.clone(),
        if program.is_replay { "replay" } else { "runtime" }.to_owned(),
        program.ranks.len().to_string(),
        output::time(figures.seconds),
        or_dash(figures.compute, percent),
        or_dash(figures.memory, percent),
        or_dash(figures.busiest_engine(), |(name, share)| format!("{name} {}", percent(share))),
        or_dash(figures.spill_bytes, output::bytes),
        or_dash(program.skew, percent),
    ]
}

pub(crate) fn program_data(program: &Program) -> ProgramData<'_> {
    ProgramData {
        figures: &program.figures,
        name: &program.name,
        busiest_engine: program.figures.busiest_engine().map(|(name, _)| name),
        skew: program.skew,
        replay: program.is_replay,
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
