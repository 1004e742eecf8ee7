use anyhow::{Result, bail};
use cli_support::tool::Format;
use cli_support::{Signals, print};
use display_text::Align::{Left, Right};
use display_text::{Tone, counted, printable};
use neuron_ingest::{Change, Program};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Exit;
use crate::flags::DiffFlags;
use crate::output::{self, or_dash, percent};
use crate::summary::{self, ProgramData};

/// What `neuron-ingest diff` prints.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Diff<'a> {
    programs: Vec<ChangeData<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct ChangeData<'a> {
    name: &'a str,
    /// Candidate / baseline. Null if a side lacks it.
    time_ratio: Option<f64>,
    /// By `--fail-on-regression`.
    fails: bool,
    /// How the sides were not measured alike.
    caveats: Vec<String>,
    baseline: Option<ProgramData<'a>>,
    candidate: Option<ProgramData<'a>>,
}

pub(crate) fn run(flags: &DiffFlags, signals: Signals) -> Result<Exit> {
    let runs = [
        summary::one_run(&flags.baseline, &flags.common)?,
        summary::one_run(&flags.candidate, &flags.common)?,
    ];
    let cancel = signals.defer();
    let baseline = summary::summarise(&runs[0], &flags.calls, &cancel)?;
    let candidate = summary::summarise(&runs[1], &flags.calls, &cancel)?;
    let changes = neuron_ingest::diff(&baseline, &candidate);
    let fails = |change: &Change| flags.fail_on_regression.is_some_and(|limit| change.fails(limit));

    if flags.common.format == Format::Json {
        let programs = changes.iter().map(|change| ChangeData {
            name: change.name,
            time_ratio: change.time_ratio(),
            fails: fails(change),
            caveats: change.caveats(),
            baseline: change.baseline.map(summary::program_data),
            candidate: change.candidate.map(summary::program_data),
        });
        output::print_json(
            Diff { programs: programs.collect() },
            baseline.problems.iter().chain(&candidate.problems),
        )?;
    } else {
        let headings = [
            ("Program", Left),
            ("Baseline", Right),
            ("Candidate", Right),
            ("Ratio", Right),
            ("Compute", Left),
            ("Memory", Left),
            ("Busiest engine", Left),
            ("Spills", Left),
            ("Skew", Left),
        ];
        let mut text = output::table(
            headings,
            changes.iter().map(|it| (row(it), fails(it).then_some(Tone::Bad))),
        );
        text += "\nThe ratios are of single measurements. Replays vary by about 7%.\n";
        for change in &changes {
            text.extend(
                change.caveats().iter().map(|it| {
                    printable(&format!("Note: {}: {it}.", change.name)).into_owned() + "\n"
                }),
            );
        }
        let failing: Vec<_> =
            changes.iter().filter(|it| fails(it)).map(|it| printable(it.name)).collect();
        if let Some(limit) = flags.fail_on_regression.filter(|_| !failing.is_empty()) {
            let count = counted(failing.len(), "program");
            text += &format!(
                "Failed: {count} more than {limit}% slower, or missing: {}.\n",
                failing.join(", ")
            );
        }
        print(&text)?;
    }
    if changes.iter().all(|change| change.time_ratio().is_none()) {
        bail!("the runs have no program in common, so nothing was compared");
    }
    let is_partial = summary::errors(&baseline).chain(summary::errors(&candidate)).next().is_some();
    Ok(Exit::failed_if(is_partial || changes.iter().any(fails)))
}

fn row(change: &Change) -> [String; 9] {
    let time = |side: Option<&Program>| {
        side.map_or("missing".to_owned(), |it| output::time(it.figures.seconds))
    };
    let moved = |show: &dyn Fn(&Program) -> Option<String>| {
        let mut shown: Vec<_> = [change.baseline, change.candidate]
            .into_iter()
            .flatten()
            .map(|it| or_dash(show(it), |it| it))
            .collect();
        shown.dedup();
        shown.join(" -> ")
    };
    [
        change.name.to_owned(),
        time(change.baseline),
        time(change.candidate),
        or_dash(change.time_ratio(), |ratio| format!("{ratio:.3}")),
        moved(&|it| it.figures.compute.map(percent)),
        moved(&|it| it.figures.memory.map(percent)),
        moved(&|it| it.figures.busiest_engine().map(|(name, _)| name.to_owned())),
        moved(&|it| it.figures.spill_bytes.map(output::bytes)),
        moved(&|it| it.skew.map(percent)),
    ]
}
