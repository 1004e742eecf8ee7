//! Benchmarks that only the candidate has.

use std::collections::HashSet;

use result_tracker::Results;

use crate::{Change, Gate, Note, Row, Verdict};

/// Calls a trace new if the baseline never planned it, or ran well and never printed it.
/// A total that has a new part is new too.
pub(crate) fn mark(rows: &mut [Row], baseline: &Results) {
    if rows.iter().all(|row| row.note != Some(Note::NoBaseline)) {
        return;
    }
    let has_run_well = baseline.errors().iter().all(|error| absent_trace(error).is_some());
    let planned =
        HashSet::<&[String]>::from_iter(baseline.planned().iter().map(|own| &own.graphs[..]));
    let mut grown_groups = HashSet::new();
    for row in rows.iter_mut().filter(|row| row.note == Some(Note::NoBaseline)) {
        if has_run_well || !planned.contains(&row.graphs[..]) {
            make_new(row);
            grown_groups.extend((1..row.graphs.len()).map(|depth| row.graphs[..depth].to_vec()));
        }
    }
    for row in rows.iter_mut().filter(|row| row.candidate.is_some()) {
        if row.total_of().is_some_and(|group| grown_groups.contains(group)) {
            make_new(row);
        }
    }
}

fn make_new(row: &mut Row) {
    row.change = Change::missing(row.change.direction);
    row.change.verdict = Verdict::New;
    row.candidate.iter_mut().for_each(|side| side.level = side.median);
    row.note = None;
    row.far_runs = None;
}

/// How many different errors there are, but for the absence of a trace that is new or that the
/// gate leaves out.
pub(crate) fn errors_that_count(
    rows: &[Row],
    [baseline, candidate]: [&Results; 2],
    gate: Option<&Gate>,
) -> usize {
    let new: HashSet<String> =
        rows.iter().filter(|row| row.change.verdict == Verdict::New).map(Row::name).collect();
    let is_left_out = |name: &String| gate.is_some_and(|gate| gate.allowance_for(name).is_none());
    let of_baseline = (baseline.errors().iter()).filter(|error| {
        absent_trace(error).is_none_or(|name| !new.contains(&name) && !is_left_out(&name))
    });
    let of_candidate = (candidate.errors().iter())
        .filter(|error| absent_trace(error).is_none_or(|name| !is_left_out(&name)));
    HashSet::<&String>::from_iter(of_baseline.chain(of_candidate)).len()
}

/// The trace that an error says was not in the output.
fn absent_trace(error: &str) -> Option<String> {
    if let Some(name) = Results::failed_benchmark(error) {
        return Some(name.to_owned());
    }
    let error = error.strip_suffix('.')?;
    if let Some((_, name)) = error.split_once("\" did not match for test ") {
        return Some(name.to_owned());
    }
    let group =
        error.strip_prefix("Not all traces have produced results. Can not compute total for ")?;
    Some(format!("{group}/Total"))
}
