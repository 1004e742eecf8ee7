//! Whether the good and the bad commit differ, and in which trace.

use result_compare::{Comparison, GateRule, Row, Ruling, Settings, Verdict};
use result_tracker::Revision;

use crate::pairs::Pairs;
use crate::{Bisection, Finding, Lab, Measured, Options};

/// It often moves along with what the user has in mind, and is measured far more exactly.
const MEMORY: &str = "peak_memory";

/// Returns a bisection that is over, unless it has a trace to follow.
pub(crate) fn compare<L: Lab>(
    lab: &mut L,
    ends: [&Revision; 2],
    options: &Options,
) -> Result<Bisection, L::Error> {
    let mut pairs = Pairs::new(options.least_runs, options);
    loop {
        let measured = pairs.add_look(lab, ends, None)?;
        let settings = lab.settings(&pairs.sides)?;
        let comparison = pairs.compared(&settings);
        let ruling = settings.gate.as_ref().map(|gate| gate.judge(&comparison));
        let (finding, followed) = if let Measured::Unusable(_, cause) = measured {
            (Finding::UnusableEnd(cause), None)
        } else {
            let choices = lab.choices(&comparison.rows)?;
            let rows =
                Vec::from_iter(comparison.rows.iter().enumerate().filter(|(it, _)| choices[*it]));
            let followed = choose(&rows, ruling.as_ref());
            let is_open =
                is_gate_open(&pairs, &comparison, &settings) || could_change(&rows, followed);
            if is_open && !pairs.is_full() {
                continue;
            }
            let is_same = rows.iter().all(|(_, row)| row.change.verdict == Verdict::Unchanged);
            match &ruling {
                Some(ruling) if ruling.passes() => (Finding::Same, None),
                _ if is_same && !rows.is_empty() => (Finding::Same, None),
                _ => (Finding::Unproven, followed.map(|(place, _)| place)),
            }
        };
        return Ok(Bisection {
            finding,
            ends: pairs.sides,
            comparison,
            ruling,
            followed,
            stretches: Vec::new(),
            on_good_branch: None,
            skipped: Vec::new(),
        });
    }
}

/// What fails the gate comes first, then regressions, and among those the one that surely moved most.
fn choose<'a>(rows: &[(usize, &'a Row)], ruling: Option<&Ruling>) -> Option<(usize, &'a Row)> {
    let priority = |(place, row): &(usize, &Row)| {
        let fails_gate = ruling.is_some_and(|ruling| ruling.regressed.contains(place));
        (fails_gate, !is_memory(row), row.change.verdict == Verdict::Regressed)
    };
    let least_size = |row: &Row| match row.change.interval {
        Some(ends) => size_of(ends.low).min(size_of(ends.high)),
        None => f64::INFINITY,
    };
    // One that only crashes more often has no change in its values to follow.
    let moved = rows.iter().copied().filter(|(_, row)| has_moved(row) && !row.fails_more_often());
    moved.max_by(|a, b| {
        priority(a).cmp(&priority(b)).then(least_size(a.1).total_cmp(&least_size(b.1)))
    })
}

/// Whether more runs might give a trace to follow, or a better one.
fn could_change(rows: &[(usize, &Row)], followed: Option<(usize, &Row)>) -> bool {
    let size = |row: &Row| row.change.ratio.map_or(f64::INFINITY, size_of);
    let is_open =
        |row: &&Row| row.change.verdict == Verdict::Inconclusive && row.change.p_value.is_some();
    let mut open = rows.iter().map(|(_, row)| *row).filter(is_open);
    match followed {
        None => open.next().is_some(),
        Some((_, followed)) if is_memory(followed) => open.any(|row| !is_memory(row)),
        Some((_, followed)) => open.any(|row| !is_memory(row) && size(row) > 1.5 * size(followed)),
    }
}

fn is_gate_open(pairs: &Pairs, comparison: &Comparison, settings: &Settings) -> bool {
    let has_failed =
        settings.gate.as_ref().is_some_and(|it| !it.judge(comparison).regressed.is_empty());
    let rows = &comparison.rows;
    !has_failed
        && rows
            .iter()
            .any(|row| GateRule::is_open(pairs.sides.each_ref(), &row.graphs, settings, rows.len()))
}

pub(crate) fn has_moved(row: &Row) -> bool {
    matches!(row.change.verdict, Verdict::Regressed | Verdict::Improved | Verdict::Changed)
}

fn is_memory(row: &Row) -> bool {
    row.graphs.last().is_some_and(|last| last == MEMORY)
}

fn size_of(ratio: f64) -> f64 {
    ratio.ln().abs()
}
