//! What every command prints alike.

use anyhow::{Context, Result};
use cli_support::{Diagnostic, Level, Stream};
use comfy_table::{CellAlignment, Table, presets};
use neuron_ingest::{Problem, Severity};
use serde_json::{Value, json};
use text_file::printable;

pub(crate) fn say(level: Level, message: &str) {
    let _ = Diagnostic::new(level, message).print(Stream::Stderr);
}

pub(crate) fn print(text: &str) -> Result<()> {
    Stream::Stdout.write(text).context("cannot write to stdout")
}

/// Prints `fields`, after the version of their layout and before the problems.
pub(crate) fn print_json<'a>(
    fields: Value,
    problems: impl IntoIterator<Item = &'a Problem>,
) -> Result<()> {
    let mut report = serde_json::Map::from_iter([("version".to_owned(), json!(1))]);
    report.extend(fields.as_object().cloned().unwrap_or_default());
    let problem = |it: &Problem| json!({"severity": it.severity, "path": it.path.to_string_lossy(), "message": it.message});
    report.insert("problems".to_owned(), problems.into_iter().map(problem).collect());
    print(&format!("{:#}\n", Value::Object(report)))
}

/// Writes them to stderr, and says whether any is an error.
pub(crate) fn report<'a>(problems: impl IntoIterator<Item = &'a Problem>) -> bool {
    let mut has_error = false;
    for problem in problems {
        has_error |= problem.severity == Severity::Error;
        say(level_of(problem), &printable(&problem.to_string()));
    }
    has_error
}

pub(crate) fn level_of(problem: &Problem) -> Level {
    match problem.severity {
        Severity::Note => Level::Note,
        Severity::Error => Level::Error,
        _ => Level::Warning,
    }
}

/// A heading that starts with `>` is of a column of numbers.
pub(crate) fn table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(headings.map(|it| it.trim_start_matches('>')));
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| printable(&cell).into_owned())));
    for (column, heading) in table.column_iter_mut().zip(headings) {
        column.set_padding((0, 2));
        if heading.starts_with('>') {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

/// A word of a command that can be pasted into a shell.
pub(crate) fn quoted(word: impl AsRef<std::ffi::OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "-_./:=@+,".contains(it);
    match shlex::try_quote(&word) {
        Ok(quoted) if word.is_empty() || !word.chars().all(is_plain) => {
            printable(&quoted).into_owned()
        }
        _ => word.into_owned(),
    }
}

pub(crate) fn or_dash<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or("-".to_owned(), show)
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

pub(crate) fn bytes(count: f64) -> String {
    scaled(count, &["B", "kB", "MB", "GB", "TB"])
}

pub(crate) fn time(seconds: f64) -> String {
    scaled(seconds * 1e9, &["ns", "µs", "ms", "s"])
}

/// Each unit is a thousand of the one before.
fn scaled(mut value: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value >= 999.95 && unit + 1 < units.len() {
        (value, unit) = (value / 1000.0, unit + 1);
    }
    let decimals = if unit == 0 {
        0
    } else if value < 99.995 {
        2
    } else {
        1
    };
    format!("{value:.decimals$} {}", units[unit])
}
