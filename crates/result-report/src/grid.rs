//! The cells of a report's table, which text, Markdown and the page each lay out.

use display_text::{counted, printable};
use result_compare::{Change, Comparison, Note, Overall, Pairing, Row, Summary, Verdict};
use result_tracker::{PlannedTrace, Results, Series};

use crate::Report;
use crate::number::{Scale, percent_change, signed};

#[derive(Clone, Debug, Default)]
pub(crate) struct Grid {
    /// Each heading, and whether its column holds numbers.
    pub(crate) columns: Vec<(&'static str, bool)>,
    /// One for each trace and candidate.
    pub(crate) lines: Vec<Line>,
    /// One for each of [`shown_overalls`].
    pub(crate) overalls: Vec<Line>,
}

#[derive(Clone, Debug)]
pub(crate) struct Line {
    /// Free of control characters.
    pub(crate) cells: Vec<String>,
    pub(crate) verdict: Option<Verdict>,
}

/// The mean of one trace would only repeat it.
pub(crate) fn shown_overalls(comparison: &Comparison) -> impl Iterator<Item = &Overall> {
    comparison.overalls.iter().filter(|overall| overall.traces > 1)
}

impl Grid {
    pub(crate) fn of(report: &Report) -> Self {
        match report.comparison {
            Some(comparison) => Self::of_comparison(comparison, report),
            None => Self::of_one_side(report.last_side()),
        }
    }

    fn of_one_side(results: &Results) -> Self {
        let line = |planned: &PlannedTrace| {
            let series = results.trace(&planned.graphs);
            let scale = Scale::fitting(&planned.units, series.map_or(0.0, Series::mean));
            let cells = [
                planned.graphs.join("/"),
                series.map_or("no result".to_owned(), |series| scale.show(series.mean())),
                series.map(|series| spread(series, &scale)).unwrap_or_default(),
                scale.units,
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
        Self { columns, lines: results.planned().iter().map(line).collect(), overalls: Vec::new() }
    }

    fn of_comparison(comparison: &Comparison, report: &Report) -> Self {
        let count = if comparison.pairing == Pairing::Paired { "Pairs" } else { "Runs" };
        let mut columns = vec![
            ("Trace", false),
            ("Baseline", true),
            ("Candidate", true),
            ("Units", false),
            (count, true),
            ("Change", true),
            ("95% interval", true),
            ("Verdict", false),
        ];
        let with_side = |mut line: Line, side: usize| {
            if report.has_several_candidates() {
                line.cells.insert(1, printable(&report.name_of(side)).into_owned());
            }
            line
        };
        if report.has_several_candidates() {
            columns.insert(1, ("Side", false));
        }
        let lines = comparison.rows.iter().map(|row| with_side(compared(row), row.side));
        let overalls = shown_overalls(comparison).map(|mean| with_side(averaged(mean), mean.side));
        Self { columns, lines: lines.collect(), overalls: overalls.collect() }
    }
}

impl Line {
    pub(crate) fn new(cells: impl IntoIterator<Item = String>, verdict: Option<Verdict>) -> Self {
        Self {
            cells: cells.into_iter().map(|cell| printable(&cell).into_owned()).collect(),
            verdict,
        }
    }
}

fn averaged(overall: &Overall) -> Line {
    let (change, none) = (&overall.change, String::new);
    let [size, interval] = sizes(change, 1.0);
    let name = format!("Geometric mean of {}", counted(overall.traces, "trace"));
    let verdict = format!("{}{}", change.verdict.name(), crate::wording::mean_direction(change));
    Line::new([name, none(), none(), none(), none(), size, interval, verdict], Some(change.verdict))
}

fn compared(row: &Row) -> Line {
    let has_one_unit = !matches!(row.note, Some(Note::OtherUnits(_)));
    let typical =
        row.baseline.filter(|side| side.level != 0.0).or(row.candidate).filter(|_| has_one_unit);
    let scale = Scale::fitting(&row.units, typical.map_or(0.0, |side| side.level));
    let level =
        |side: Option<Summary>| side.map_or("none".to_owned(), |side| scale.show(side.level));
    let runs = match [row.baseline, row.candidate].map(|side| side.map_or(0, |side| side.runs)) {
        [old, new] if old == new => new.to_string(),
        [old, new] => format!("{old}, {new}"),
    };
    let ([size, interval], verdict) = (sizes(&row.change, scale.size), row.change.verdict);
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
        scale.units.clone(),
        runs,
        size,
        interval,
        verdict.name().to_owned() + &note,
    ];
    Line::new(cells, Some(verdict))
}

/// The change and its interval: in percent, or in multiples of `unit` if there is no ratio.
fn sizes(change: &Change, unit: f64) -> [String; 2] {
    let (value, interval) = match change.ratio {
        Some(_) => (change.ratio, change.interval),
        None => (change.difference, change.difference_interval),
    };
    let show =
        |value| if change.ratio.is_some() { percent_change(value) } else { signed(value / unit) };
    let interval = interval.map(|ends| format!("{} to {}", show(ends.low), show(ends.high)));
    [value.map(show), interval].map(Option::unwrap_or_default)
}

fn spread(series: &Series, scale: &Scale) -> String {
    match (series.spread(), series.reported_stddev()) {
        (Some(spread), _) if series.mean() == 0.0 => format!("± {}", scale.show(spread)),
        (Some(spread), _) => {
            format!("± {} ({:.1}%)", scale.show(spread), 100.0 * spread / series.mean().abs())
        }
        (None, Some(reported)) if scale.size == 1.0 => format!("± {} (its own)", reported.trim()),
        (None, Some(reported)) => format!("± {} {} (its own)", reported.trim(), series.units()),
        (None, None) => String::new(),
    }
}
