//! pyperf's text and its JSON, which pyperformance writes too.

use result_tracker::Revision;
use serde_json::Value;

use super::{Output, items, quantity};
use crate::Work;
use crate::sheet::Sheet;

/// What `pyperf timeit` calls its benchmark in JSON. Its text gives no name.
const UNNAMED: &str = "timeit";

pub(crate) fn read(output: &Output, sheet: &mut Sheet) {
    sheet.work = Work::Unknown;
    let files = output.documents.iter().filter(|file| file["benchmarks"][0]["runs"].is_array());
    files.for_each(|file| read_json(file, sheet));
    if sheet.is_empty() {
        read_text(output.text, sheet);
    }
}

fn read_json(file: &Value, sheet: &mut Sheet) {
    sheet.begin(None);
    sheet.has_process_values = true;
    for benchmark in items(&file["benchmarks"]) {
        // What all benchmarks have in common is moved up to the file.
        let fact =
            |key: &str| benchmark["metadata"][key].as_str().or(file["metadata"][key].as_str());
        let units = match fact("unit") {
            Some("byte") => "B",
            Some("integer") => "count",
            _ => "s",
        };
        // A run is a process. One that only calibrates has warm-ups, and no values.
        for run in items(&benchmark["runs"]) {
            let values = Vec::from_iter(items(&run["values"]).iter().filter_map(Value::as_f64));
            if !values.is_empty() {
                let mean = values.iter().sum::<f64>() / values.len() as f64;
                sheet.add(fact("name").unwrap_or(UNNAMED), "", mean, units);
            }
        }
        sheet.machine.host = fact("hostname").unwrap_or_default().to_owned();
        fact("cpu_model_name").into_iter().for_each(|model| sheet.set_cpu(model));
        sheet.revision = fact("commit_id").map(|id| Revision::new(id, fact("commit_date"), None));
    }
}

fn read_text(text: &str, sheet: &mut Sheet) {
    let mut results = Vec::new();
    let (mut previous, mut heading) = ("", None);
    for line in text.lines() {
        // `pyperf stats` underlines each name.
        if !line.is_empty() && line == "-".repeat(previous.chars().count()) {
            heading = Some(previous);
        }
        previous = line;
        let Some((name, rest)) = line.split_once("Mean +- std dev: ") else { continue };
        // A comparison has two results on a line, and no number first.
        let Some((value, units)) = rest.split(" +- ").next().and_then(quantity) else { continue };
        let units = match units {
            "kB" => "KiB",
            "MB" => "MiB",
            other => other,
        };
        results.push((name.strip_suffix(": ").or(heading.take()), value, units));
    }
    // pyperformance repeats each result at the end, without its name.
    let has_names = results.iter().any(|(name, ..)| name.is_some());
    for (name, value, units) in results {
        if name.is_some() || !has_names {
            sheet.add_once(name.unwrap_or(UNNAMED), value, units);
        }
    }
}
