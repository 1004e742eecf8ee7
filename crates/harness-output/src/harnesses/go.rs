//! `go test -bench`, as text and with `-json`.

use indexmap::IndexMap;

use super::{Output, number};
use crate::sheet::Sheet;

pub(crate) fn read(output: &Output, sheet: &mut Sheet) {
    // A line may be split over events, and packages take turns.
    let mut by_package: IndexMap<&str, String> = IndexMap::new();
    for event in output.documents.iter().filter(|event| event["Action"] == "output") {
        let package = event["Package"].as_str().unwrap_or_default();
        *by_package.entry(package).or_default() += event["Output"].as_str().unwrap_or_default();
    }
    if by_package.is_empty() {
        read_text(output.text, sheet);
    }
    by_package.values().for_each(|text| read_text(text, sheet));

    if let Some(suffix) = common_suffix(sheet) {
        sheet.drop_suffix(&suffix);
    }
}

fn read_text(text: &str, sheet: &mut Sheet) {
    // What a benchmark prints comes between its name and its result.
    let mut running = None;
    let mut failed: Vec<&str> = Vec::new();
    for line in text.lines() {
        let name = name_in(line);
        running = name.or(running);
        let failure = line.split_once("--- FAIL: ").and_then(|(_, rest)| rest.split(' ').next());
        if let Some(name) = failure.filter(|name| is_benchmark(name)) {
            failed.push(name);
            running = None;
        } else if let Some((iterations, metrics)) = result(line) {
            let is_result = name.is_some() || line.contains('\t');
            if let Some(name) = running.take_if(|_| is_result) {
                add(name, iterations, &metrics, sheet);
            }
        } else if let Some(package) = value_of("pkg: ", line) {
            sheet.group = Some(package.trim().to_owned());
        } else if let Some(model) = line.strip_prefix("cpu: ") {
            sheet.set_cpu(model);
        } else if value_of("goos: ", line).is_some() || line == "PASS" {
            end_process(&mut failed, sheet);
        } else if let Some(package) = line.strip_prefix("FAIL\t") {
            if failed.is_empty() {
                fail_package(package, sheet);
            }
            end_process(&mut failed, sheet);
        }
    }
    end_process(&mut failed, sheet);
}

/// A log may put anything before it. Results are found all the same, and must stay apart.
fn value_of<'a>(key: &str, line: &'a str) -> Option<&'a str> {
    let (before, value) = line.split_once(key)?;
    let is_one_word = !value.trim_end().contains(' ');
    (is_one_word && !before.ends_with(char::is_alphanumeric)).then_some(value)
}

fn add(name: &str, iterations: u64, metrics: &[(f64, &str)], sheet: &mut Sheet) {
    sheet.count_iterations(iterations);
    for &(value, units) in metrics.iter().rev() {
        sheet.add(name, if units == "ns/op" { "" } else { units }, value, units);
    }
}

fn end_process(failed: &mut Vec<&str>, sheet: &mut Sheet) {
    // A benchmark is also reported when one below it fails, just before or after that.
    for (place, name) in failed.iter().enumerate() {
        let is_below =
            |other: &&str| other.strip_prefix(name).is_some_and(|it| it.starts_with('/'));
        let neighbours = &failed[place.saturating_sub(1)..failed.len().min(place + 2)];
        if !neighbours.iter().any(is_below) {
            sheet.fail(name, "Go reports FAIL");
        }
    }
    failed.clear();
    sheet.begin(None);
    sheet.group = None;
}

/// It did not build, or it crashed, so its later benchmarks are lacking.
fn fail_package(line: &str, sheet: &mut Sheet) {
    sheet.group = None;
    let package = line.split_whitespace().next().unwrap_or_default();
    sheet.fail(package, "the package did not build, or did not finish");
}

/// The name that announces a result. What was printed without a line's end may come before it.
fn name_in(line: &str) -> Option<&str> {
    let start = line.find("Benchmark")?;
    let (name, rest) = line[start..].split_at(line[start..].find([' ', '\t'])?);
    let is_announced = start == 0 || rest.trim_start_matches(' ').starts_with('\t');
    (is_announced && is_benchmark(name)).then_some(name)
}

fn is_benchmark(word: &str) -> bool {
    word.strip_prefix("Benchmark").is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

/// The count of iterations and the pairs of value and unit that end a line, the last pair first.
fn result(line: &str) -> Option<(u64, Vec<(f64, &str)>)> {
    let mut words = line.split_whitespace().rev();
    let mut metrics = Vec::new();
    loop {
        let word = words.next()?;
        if let Ok(iterations) = word.parse() {
            return (!metrics.is_empty()).then_some((iterations, metrics));
        }
        let value = words.next()?;
        let is_not_finite = ["NaN", "+Inf", "-Inf"].contains(&value);
        metrics.push((if is_not_finite { f64::NAN } else { number(value)? }, word));
    }
}

/// The `-8` of GOMAXPROCS, if every benchmark has the same. Under `-cpu 2,8` it tells them apart.
fn common_suffix(sheet: &Sheet) -> Option<String> {
    let first = sheet.benchmarks().next()?;
    let suffix = &first[first.rfind('-')?..];
    let procs: u32 = suffix[1..].parse().ok()?;
    (procs > 1 && sheet.benchmarks().all(|name| name.ends_with(suffix))).then(|| suffix.to_owned())
}
