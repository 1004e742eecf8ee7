//! Finds the JSON in an output, which may have other text around it.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::{Deserializer, Value};

use crate::Error;

/// Broken JSON with one of these is a harness's. Any other is somebody's log.
const KEYS: [&str; 8] = [
    "\"Action\"",
    "\"benchmark\"",
    "\"benchmarks\"",
    "\"context\"",
    "\"jmhVersion\"",
    "\"machine_info\"",
    "\"results\"",
    "\"unit\"",
];

pub(crate) fn find(text: &str) -> Result<Vec<Value>, Error> {
    let text = &*without_non_finite_numbers(text);
    let (mut documents, mut offset) = (Vec::new(), 0);
    while offset < text.len() {
        let rest = &text[offset..];
        let line = rest.split_inclusive('\n').next().unwrap_or(rest);
        let Some(start) = start_of_document(line, rest) else {
            offset += line.len();
            continue;
        };
        offset += start;
        let mut values = Deserializer::from_str(&text[offset..]).into_iter();
        match values.next() {
            Some(Ok(document)) => {
                documents.push(document);
                offset += values.byte_offset();
            }
            Some(Err(error)) => {
                // A line's end inside a string is reported at the start of the next.
                let count = error.line() - usize::from(error.column() == 0 && error.line() > 1);
                let lines = text[offset..].split_inclusive('\n').take(count);
                let end = offset + lines.map(str::len).sum::<usize>();
                if KEYS.iter().any(|key| text[offset..end].contains(key)) {
                    return Err(broken(&error, text[..offset].matches('\n').count()));
                }
                offset = end;
            }
            None => break,
        }
    }
    Ok(documents)
}

fn broken(error: &serde_json::Error, lines_before: usize) -> Error {
    let cause = if error.is_eof() {
        "it is cut short"
    } else {
        "it is malformed there, or other output is mixed into it"
    };
    Error::BrokenJson { line: lines_before + error.line(), cause }
}

/// `rest` is the text from the line's start on.
fn start_of_document(line: &str, rest: &str) -> Option<usize> {
    let opens_with = |start: usize, first: char, second: char| {
        rest[start..]
            .strip_prefix(first)
            .is_some_and(|after| after.trim_start().starts_with(second))
    };
    let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
    if opens_with(indent, '{', '"') || opens_with(indent, '[', '{') {
        return Some(indent);
    }
    // pytest-benchmark opens its JSON at the end of the line of progress.
    let brace = line.trim_end().strip_suffix("]{")?.len() + 1;
    opens_with(brace, '{', '"').then_some(brace)
}

/// Google Benchmark and Python write these bare, which JSON does not allow.
fn without_non_finite_numbers(text: &str) -> Cow<'_, str> {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"":\s?-?(NaN|Infinity)\b"#).expect("the pattern is valid"));
    if text.contains("NaN") || text.contains("Infinity") {
        NUMBER.replace_all(text, "\": null")
    } else {
        text.into()
    }
}
