//! A summary or a diff as one page, with the engines' activity over time.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use askama::Template;
use display_text::Align::{self, Left, Right};
use neuron_ingest::{Change, Problem, Program};

use crate::output::{percent, time};
use crate::tables::{Table, sides_of, title_of};
use crate::wording::{self, Fact, signed_time};

/// The rows of a chart, from the top.
const ENGINES: [&str; 6] = ["tensor", "vector", "scalar", "gpsimd", "sync", "dma"];
const MOST_OPCODES: usize = 12;

#[derive(Template)]
#[template(path = "page.html")]
pub(crate) struct Page {
    title: String,
    table: Table,
    notes: Vec<String>,
    problems: Vec<String>,
    sections: Vec<Section>,
}

struct Section {
    title: String,
    facts: Vec<Fact>,
    charts: Vec<Chart>,
    opcodes: Table,
}

/// One execution. The charts of a section have one scale of time.
struct Chart {
    caption: String,
    /// The time at the middle and at the right edge.
    ticks: [String; 2],
    /// How much of the width the execution takes, in percent.
    width: f64,
    rows: Vec<Row>,
}

struct Row {
    engine: &'static str,
    share: String,
    stretches: usize,
    /// An SVG path, 1 wide for each stretch and 100 high.
    outline: String,
}

impl Page {
    pub(crate) fn of_summary(run: &str, programs: &[Program], problems: &[&Problem]) -> Self {
        let section = |program: &Program| Section {
            title: program.name.clone(),
            facts: wording::facts_of(program),
            charts: charts(&[("", program)]),
            opcodes: opcodes_of(program),
        };
        Self {
            title: format!("Where the time goes in {run}"),
            table: Table::of_summary(programs),
            notes: wording::notes_on_summary(programs),
            problems: problems.iter().map(ToString::to_string).collect(),
            sections: programs.iter().map(section).collect(),
        }
    }

    pub(crate) fn of_diff(
        runs: [&str; 2],
        changes: &[Change],
        table: Table,
        problems: &[&Problem],
    ) -> Self {
        let section = |change: &Change| {
            let sides = [("Baseline, ", change.baseline), ("Candidate, ", change.candidate)];
            let sides =
                Vec::from_iter(sides.into_iter().filter_map(|(label, it)| Some((label, it?))));
            let (facts, opcodes) = match Vec::from_iter(sides_of(change))[..] {
                [only] => (wording::facts_of(only), opcodes_of(only)),
                _ => (wording::causes_of(change), changed_opcodes(change)),
            };
            Section { title: title_of(change), facts, charts: charts(&sides), opcodes }
        };
        Self {
            title: format!("What changed from {} to {}", runs[0], runs[1]),
            table,
            notes: wording::notes_on_diff(changes),
            problems: problems.iter().map(ToString::to_string).collect(),
            sections: changes.iter().map(section).collect(),
        }
    }

    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        Ok(text_file::write(path, self.render()?.as_bytes())?)
    }
}

fn class_of(align: &Align) -> &'static str {
    if matches!(align, Right) { "number" } else { "text" }
}

fn charts(sides: &[(&str, &Program)]) -> Vec<Chart> {
    let active =
        sides.iter().filter_map(|(label, program)| Some((label, program.activity.as_ref()?)));
    let longest = active.clone().map(|(_, activity)| activity.seconds).fold(0.0, f64::max);
    let charts = active.map(|(label, activity)| {
        let row = |engine| Some(row(engine, activity.engines.get(engine)?));
        Chart {
            caption: format!("{label}{}", time(activity.seconds)),
            ticks: [longest / 2.0, longest].map(time),
            width: 100.0 * activity.seconds / longest,
            rows: ENGINES.into_iter().filter_map(row).collect(),
        }
    });
    charts.collect()
}

fn row(engine: &'static str, shares: &[f32]) -> Row {
    let mut outline = "M0 100".to_owned();
    for run in shares.chunk_by(|a, b| height(*a) == height(*b)) {
        let _ = write!(outline, "V{}h{}", 100 - height(run[0]), run.len());
    }
    let mean = shares.iter().sum::<f32>() / shares.len() as f32;
    Row { engine, share: percent(mean.into()), stretches: shares.len(), outline: outline + "V100z" }
}

fn height(share: f32) -> u8 {
    (share * 100.0).round() as u8
}

fn opcodes_of(program: &Program) -> Table {
    let rows =
        program.figures.opcodes.iter().filter(|it| !it.is_wait).take(MOST_OPCODES).map(|it| {
            let name = it.opcode.clone();
            (vec![it.engine.to_owned(), name, format!("{:.0}", it.count), time(it.seconds)], false)
        });
    let columns = vec![("Engine", Left), ("Opcode", Left), ("Count", Right), ("Time", Right)];
    Table { columns, rows: rows.collect() }
}

fn changed_opcodes(change: &Change) -> Table {
    let mut opcodes = change.opcodes();
    opcodes.retain(|it| it.seconds() != 0.0 && !it.is_wait);
    let rows = opcodes.iter().take(MOST_OPCODES).map(|it| {
        let cells = vec![
            it.engine.to_owned(),
            it.opcode.clone(),
            format!("{:.0} -> {:.0}", it.baseline_count, it.candidate_count),
            time(it.baseline_seconds),
            time(it.candidate_seconds),
            signed_time(it.seconds()),
        ];
        (cells, false)
    });
    let mut columns = vec![("Engine", Left), ("Opcode", Left)];
    columns.extend(["Count", "Baseline", "Candidate", "Change"].map(|heading| (heading, Right)));
    Table { columns, rows: rows.collect() }
}
