//! Google Benchmark's table and its JSON.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use serde_json::Value;

use super::{Output, items, number, numbered};
use crate::sheet::Sheet;

/// The keys of a row that are no counters.
const ROW_KEYS: [&str; 8] = [
    "cpu_time",
    "family_index",
    "iterations",
    "per_family_instance_index",
    "real_time",
    "repetition_index",
    "repetitions",
    "threads",
];
/// The last two are not built in, but are those that users add.
const STATISTICS: [&str; 6] = ["mean", "median", "stddev", "cv", "min", "max"];
const TIME_UNITS: [&str; 4] = ["ns", "us", "ms", "s"];

/// One repetition, or a statistic of several.
struct Row<'a> {
    name: &'a str,
    real_time: f64,
    cpu_time: f64,
    time_unit: &'a str,
    iterations: u64,
    /// Each one's name, value and units.
    counters: Vec<(&'a str, f64, String)>,
}

pub(crate) fn read(output: &Output, sheet: &mut Sheet) {
    let files = Vec::from_iter(output.documents.iter().filter(|file| file["context"].is_object()));
    if files.is_empty() {
        read_table(output.text, sheet);
    }
    files.into_iter().for_each(|file| read_json(file, sheet));
    sheet.tell_programs_apart();
}

/// Several benchmarks may have one name. `number` says which this is, from 1.
fn add(row: &Row, number: usize, sheet: &mut Sheet) {
    let benchmark = &numbered(row.name, number);
    sheet.count_iterations(row.iterations);
    sheet.add(benchmark, "", row.real_time, row.time_unit);
    // Such a benchmark times work that happens elsewhere, as on a GPU.
    if !row.name.contains("/manual_time") {
        sheet.add(benchmark, "cpu_time", row.cpu_time, row.time_unit);
    }
    for (name, value, units) in &row.counters {
        match *name {
            "bytes_per_second" => sheet.add(benchmark, name, *value, "B/s"),
            "items_per_second" => sheet.add(benchmark, name, *value, "items/s"),
            _ => sheet.add(benchmark, name, *value, units),
        }
    }
}

fn read_json(file: &Value, sheet: &mut Sheet) {
    sheet.begin(file["context"]["executable"].as_str());
    sheet.machine.host = file["context"]["host_name"].as_str().unwrap_or_default().to_owned();
    let (mut repeated, mut namesakes) = (HashSet::new(), HashMap::<_, IndexSet<_>>::new());
    for entry in items(&file["benchmarks"]) {
        let Some(name) = entry["run_name"].as_str().or(entry["name"].as_str()) else { continue };
        let identity = ["family_index", "per_family_instance_index"].map(|key| entry[key].as_u64());
        let number = namesakes.entry(name).or_default().insert_full(identity).0 + 1;
        if entry["error_occurred"] == true {
            sheet
                .fail(&numbered(name, number), entry["error_message"].as_str().unwrap_or_default());
            continue;
        }
        let is_aggregate = entry["run_type"] == "aggregate";
        // Some benchmarks report only their aggregates.
        let stands_in = entry["aggregate_name"] == "median" && !repeated.contains(&(name, number));
        if entry["skipped"] == true || (is_aggregate && !stands_in) {
            continue;
        }
        repeated.insert((name, number));
        add(&json_row(name, entry), number, sheet);
    }
}

fn json_row<'a>(name: &'a str, entry: &'a Value) -> Row<'a> {
    let mut counters = Vec::new();
    for (key, value) in entry.as_object().into_iter().flatten() {
        if let Some(value) = value.as_f64().filter(|_| !ROW_KEYS.contains(&key.as_str())) {
            // The JSON does not say whether `Bytes` is a cost or a rate, unless the name does.
            let is_explicit = key.contains("_per_") || key.contains('/');
            counters.push((
                key.as_str(),
                value,
                if is_explicit { key } else { "count" }.to_owned(),
            ));
        }
    }
    Row {
        name,
        real_time: entry["real_time"].as_f64().unwrap_or(f64::NAN),
        cpu_time: entry["cpu_time"].as_f64().unwrap_or(f64::NAN),
        time_unit: entry["time_unit"].as_str().unwrap_or("ns"),
        iterations: entry["iterations"].as_u64().unwrap_or(0),
        counters,
    }
}

