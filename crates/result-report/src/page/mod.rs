//! One page that needs no other file, and has no script.

mod intervals;
mod samples;

use std::collections::HashSet;

use askama::Template;
use display_text::printable;
use result_compare::{Pairing, Verdict};
use result_tracker::{Origin, Results};

use self::intervals::{Axis, Mark};
use self::samples::Chart;
use crate::Report;
use crate::grid::{Grid, Line};
use crate::number::as_given;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    headline: String,
    /// The verdict that most needs attention.
    worst: &'static str,
    /// The gate's line, and whether it passes.
    gate: Option<(String, bool)>,
    warnings: Vec<String>,
    errors: Vec<String>,
    columns: &'a [(&'static str, bool)],
    axis: Option<Axis>,
    tolerance: String,
    /// Those that need attention first.
    traces: Vec<Trace<'a>>,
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
        let mut traces: Vec<Trace> = (grid.lines.iter().zip(subjects))
            .map(|(line, (graphs, change))| {
                let sides = [self.baseline, Some(self.candidate)].map(|side| side?.trace(graphs));
                Trace::new(line, change.and_then(mark), Chart::of(sides, is_paired))
            })
            .collect();
        traces.sort_by_key(|trace| trace.line.verdict);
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
            errors: self.errors().iter().map(lines_of).collect(),
            columns: &grid.columns,
            tolerance: self
                .comparison
                .map(|comparison| as_given(comparison.tolerance))
                .unwrap_or_default(),
            axis,
            traces,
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
                .cloned()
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
        let shown = |text: &str| printable(text).into_owned();
        Self {
            heading: shown(heading),
            facts: facts.iter().map(|(label, value)| (shown(label), shown(value))).collect(),
        }
    }
}
