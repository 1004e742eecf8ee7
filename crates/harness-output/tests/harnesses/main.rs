//! What harnesses print, to measurements.
#![allow(clippy::unwrap_used)]

mod json;
mod recorded;
mod text;

use harness_output::{Format, Reading, read};

/// Each measurement as `name values units`, and then each failure.
fn lines(reading: &Reading) -> Vec<String> {
    let rounded =
        |values: &[f64]| Vec::from_iter(values.iter().map(|value| (value * 1e3).round() / 1e3));
    let measurements = reading
        .measurements
        .iter()
        .map(|it| format!("{} {:?} {}", it.name(), rounded(&it.values), it.units));
    measurements.chain(reading.failures.iter().map(ToString::to_string)).collect()
}

fn found(output: &str) -> Vec<String> {
    lines(&read(output, Format::Auto).unwrap())
}
