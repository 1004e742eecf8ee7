//! pytest-benchmark's table and its JSON.

use result_tracker::Revision;
use serde_json::Value;

use super::{Output, items, number};
use crate::Work;
use crate::sheet::Sheet;

const AMBIGUOUS: &str =
    "two tests have this name; run pytest with --benchmark-name=long, or --benchmark-json";

/// What a table's heading says.
struct Heading<'a> {
    units: &'a str,
    columns: usize,
    /// The place of the median, or else of the mean.
    chosen: usize,
}

pub(crate) fn read(output: &Output, sheet: &mut Sheet) {
    sheet.work = Work::Unknown;
    let files = output.documents.iter().filter(|file| file["machine_info"].is_object());
    files.for_each(|file| read_json(file, sheet));
    if sheet.is_empty() {
        read_tables(output.text, sheet);
    }
}

fn read_json(file: &Value, sheet: &mut Sheet) {
    sheet.begin(None);
    for benchmark in items(&file["benchmarks"]) {
        // Two modules may each have a test of one name.
        if let Some(name) = benchmark["fullname"].as_str() {
            sheet.add(name, "", benchmark["stats"]["median"].as_f64().unwrap_or(f64::NAN), "s");
        }
    }
    let (machine, commit) = (&file["machine_info"], &file["commit_info"]);
    sheet.machine.host = machine["node"].as_str().unwrap_or_default().to_owned();
    machine["cpu"]["brand_raw"].as_str().into_iter().for_each(|model| sheet.set_cpu(model));
    // Outside a repository the id is a word, and there is no time.
    if let (Some(id), Some(time)) = (commit["id"].as_str(), commit["time"].as_str()) {
        let mut revision = Revision::new(id, Some(time), None);
        revision.is_modified = commit["dirty"] == true;
        sheet.revision = Some(revision);
    }
}

fn read_tables(text: &str, sheet: &mut Sheet) {
    let (mut table, mut names, mut has_ended) = (None, Vec::new(), false);
    for line in text.lines() {
        if let Some(found) = heading(line) {
            table = Some(found);
            if std::mem::take(&mut has_ended) {
                sheet.begin(None);
                names.clear();
            }
        } else if line.starts_with("Legend:") {
            has_ended = true;
        } else if let Some(test) = line.strip_prefix("FAILED ") {
            // A test that fails after it was timed is still in the table.
            for name in names.iter().filter(|name: &&String| is_named(test, name)) {
                sheet.fail(name, "pytest reports FAILED");
            }
        } else if line.is_empty() {
            table = None;
        } else if let Some(heading) = &table
            && let Some((name, value)) = row(line, heading)
        {
            // Rows are sorted by time, so their order does not tell which is which.
            if sheet.has(&name, heading.units) {
                sheet.fail(&name, AMBIGUOUS);
            }
            sheet.add(&name, "", value, heading.units);
            names.push(name);
        }
    }
}

/// `test` is as in `test_io.py::test_copy - AssertionError`.
fn is_named(test: &str, name: &str) -> bool {
    test.match_indices(name).any(|(at, _)| {
        let (before, after) = (&test[..at], &test[at + name.len()..]);
        (at == 0 || before.ends_with("::")) && (after.is_empty() || after.starts_with(" - "))
    })
}

fn heading(line: &str) -> Option<Heading<'_>> {
    let (units, rest) = line.strip_prefix("Name (time in ")?.split_once(')')?;
    let columns = Vec::from_iter(rest.split_whitespace().filter(|word| !word.starts_with('(')));
    let place_of = |name| columns.iter().position(|column| *column == name);
    let chosen = place_of("Median").or(place_of("Mean")).or(place_of("Min"))?;
    Some(Heading { units, columns: columns.len(), chosen })
}

fn row(line: &str, heading: &Heading) -> Option<(String, f64)> {
    let mut words = Vec::from_iter(line.split_whitespace());
    let mut cells = Vec::new();
    while cells.len() < heading.columns {
        // A cell may be followed by its ratio to the best, in brackets.
        cells.extend(Some(words.pop()?).filter(|word| !word.starts_with('(')));
    }
    let value = number(cells[heading.columns - 1 - heading.chosen])?;
    (!words.is_empty()).then(|| (words.join(" "), value))
}
