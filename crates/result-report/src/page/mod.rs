//! One page that needs no other file, and has no script.

mod intervals;
mod samples;

use std::collections::HashSet;

use askama::Template;
use display_text::{first_few, printable};
use result_compare::{Pairing, Verdict};
use result_tracker::{Origin, Results, Secrets};

use self::intervals::{Axis, Mark};
use self::samples::Chart;
use crate::Report;
use crate::grid::{Grid, Line};
use crate::number::as_given;
use crate::wording::shortened;

/// These keep a page under 5 MB, however large the results.
const MOST_TRACES: usize = 2000;
const MOST_CHART_BYTES: usize = 1_500_000;
const MOST_ERRORS: usize = 50;
const MOST_FACTS: usize = 300;
const MOST_MACHINES: usize = 100;
const LONGEST_FACT: usize = 1000;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    headline: String,
    /// The verdict that most needs attention.
    worst: &'static str,
    /// The gate's line, and whether it passes.
    gate: Option<(String, bool)>,
    warnings: Vec<String>,
    advice: Option<&'a str>,
    errors: Vec<String>,
    columns: &'a [(&'static str, bool)],
    axis: Option<Axis>,
    tolerance: String,
    /// Those that need attention first.
    traces: Vec<Trace<'a>>,
    traces_left_out: usize,
    are_charts_left_out: bool,
    sections: Vec<Section>,
}

struct Trace<'a> {
    line: &'a Line,
    class: &'static str,
    mark: Option<Mark>,
    chart: Option<Chart>,
}

impl<'a> Trace<'a> {
    fn new(line: &'a Line, mark: Option<Mark>, chart: Option<Chart>) -> Self {
        Self { line, class: line.verdict.map_or("", Verdict::name), mark, chart }
    }
}

/// A heading over labelled facts.
struct Section {
    heading: String,
    facts: Vec<(String, String)>,
}

impl Report<'_> {
    /// All intervals at a glance, each trace's samples in run order, the commands and the machine.
    pub fn html(&self) -> String {
        let grid = Grid::of(self);
        let axis = self.comparison.map(Axis::of);
        let is_paired =
            self.comparison.is_some_and(|comparison| comparison.pairing == Pairing::Paired);
        let subjects: Vec<_> = match self.comparison {
            Some(comparison) => {
                comparison.rows.iter().map(|row| (&row.graphs, Some(&row.change))).collect()
            }
            None => {
                self.candidate.planned().iter().map(|planned| (&planned.graphs, None)).collect()
            }
        };
        let mark = |change| axis.as_ref()?.mark(change);
        let (mut traces, mut chart_bytes) = (Vec::new(), 0);
        for place in self.by_attention(MOST_TRACES).into_iter().take(MOST_TRACES) {
            let (graphs, change) = subjects[place];
            let sides = [self.baseline, Some(self.candidate)].map(|side| side?.trace(graphs));
            let chart =
                if chart_bytes < MOST_CHART_BYTES { Chart::of(sides, is_paired) } else { None };
            chart_bytes += chart.as_ref().map_or(0, Chart::bytes);
            traces.push(Trace::new(&grid.lines[place], change.and_then(mark), chart));
        }
        let traces_left_out = grid.lines.len() - traces.len();
        let worst = traces.first().map_or("", |trace| trace.class);
        let overall = self.comparison.and_then(|comparison| comparison.overall.as_ref());
        if let Some((line, overall)) = grid.overall.as_ref().zip(overall) {
            traces.insert(0, Trace::new(line, mark(&overall.change), None));
        }

        let lines_of = |error: &String| Vec::from_iter(error.lines().map(printable)).join("\n");
        let page = Page {
            headline: self.headline(),
            worst,
            gate: self.gate_line().zip(self.ruling.map(|ruling| ruling.passes())),
            warnings: self.warnings(),
            advice: self.advice,
            errors: first_few(self.errors().iter().map(lines_of), MOST_ERRORS),
            columns: &grid.columns,
            tolerance: self
                .comparison
                .map(|comparison| as_given(comparison.tolerance))
                .unwrap_or_default(),
            axis,
            traces,
            traces_left_out,
            are_charts_left_out: chart_bytes >= MOST_CHART_BYTES,
            sections: self.sections(),
        };
        page.to_string()
    }

    fn sections(&self) -> Vec<Section> {
        let sides = match self.baseline {
            Some(baseline) => vec![
                ("The baseline's commands", baseline),
                ("The candidate's commands", self.candidate),
            ],
            None => vec![("Commands", self.candidate)],
        };
        let commands = |results: &Results| {
            let mut seen = HashSet::new();
            results
                .origins()
                .iter()
                .flat_map(|origin| &origin.commands)
                .filter(|command| seen.insert(*command))
                .take(MOST_FACTS)
                .map(|(name, line)| (name.clone(), Secrets::default().mask(line)))
                .collect()
        };
        let mut sections = Vec::from_iter(
            sides.iter().map(|(heading, side)| Section::new(heading, commands(side))),
        );
        let mut seen = HashSet::new();
        let origins = sides.iter().flat_map(|(_, side)| side.origins());
        sections.extend(
            origins
                .filter(|origin| {
                    seen.insert((
                        &origin.started,
                        &origin.machine.host,
                        origin.shard.map(|shard| shard.index()),
                    ))
                })
                .take(MOST_MACHINES)
                .map(machine),
        );
        sections.retain(|section| !section.facts.is_empty());
        sections
    }
}

fn machine(origin: &Origin) -> Section {
    let shard = origin.shard.map(|shard| ("Shard".to_owned(), shard.to_string()));
    let facts = [("Started".to_owned(), origin.started.clone())].into_iter().chain(shard);
    Section::new(
        &format!("Machine {}", origin.machine.host),
        facts.chain(origin.machine.facts.iter().cloned()).collect(),
    )
}

impl Section {
    fn new(heading: &str, facts: Vec<(String, String)>) -> Self {
        let shown = |text: &str| shortened(&printable(text), LONGEST_FACT);
        Self {
            heading: shown(heading),
            facts: facts.iter().map(|(label, value)| (shown(label), shown(value))).collect(),
        }
    }
}
