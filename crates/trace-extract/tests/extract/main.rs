//! Patterns, numbers and readings, through the public API.
#![allow(clippy::unwrap_used)]

mod dialect;
mod doubts;
mod limits;
mod properties;
mod readings;

use trace_extract::{Extractor, Pattern, Rule, Trace};

/// The first group of the first match, if it is not empty.
fn capture(pattern: &str, text: &str) -> Option<String> {
    let pattern = Pattern::new(pattern).unwrap_or_else(|error| panic!("{pattern}: {error}"));
    let mut rule = Rule::new(pattern.clone());
    rule.stddev = Some(pattern);
    let traces = [Trace::measured(vec!["T".into()], "ms".into(), rule)];
    let reading = Extractor::new(&traces).read(text).remove(0);
    assert!(reading.stddev_error.is_none_or(|error| error.contains("did not match")));
    reading.stddev
}
