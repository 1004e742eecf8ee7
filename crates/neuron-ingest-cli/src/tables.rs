//! The main tables of `summary` and `diff`, for the terminal and the page alike.

use display_text::Align::{self, Left, Right};
use display_text::Tone;
use neuron_ingest::{Change, Program, Source};

use crate::output::{self, or_dash, percent};

pub(crate) struct Table {
    pub(crate) columns: Vec<(&'static str, Align)>,
    /// Each with whether it fails the gate.
    pub(crate) rows: Vec<(Vec<String>, bool)>,
}

type Show = fn(&Program) -> Option<String>;

/// A column that no program has a figure for is left out.
const FIGURES: [(&str, Align, Show); 7] = [
    ("Compute", Right, |it| it.figures.compute.map(percent)),
    ("Memory", Right, |it| it.figures.memory.map(percent)),
    (BUSIEST, Left, |it| {
        it.figures.busiest_engine().map(|(name, share)| format!("{name} {}", percent(share)))
    }),
    ("HBM traffic", Right, |it| it.figures.hbm_bytes.map(output::bytes)),
    ("Collectives", Right, |it| it.figures.collective_seconds.map(output::time)),
    ("Spills", Right, |it| it.figures.spill_bytes.map(output::bytes)),
    ("Skew", Right, |it| it.skew.map(percent)),
];
const BUSIEST: &str = "Busiest engine";

impl Table {
    pub(crate) fn of_summary(programs: &[Program]) -> Self {
        let figures = known_figures(&Vec::from_iter(programs));
        let mut columns =
            vec![("Program", Left), ("Trace", Left), ("Ranks", Right), ("Time", Right)];
        columns.extend(figures.iter().map(|&(heading, align, _)| (heading, align)));
        let row = |program: &Program| {
            let mut cells = vec![
                program.name.clone(),
                origin_of(program).to_owned(),
                program.ranks.len().to_string(),
                output::time(program.figures.seconds),
            ];
            cells.extend(figures.iter().map(|(.., show)| or_dash(show(program), |it| it)));
            (cells, false)
        };
        Self { columns, rows: programs.iter().map(row).collect() }
    }

    pub(crate) fn of_diff(changes: &[Change], fails: impl Fn(&Change) -> bool) -> Self {
        let figures = known_figures(&Vec::from_iter(changes.iter().flat_map(sides_of)));
        let mut columns =
            vec![("Program", Left), ("Baseline", Right), ("Candidate", Right), ("Ratio", Right)];
        columns.extend(figures.iter().map(|&(heading, ..)| (heading, Left)));
        columns.push(("Matched by", Left));
        let row = |change: &Change| {
            let time = |side: Option<&Program>| {
                side.map_or("missing".to_owned(), |it| output::time(it.figures.seconds))
            };
            let mut cells = vec![
                title_of(change),
                time(change.baseline),
                time(change.candidate),
                or_dash(change.time_ratio(), |ratio| format!("{ratio:.3}")),
            ];
            for &(heading, _, show) in &figures {
                let name_only: Show =
                    |it| it.figures.busiest_engine().map(|(name, _)| name.to_owned());
                let show = if heading == BUSIEST { name_only } else { show };
                cells.push(moved(sides_of(change).map(|side| or_dash(show(side), |it| it))));
            }
            cells.push(or_dash(change.matched_by, |how| how.label().to_owned()));
            (cells, fails(change))
        };
        Self { columns, rows: changes.iter().map(row).collect() }
    }

    pub(crate) fn text(&self) -> String {
        let rows = self.rows.iter().map(|(cells, fails)| (cells, fails.then_some(Tone::Bad)));
        output::table(&self.columns, rows)
    }
}

pub(crate) fn sides_of<'a>(change: &Change<'a>) -> impl Iterator<Item = &'a Program> + use<'a> {
    change.baseline.into_iter().chain(change.candidate)
}

/// Its name, or both if they differ.
pub(crate) fn title_of(change: &Change) -> String {
    moved(sides_of(change).map(|side| side.name.clone()))
}

pub(crate) fn moved(sides: impl IntoIterator<Item = String>) -> String {
    let mut shown = Vec::from_iter(sides);
    shown.dedup();
    shown.join(" -> ")
}

fn known_figures(programs: &[&Program]) -> Vec<(&'static str, Align, Show)> {
    FIGURES.into_iter().filter(|(.., show)| programs.iter().any(|it| show(it).is_some())).collect()
}

fn origin_of(program: &Program) -> &'static str {
    match program.figures.sources.get("seconds") {
        Some(Source::SystemTrace) => "session",
        _ if program.is_replay => "replay",
        _ => "runtime",
    }
}
