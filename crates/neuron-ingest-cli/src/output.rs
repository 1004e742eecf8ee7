//! What every command prints alike.

use anyhow::Result;
use cli_support::tool::json_text;
use cli_support::{Level, Stream, print, say};
use display_text::{Align, Tone, printable, shell_word};
use neuron_ingest::{Problem, Severity};
use schemars::JsonSchema;
use serde::Serialize;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Document<'a, Fields> {
    /// Keys may be added without changing it.
    #[schemars(extend("const" = FORMAT_VERSION))]
    format_version: u32,
    #[serde(flatten)]
    fields: Fields,
    problems: Vec<ProblemData<'a>>,
}

/// Something amiss with a file or folder.
#[derive(Serialize, JsonSchema)]
struct ProblemData<'a> {
    severity: Severity,
    path: String,
    message: &'a str,
}

/// Prints `fields`, after the version of their layout and before the problems.
pub(crate) fn print_json<'a>(
    fields: impl Serialize,
    problems: impl IntoIterator<Item = &'a Problem>,
) -> Result<()> {
    let problems = problems.into_iter().map(|problem| ProblemData {
        severity: problem.severity,
        path: problem.path.display().to_string(),
        message: &problem.message,
    });
    let document =
        Document { format_version: FORMAT_VERSION, fields, problems: problems.collect() };
    Ok(print(&json_text(&document))?)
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
pub(crate) fn table(
    columns: &[(&str, Align)],
    rows: impl IntoIterator<Item = (impl IntoIterator<Item: AsRef<str>>, Option<Tone>)>,
) -> String {
    let (rows, tones): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    let lines = display_text::table(columns, rows).into_iter().zip([None].into_iter().chain(tones));
    lines.map(|(line, tone)| Stream::Stdout.painted(tone, &line) + "\n").collect()
}

/// After an empty line, if there are any.
pub(crate) fn lines(lines: &[String]) -> String {
    let text = String::from_iter(lines.iter().map(|line| printable(line).into_owned() + "\n"));
    if text.is_empty() { text } else { format!("\n{text}") }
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
