use std::collections::BTreeMap;

use result_compare::{Decision, Direction, Explanation, Interval, Pairing, Row, Summary, Verdict};
use result_tracker::{PlannedTrace, Results, Revision};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::Report;

const FORMAT_VERSION: u32 = 1;

impl Report<'_> {
    /// One JSON object. With one side, `comparisons` is empty and `traces` sums up the values.
    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report is plain data") + "\n"
    }
}

impl Serialize for Report<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        document(self).serialize(serializer)
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Document<'a> {
    /// Keys may be added without changing it.
    #[schemars(extend("const" = FORMAT_VERSION))]
    format_version: u32,
    /// Null with one side.
    paired: Option<bool>,
    /// A fraction. Null with one side.
    tolerance: Option<f64>,
    /// The geometric mean. Null if no trace can be averaged, for the process measures of `commands`,
    /// and with several candidates, which each have theirs in `sides`.
    overall: Option<Overall>,
    /// In the order given, the baseline first.
    sides: Vec<Side<'a>>,
    /// The names of the traces that `rank` goes by. Empty unless there are several candidates.
    ranked_by: &'a [String],
    /// Null without `--fail-on-regression`.
    gate: Option<Gate>,
    /// What weakens the comparison.
    warnings: Vec<String>,
    /// What to try next. The wording may change.
    advice: Option<&'a str>,
    /// All sides' errors.
    errors: Vec<String>,
    /// One for each planned trace and candidate. Empty with one side.
    comparisons: Vec<Comparison<'a>>,
    /// What `--why` found.
    why: &'a [Explanation],
    /// Only with one side.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Vec<Trace>")]
    traces: Option<Vec<Trace<'a>>>,
}

#[derive(Serialize, JsonSchema)]
struct Side<'a> {
    name: String,
    /// The value of each `--parameter`.
    parameters: BTreeMap<&'a str, &'a str>,
    revision: Option<&'a Revision>,
    /// Its geometric mean against the baseline.
    overall: Option<Overall>,
    /// From 1, for the best. Null unless there are several candidates.
    rank: Option<usize>,
    /// Whether it is shown to be worse than the side one rank above it.
    behind_previous: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Overall {
    /// How many traces it is the mean of.
    traces: usize,
    #[serde(flatten)]
    change: Change,
}

/// The lists hold names of traces. With several candidates, each has its side's after it in brackets.
#[derive(Serialize, JsonSchema)]
struct Gate {
    passes: bool,
    decision: Decision,
    /// Why, and what would decide it. The wording may change.
    message: String,
    /// A fraction, for the traces that have no allowance of their own.
    allowance: f64,
    strict: bool,
    /// Shown to be worse than their allowance.
    regressed: Vec<String>,
    /// Their interval allows that, though their estimate is within it. Only if strict.
    unproven: Vec<String>,
    /// Worse by their estimate alone.
    suspected: Vec<String>,
    /// Their values are in doubt, or they changed and have no direction.
    unjudged: Vec<String>,
    missing: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Comparison<'a> {
    /// The graphs, joined by `/`.
    name: String,
    /// The candidate's name, as in `sides`.
    side: String,
    /// The names from the suite's root down.
    graphs: &'a [String],
    units: &'a str,
    #[serde(flatten)]
    change: Change,
    baseline: Option<Summary>,
    candidate: Option<Summary>,
    /// Whether the sides ran at the same time on one core, which lengthens every time.
    together: bool,
    /// Why there is no ratio, or a weaker verdict than it suggests. The wording may change.
    note: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Change {
    /// Candidate / baseline. Null when missing, or when the baseline is zero or a value negative.
    ratio: Option<f64>,
    /// The ratio's 95% interval: low, high. Also null with too few runs.
    ci: Option<[f64; 2]>,
    verdict: Verdict,
    better: Option<Better>,
    /// For this trace alone.
    p_value: Option<f64>,
    /// Allowing for all traces. The verdict goes by this.
    adjusted_p_value: Option<f64>,
    /// Candidate - baseline, where a value is zero or less.
    difference: Option<f64>,
    /// The difference's 95% interval: low, high.
    difference_ci: Option<[f64; 2]>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Better {
    Higher,
    Lower,
}

#[derive(Serialize, JsonSchema)]
struct Trace<'a> {
    /// The graphs, joined by `/`.
    name: String,
    /// The names from the suite's root down.
    graphs: &'a [String],
    units: &'a str,
    mean: Option<f64>,
    stddev: Option<f64>,
    samples: usize,
}

fn document<'a>(report: &Report<'a>) -> Document<'a> {
    let rows = report.comparison.map_or(&[][..], |comparison| &comparison.rows);
    let names =
        |charged: &[usize]| charged.iter().map(|&row| report.label_of(&rows[row])).collect();
    let gate = report.ruling.map(|ruling| Gate {
        passes: ruling.passes(),
        decision: ruling.decision(),
        message: report.gate_line().unwrap_or_default(),
        allowance: ruling.gate.allowance,
        strict: ruling.gate.strict,
        regressed: names(&ruling.regressed),
        unproven: if ruling.gate.strict { names(&ruling.unproven) } else { Vec::new() },
        unjudged: names(&ruling.unjudged),
        suspected: names(&ruling.suspected),
        missing: names(&ruling.missing),
    });
    let ranking = report.comparison.and_then(|comparison| comparison.ranking.as_ref());
    let only = report.last_side();
    let traces = only.planned().iter().map(|planned| trace(only, planned));
    Document {
        format_version: FORMAT_VERSION,
        paired: report.comparison.map(|comparison| comparison.pairing == Pairing::Paired),
        tolerance: report.comparison.map(|comparison| comparison.tolerance),
        overall: overall(report, 1).filter(|_| !report.has_several_candidates()),
        sides: (0..report.sides.len()).map(|place| side(report, place)).collect(),
        ranked_by: ranking.map_or(&[], |ranking| &ranking.traces),
        gate,
        warnings: report.warnings(),
        advice: report.advice,
        errors: report.errors(),
        comparisons: rows.iter().map(|row| comparison(row, report)).collect(),
        why: report.explanations,
        traces: report.comparison.is_none().then(|| traces.collect()),
    }
}

