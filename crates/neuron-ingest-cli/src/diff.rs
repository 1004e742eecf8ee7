use anyhow::{Result, bail};
use cli_support::tool::Format;
use cli_support::{Signals, print};
use neuron_ingest::{Change, EngineChange, Match, OpcodeChange};
use schemars::JsonSchema;
use serde::Serialize;

use crate::flags::DiffFlags;
use crate::page::Page;
use crate::reading::{self, errors};
use crate::summary::{self, ProgramData};
use crate::tables::{Table, title_of};
use crate::{Exit, output, wording};

/// What `neuron-ingest diff` prints.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Diff<'a> {
    programs: Vec<ChangeData<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct ChangeData<'a> {
    /// The baseline's name for it, or else the candidate's.
    name: &'a str,
    /// Null if a side lacks it.
    matched_by: Option<Match>,
    /// Candidate / baseline. Null if a side lacks it.
    time_ratio: Option<f64>,
    /// By `--fail-on-regression`.
    fails: bool,
    /// How the sides were not measured alike, or may not be one program.
    caveats: Vec<String>,
    /// Largest change first.
    engines: Vec<EngineChange>,
    /// Largest change first.
    opcodes: Vec<OpcodeChange>,
    baseline: Option<ProgramData<'a>>,
    candidate: Option<ProgramData<'a>>,
}

pub(crate) fn run(flags: &DiffFlags, signals: Signals) -> Result<Exit> {
    let old = reading::one_run(&flags.baseline, &flags.common)?;
    let new = reading::one_run(&flags.candidate, &flags.common)?;
    let runs = [&old.runs[0], &new.runs[0]];
    reading::check_outputs(&runs, &flags.reading, None)?;
    let cancel = signals.defer();
    let baseline = reading::summarise(&old, &flags.reading, &flags.calls, &cancel)?;
    let candidate = reading::summarise(&new, &flags.reading, &flags.calls, &cancel)?;
    let changes = neuron_ingest::diff(&baseline, &candidate);
    let problems = Vec::from_iter(baseline.problems.iter().chain(&candidate.problems));
    let fails = |change: &Change| flags.fail_on_regression.is_some_and(|limit| change.fails(limit));
    let table = Table::of_diff(&changes, fails);

    // The files are written even if stdout is full or gone.
    let printed = match flags.common.format {
        Format::Json => {
            let programs =
                changes.iter().map(|change| change_data(change, fails(change))).collect();
            output::print_json(Diff { programs }, problems.iter().copied())
        }
        Format::Text => {
            print(&as_text(&table, &changes, flags.fail_on_regression)).map_err(Into::into)
        }
    };
    if let Some(path) = &flags.reading.html {
        Page::of_diff(runs.map(|run| &*run.name), &changes, table, &problems).save(path)?;
    }
    let mut is_whole = errors(&baseline).chain(errors(&candidate)).next().is_none();
    if let Some(path) = &flags.reading.trace {
        let labelled = [("baseline", runs[0]), ("candidate", runs[1])];
        is_whole &= reading::save_timeline(path, &labelled, &flags.calls, &cancel)?;
    }
    printed?;
    if is_whole && changes.iter().all(|change| change.time_ratio().is_none()) {
        bail!("the runs have no program in common, so nothing was compared");
    }
    Ok(Exit::failed_if(!is_whole || changes.iter().any(fails)))
}

fn change_data<'a>(change: &Change<'a>, fails: bool) -> ChangeData<'a> {
    ChangeData {
        name: change.name,
        matched_by: change.matched_by,
        time_ratio: change.time_ratio(),
        fails,
        caveats: change.caveats(),
        engines: change.engines(),
        opcodes: change.opcodes(),
        baseline: change.baseline.map(summary::program_data),
        candidate: change.candidate.map(summary::program_data),
    }
}

fn as_text(table: &Table, changes: &[Change], limit: Option<f64>) -> String {
    let mut text = table.text();
    text.extend(changes.iter().map(|it| wording::block(&title_of(it), &wording::causes_of(it))));
    let mut notes = wording::notes_on_diff(changes);
    let failure = |it: &Change| Some(format!("Failed: {} {}.", it.name, it.failure(limit?)?));
    notes.extend(changes.iter().filter_map(failure));
    text + &output::lines(&notes)
}
