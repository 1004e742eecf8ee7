//! A reader for each harness. Each notes what it knows on a sheet, and passes over all else.

pub(crate) mod criterion;
pub(crate) mod divan;
pub(crate) mod generic;
pub(crate) mod go;
pub(crate) mod google_benchmark;
pub(crate) mod hyperfine;
pub(crate) mod jmh;
pub(crate) mod libtest;
pub(crate) mod pyperf;
pub(crate) mod pytest_benchmark;

use serde_json::Value;

pub(crate) struct Output<'a> {
    /// Without colours, and with `\n` at the end of each line.
    pub(crate) text: &'a str,
    /// The JSON in it.
    pub(crate) documents: Vec<Value>,
}

/// A JSON list's items. Anything else has none.
fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A number whose thousands may be parted by commas.
fn number(text: &str) -> Option<f64> {
    let starts_as_one = text.starts_with(|first: char| first.is_ascii_digit() || first == '-');
    text.replace(',', "").parse().ok().filter(|_| starts_as_one)
}

/// A number and its unit, as in `1.5 ms`.
fn quantity(text: &str) -> Option<(f64, &str)> {
    let text = text.trim();
    let (value, units) = text.split_once(' ').unwrap_or((text, ""));
    Some((number(value)?, units.trim()))
}

/// The program that a line of Cargo's announces.
fn program_run_by_cargo(line: &str) -> Option<&str> {
    let running = line.trim_start().strip_prefix("Running ")?.strip_suffix(')')?;
    Some(running.rsplit_once(" (")?.1)
}

/// What the second and later benchmarks of one name are called. `number` is from 1.
fn numbered(name: &str, number: usize) -> String {
    if number == 1 { name.to_owned() } else { format!("{name} #{number}") }
}