fn read_table(text: &str, sheet: &mut Sheet) {
    if !text.contains(" Iterations") {
        return;
    }
    let mut columns: Option<Vec<&str>> = None;
    // For each name: how many benchmarks of it have ended, and whether another has had a row.
    let mut names: HashMap<&str, (usize, bool)> = HashMap::new();
    let mut program = None;
    // A benchmark may itself be named `running_mean`, but only repetitions have a deviation.
    let summed_up: HashSet<&str> = text
        .lines()
        .filter_map(|line| table_row(line, &[])?.name.strip_suffix("_stddev"))
        .collect();
    for line in text.lines() {
        if let Some(path) = line.strip_prefix("Running ") {
            program = Some(path);
        } else if let Some(counters) = counter_columns(line) {
            // Counters in columns bring a new heading whenever they change.
            let goes_on = columns.as_ref().is_some_and(|earlier| *earlier != counters);
            if !goes_on || program.is_some() {
                sheet.begin(program.take());
                names.clear();
            }
            columns = Some(counters);
        } else if let (Some(_), Some((name, cause))) =
            (&columns, line.split_once(" ERROR OCCURRED: "))
        {
            sheet.fail(name.trim_end(), cause.trim().trim_matches('\''));
        } else if let Some(mut row) = columns.as_ref().and_then(|columns| table_row(line, columns))
        {
            let aggregate = row.name.rsplit_once('_').filter(|(name, statistic)| {
                summed_up.contains(name) && STATISTICS.contains(statistic)
            });
            row.name = aggregate.map_or(row.name, |(name, _)| name);
            let (ended, has_rows) = names.entry(row.name).or_default();
            let statistic = aggregate.map(|(_, statistic)| statistic);
            if statistic.is_none() || (statistic == Some("median") && !*has_rows) {
                add(&row, *ended + 1, sheet);
                *has_rows = true;
            }
            if statistic == Some("stddev") || !summed_up.contains(row.name) {
                *ended += 1;
                *has_rows = false;
            }
        }
    }
}

/// If the line is the table's heading: the counters that have a column.
fn counter_columns(line: &str) -> Option<Vec<&str>> {
    let (start, rest) = line.strip_prefix("Benchmark ")?.split_once(" Iterations")?;
    if !start.split_whitespace().eq(["Time", "CPU"]) {
        return None;
    }
    Some(rest.split_whitespace().filter(|name| *name != "UserCounters...").collect())
}

fn table_row<'a>(line: &'a str, columns: &[&'a str]) -> Option<Row<'a>> {
    let words = Vec::from_iter(line.split_whitespace());
    // A name may have spaces, and a label may look like a time.
    let start = (1..words.len()).find(|&place| match words[place..] {
        [real, unit, cpu, cpu_unit, iterations, ..] => {
            TIME_UNITS.contains(&unit)
                && unit == cpu_unit
                && [real, cpu, iterations].iter().all(|word| number(word).is_some())
        }
        _ => false,
    })?;
    let [real, time_unit, cpu, _, iterations, ref rest @ ..] = words[start..] else { return None };
    let name_length = real.as_ptr().addr() - line.as_ptr().addr();

    let named = rest.iter().filter_map(|word| word.split_once('='));
    // A heading with more words than the row has cells is of names with spaces.
    let in_columns = columns.iter().copied().zip(rest.iter().copied());
    let in_columns = in_columns.filter(|_| columns.len() <= rest.len());
    Some(Row {
        name: line[..name_length].trim_end(),
        real_time: number(real)?,
        cpu_time: number(cpu)?,
        time_unit,
        iterations: iterations.parse().ok()?,
        counters: in_columns.chain(named).filter_map(|(name, cell)| counter(name, cell)).collect(),
    })
}

/// Reads a cell such as `6k`, `1.2Gi/s`, or `136us` for an inverted rate.
fn counter<'a>(name: &'a str, cell: &str) -> Option<(&'a str, f64, String)> {
    let (amount, units) = match (cell.strip_suffix("/s"), cell.strip_suffix('s')) {
        (Some(amount), _) => (amount, format!("{name}/s")),
        (None, Some(amount)) => (amount, "s".to_owned()),
        (None, None) => (cell, name.to_owned()),
    };
    let digits = amount.trim_end_matches(char::is_alphabetic);
    let prefix = &amount[digits.len()..];
    // Before 1.8, the `G` of bytes stood for `Gi`.
    let is_binary = prefix.ends_with('i') || name == "bytes_per_second";
    let power = match prefix.trim_end_matches('i') {
        "" => 0,
        "k" | "K" => 1,
        "M" => 2,
        "G" => 3,
        "T" => 4,
        "P" => 5,
        "m" => -1,
        "u" => -2,
        "n" => -3,
        "p" => -4,
        _ => return None,
    };
    let base: f64 = if is_binary { 1024.0 } else { 1000.0 };
    Some((name, number(digits)? * base.powi(power), units))
}
