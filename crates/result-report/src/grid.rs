//! The cells of a report's table, which text, Markdown and the page each lay out.

use display_text::{counted, printable};
use result_compare::{Change, Comparison, Note, Pairing, Row, Summary, Verdict};
use result_tracker::{PlannedTrace, Results, Series};

use crate::Report;
use crate::number::{percent_change, rounded, signed};

pub(crate) struct Grid {
    /// Each heading, and whether its column holds numbers.
    pub(crate) columns: Vec<(&'static str, bool)>,
    /// One for each trace.
    pub(crate) lines: Vec<Line>,
    pub(crate) overall: Option<Line>,
}

pub(crate) struct Line {
    /// Free of control characters. The first is the name.
    pub(crate) cells: Vec<String>,
    pub(crate) verdict: Option<Verdict>,
}

impl Grid {
    pub(crate) fn of(report: &Report) -> Self {
        report.comparison.map_or_else(|| Self::of_one_side(report.candidate), Self::of_comparison)
    }

    fn of_one_side(results: &Results) -> Self {
        let line = |planned: &PlannedTrace| {
            let series = results.trace(&planned.graphs);
            let cells = [
                planned.graphs.join("/"),
                series.map_or("no result".to_owned(), |series| rounded(series.mean())),
                series.map(spread).unwrap_or_default(),
                planned.units.clone(),
                series.map_or(0, |series| series.values().len()).to_string(),
            ];
            Line::new(cells, None)
        };
        let columns = vec![
            ("Trace", false),
            ("Mean", true),
            ("Spread", true),
            ("Units", false),
            ("Samples", true),
        ];
        Self { columns, lines: results.planned().iter().map(line).collect(), overall: None }
    }

    fn of_comparison(comparison: &Comparison) -> Self {
        let count = if comparison.pairing == Pairing::Paired { "Pairs" } else { "Runs" };
        let columns = vec![
            ("Trace", false),
            ("Baseline", true),
            ("Candidate", true),
            ("Units", false),
            (count, true),
            ("Change", true),
            ("95% interval", true),
            ("Verdict", false),
        ];
        // The mean of one trace would only repeat it.
        let overall =
            comparison.overall.as_ref().filter(|overall| overall.traces > 1).map(|overall| {
                let (change, none) = (&overall.change, String::new);
                let [size, interval] = sizes(change);
                let name = format!("Geometric mean of {}", counted(overall.traces, "trace"));
                let verdict =
                    format!("{}{}", change.verdict.name(), crate::wording::mean_direction(change));
                Line::new(
                    [name, none(), none(), none(), none(), size, interval, verdict],
                    Some(change.verdict),
                )
            });
        Self { columns, lines: comparison.rows.iter().map(compared).collect(), overall }
    }
}

impl Line {
    fn new(cells: impl IntoIterator<Item = String>, verdict: Option<Verdict>) -> Self {
        Self {
            cells: cells.into_iter().map(|cell| printable(&cell).into_owned()).collect(),
            verdict,
        }
    }
}

fn compared(row: &Row) -> Line {
    let level = |side: Option<Summary>| side.map_or("none".to_owned(), |side| rounded(side.level));
    let runs = match [row.baseline, row.candidate].map(|side| side.map_or(0, |side| side.runs)) {
        [old, new] if old == new => new.to_string(),
        [old, new] => format!("{old}, {new}"),
    };
    let ([size, interval], verdict) = (sizes(&row.change), row.change.verdict);
    let note = match &row.note {
        // The reason is long, and is among the warnings.
        Some(Note::InDoubt(_)) => " (its values are in doubt)".to_owned(),
        Some(note) => format!(" ({note})"),
        None => String::new(),
    };
    let cells = [
        row.name(),
        level(row.baseline),
        level(row.candidate),
        row.units.clone(),
        runs,
        size,
        interval,
        verdict.name().to_owned() + &note,
    ];
    Line::new(cells, Some(verdict))
}

/// The change and its interval: in percent, or in the trace's units if there is no ratio.
fn sizes(change: &Change) -> [String; 2] {
    let (value, interval, show): (_, _, fn(f64) -> String) = match change.ratio {
        Some(_) => (change.ratio, change.interval, percent_change),
        None => (change.difference, change.difference_interval, signed),
    };
    let interval = interval.map(|ends| format!("{} to {}", show(ends.low), show(ends.high)));
    [value.map(show), interval].map(Option::unwrap_or_default)
}

fn spread(series: &Series) -> String {
    match (series.spread(), series.reported_stddev()) {
        (Some(spread), _) if series.mean() == 0.0 => format!("± {}", rounded(spread)),
        (Some(spread), _) => {
            format!("± {} ({:.1}%)", rounded(spread), 100.0 * spread / series.mean().abs())
        }
        (None, Some(reported)) => format!("± {} (its own)", reported.trim()),
        (None, None) => String::new(),
    }
}
