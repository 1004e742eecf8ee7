use result_compare::{Change, Direction, Interval, Pairing, Row, Summary};
use result_tracker::{PlannedTrace, Results};
use serde_json::{Value, json};

use crate::Report;

/// Keys may be added without changing it.
const VERSION: u32 = 1;

impl Report<'_> {
    /// One JSON object. With one side, `comparisons` is empty and `traces` sums up the values.
    pub fn json(&self) -> String {
        let rows = self.comparison.map_or(&[][..], |comparison| &comparison.rows);
        let names = |charged: &[usize]| Vec::from_iter(charged.iter().map(|&row| rows[row].name()));
        let overall = self.comparison.and_then(|comparison| comparison.overall.as_ref());
        let gate = self.ruling.map(|ruling| {
            json!({
                "passes": ruling.passes(),
                "allowance": ruling.gate.allowance,
                "strict": ruling.gate.strict,
                "regressed": names(&ruling.regressed),
                "unproven": names(&ruling.unproven),
                "suspected": names(&ruling.suspected),
            "missing": names(&ruling.missing),
            })
        });
        let mut report = json!({
            "format_version": VERSION,
            "paired": self.comparison.map(|comparison| comparison.pairing == Pairing::Paired),
            "tolerance": self.comparison.map(|comparison| comparison.tolerance),
            "overall": overall.map(|overall| with_change(json!({"traces": overall.traces}), &overall.change)),
            "gate": gate,
            "warnings": self.warnings(),
            "errors": self.errors(),
        });
        report["comparisons"] = rows.iter().map(row).collect();
        if self.comparison.is_none() {
            report["traces"] = self
                .candidate
                .planned()
                .iter()
                .map(|planned| trace(self.candidate, planned))
                .collect();
        }
        format!("{report:#}\n")
    }
}

fn row(row: &Row) -> Value {
    let side =
        |side: Option<Summary>| side.map(|side| json!({"median": side.median, "runs": side.runs}));
    let mut fields = with_change(
        json!({"name": row.name(), "graphs": row.graphs, "units": row.units}),
        &row.change,
    );
    fields["baseline"] = side(row.baseline).into();
    fields["candidate"] = side(row.candidate).into();
    fields["note"] = row.note.as_ref().map(ToString::to_string).into();
    fields
}

fn with_change(mut fields: Value, change: &Change) -> Value {
    let ends = |interval: Option<Interval>| Value::from(interval.map(|ends| [ends.low, ends.high]));
    let better = change
        .direction
        .map(|direction| if direction == Direction::HigherIsBetter { "higher" } else { "lower" });
    fields["ratio"] = change.ratio.into();
    fields["ci"] = ends(change.interval);
    fields["verdict"] = change.verdict.name().into();
    fields["better"] = better.into();
    fields["p_value"] = change.p_value.into();
    fields["adjusted_p_value"] = change.adjusted_p_value.into();
    fields["difference"] = change.difference.into();
    fields["difference_ci"] = ends(change.difference_interval);
    fields
}

fn trace(results: &Results, planned: &PlannedTrace) -> Value {
    let series = results.trace(&planned.graphs);
    json!({
        "name": planned.graphs.join("/"),
        "graphs": planned.graphs,
        "units": planned.units,
        "mean": series.map(|series| series.mean()),
        "stddev": series.and_then(|series| series.spread()),
        "samples": series.map_or(0, |series| series.values().len()),
    })
}
