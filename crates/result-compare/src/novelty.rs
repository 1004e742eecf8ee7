//! Benchmarks that only the candidate has.

use std::collections::HashSet;

use result_tracker::Results;

use crate::{Note, Row, Verdict};

/// Calls a trace new if the baseline never planned it, or ran well and never printed it.
/// Returns the baseline's errors that only say so.
pub(crate) fn mark<'a>(rows: &mut [Row], baseline: &'a Results) -> HashSet<&'a String> {
    let mut unmatched =
        Vec::from_iter(rows.iter_mut().filter(|row| row.note == Some(Note::NoBaseline)));
    if unmatched.is_empty() {
        return HashSet::new();
    }
    let names: HashSet<String> = unmatched.iter().map(|row| row.name()).collect();
    let is_excused =
        |error: &&String| absent_trace(error).is_some_and(|name| names.contains(&name));
    let (excused, others): (HashSet<_>, HashSet<_>) =
        baseline.errors().iter().partition(is_excused);

    let planned =
        HashSet::<&[String]>::from_iter(baseline.planned().iter().map(|own| &own.graphs[..]));
    if !others.is_empty() {
        unmatched.retain(|row| !planned.contains(&row.graphs[..]));
    }
    for row in unmatched {
        row.change.verdict = Verdict::New;
        row.note = None;
    }
    excused
}

/// The trace that one of V8's errors says was not in the output.
fn absent_trace(error: &str) -> Option<String> {
    let error = error.strip_suffix('.')?;
    if let Some((_, name)) = error.split_once("\" did not match for test ") {
        return Some(name.to_owned());
    }
    let group =
        error.strip_prefix("Not all traces have produced results. Can not compute total for ")?;
    Some(format!("{group}/Total"))
}
