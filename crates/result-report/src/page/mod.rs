//! One page that needs no other file, and has no script.

mod facts;
mod intervals;
mod samples;
mod sweep;

use askama::Template;
use display_text::{first_few, printable};
use result_compare::{Pairing, Verdict};

use self::facts::Facts;
use self::intervals::{Axis, Mark};
use self::samples::Chart;
use self::sweep::Sweep;
use crate::grid::{Grid, Line, shown_overalls};
use crate::number::as_given;
use crate::{Report, Section};

/// These keep a page under 5 MB, however large the results.
const MOST_TRACES: usize = 2000;
const MOST_CHART_BYTES: usize = 1_500_000;
const MOST_ERRORS: usize = 50;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    conclusion: Option<&'a Section>,
    headline: String,
    legend: Option<String>,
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
    sweep: Option<Sweep>,
    facts: Vec<Facts>,
}

struct Trace<'a> {
    line: &'a Line,
    /// With its side, if there are several candidates.
    label: String,
    class: &'static str,
    mark: Option<Mark>,
    chart: Option<Chart>,
}

impl<'a> Trace<'a> {
    fn new(line: &'a Line, label: &str, mark: Option<Mark>, chart: Option<Chart>) -> Self {
        let class = line.verdict.map_or("", Verdict::name);
        Self { line, label: printable(label).into_owned(), class, mark, chart }
    }
}

impl Report<'_> {
    /// All intervals at a glance, each trace's samples in run order, the commands and the machine.
    pub fn html(&self) -> String {
        let grid = Grid::of(self);
        let axis = self.comparison.map(Axis::of);
        let mark = |change| axis.as_ref()?.mark(change);
        let mut places = self.by_attention(MOST_TRACES);
        places.truncate(MOST_TRACES);
        let worst = places.first().and_then(|&place| grid.lines[place].verdict);
        if self.has_several_candidates() {
            // A trace's sides are read together, in the order given.
            places.sort_unstable();
        }

        let overalls = self.comparison.into_iter().flat_map(shown_overalls).zip(&grid.overalls);
        let mut traces = Vec::from_iter(
            overalls.map(|(mean, line)| Trace::new(line, "", mark(&mean.change), None)),
        );
        let mut chart_bytes = 0;
        for &place in &places {
            let (line, row) = (&grid.lines[place], self.comparison.map(|it| &it.rows[place]));
            let chart = if chart_bytes < MOST_CHART_BYTES { self.chart(place) } else { None };
            chart_bytes += chart.as_ref().map_or(0, Chart::bytes);
            let label = row.map_or_else(|| line.cells[0].clone(), |row| self.label_of(row));
            traces.push(Trace::new(line, &label, row.and_then(|row| mark(&row.change)), chart));
        }

        let lines_of = |error: &String| Vec::from_iter(error.lines().map(printable)).join("\n");
        let page = Page {
            conclusion: self.conclusion,
            headline: self.headline(),
            legend: self.legend(),
            worst: worst.map_or("", Verdict::name),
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
            traces_left_out: grid.lines.len() - places.len(),
            are_charts_left_out: chart_bytes >= MOST_CHART_BYTES,
            sections: self.sections(),
            sweep: Sweep::of(self),
            facts: Facts::of(self),
        };
        page.to_string()
    }

    /// The samples behind the table's line at `place`.
    fn chart(&self, place: usize) -> Option<Chart> {
        let Some(comparison) = self.comparison else {
            let only = self.last_side();
            return Chart::of([None, only.trace(&only.planned()[place].graphs)], false);
        };
        let row = &comparison.rows[place];
        let sides = [0, row.side].map(|side| self.sides[side].trace(&row.graphs));
        Chart::of(sides, comparison.pairing == Pairing::Paired)
    }
}
