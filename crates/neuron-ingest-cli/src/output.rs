//! What every command prints alike.

use anyhow::Result;
use cli_support::{Level, Stream, print, say};
use display_text::{Align, Tone, printable, shell_word};
use neuron_ingest::{Problem, Severity};
use serde_json::{Value, json};

/// Prints `fields`, after the version of their layout and before the problems.
pub(crate) fn print_json<'a>(
    fields: Value,
    problems: impl IntoIterator<Item = &'a Problem>,
) -> Result<()> {
    let mut report = serde_json::Map::from_iter([("format_version".to_owned(), json!(1))]);
    report.extend(fields.as_object().cloned().unwrap_or_default());
    let problem = |it: &Problem| json!({"severity": it.severity, "path": it.path.to_string_lossy(), "message": it.message});
    report.insert("problems".to_owned(), problems.into_iter().map(problem).collect());
    Ok(print(&format!("{:#}\n", Value::Object(report)))?)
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

/// Each row comes with its colour, if it has one.
pub(crate) fn table<const N: usize>(
    columns: [(&str, Align); N],
    rows: impl IntoIterator<Item = ([String; N], Option<Tone>)>,
) -> String {
    let (rows, tones): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    let lines =
        display_text::table(&columns, rows).into_iter().zip([None].into_iter().chain(tones));
    lines.map(|(line, tone)| Stream::Stdout.painted(tone, &line) + "\n").collect()
}

/// A word of a command that can be pasted into a shell, on one line.
pub(crate) fn quoted(word: impl AsRef<std::ffi::OsStr>) -> String {
    printable(&shell_word(word)).into_owned()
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