fn side<'a>(report: &Report<'a>, place: usize) -> Side<'a> {
    let origin = report.sides[place].origins().first();
    let parameters = origin.into_iter().flat_map(|origin| &origin.parameters);
    let ranking = report.comparison.and_then(|comparison| comparison.ranking.as_ref());
    let rank =
        (1..).zip(ranking.into_iter().flat_map(|it| &it.ranks)).find(|(_, it)| it.side == place);
    Side {
        name: report.name_of(place),
        parameters: parameters.map(|(name, value)| (name.as_str(), value.as_str())).collect(),
        revision: origin.and_then(|origin| origin.revision.as_ref()),
        overall: overall(report, place),
        rank: rank.map(|(number, _)| number),
        behind_previous: rank.map(|(_, rank)| rank.is_behind_previous),
    }
}

fn overall(report: &Report, side: usize) -> Option<Overall> {
    let mean = report.comparison?.overalls.iter().find(|mean| mean.side == side)?;
    Some(Overall { traces: mean.traces, change: change(&mean.change) })
}

fn comparison<'a>(row: &'a Row, report: &Report) -> Comparison<'a> {
    Comparison {
        name: row.name(),
        side: report.name_of(row.side),
        graphs: &row.graphs,
        units: &row.units,
        change: change(&row.change),
        baseline: row.baseline,
        candidate: row.candidate,
        together: row.ran_together,
        note: row.note.as_ref().map(ToString::to_string),
    }
}

fn change(change: &result_compare::Change) -> Change {
    let ends = |interval: Interval| [interval.low, interval.high];
    Change {
        ratio: change.ratio,
        ci: change.interval.map(ends),
        verdict: change.verdict,
        better: change.direction.map(|direction| match direction {
            Direction::HigherIsBetter => Better::Higher,
            _ => Better::Lower,
        }),
        p_value: change.p_value,
        adjusted_p_value: change.adjusted_p_value,
        difference: change.difference,
        difference_ci: change.difference_interval.map(ends),
    }
}

fn trace<'a>(results: &Results, planned: &'a PlannedTrace) -> Trace<'a> {
    let series = results.trace(&planned.graphs);
    Trace {
        name: planned.graphs.join("/"),
        graphs: &planned.graphs,
        units: &planned.units,
        mean: series.map(|series| series.mean()),
        stddev: series.and_then(|series| series.spread()),
        samples: series.map_or(0, |series| series.values().len()),
    }
}
