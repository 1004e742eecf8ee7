//! Rust's own `#[bench]`, as text and with `--format json`. bencher and criterion can print its text.

use super::{Output, program_run_by_cargo, quantity};
use crate::Work;
use crate::sheet::Sheet;

pub(crate) fn read(output: &Output, sheet: &mut Sheet) {
    sheet.work = Work::Unknown;
    for event in &output.documents {
        match (event["type"].as_str(), event["name"].as_str(), event["median"].as_f64()) {
            (Some("suite"), ..) => sheet.begin(None),
            (Some("bench"), Some(name), Some(median)) => sheet.add_once(name, median, "ns/iter"),
            (Some("test"), Some(name), _) if event["event"] == "failed" => {
                sheet.fail(name, "libtest reports that it failed");
            }
            _ => {}
        }
    }

    let mut program = None;
    for line in output.text.lines() {
        program = program_run_by_cargo(line).or(program);
        let test = line.strip_prefix("test ").and_then(|rest| rest.rsplit_once(" ... "));
        match test {
            Some((name, "FAILED")) => sheet.fail(name.trim_end(), "libtest reports FAILED"),
            Some((name, outcome)) => add(name.trim_end(), outcome, sheet),
            None if line.starts_with("running ") && line.contains(" test") => sheet.begin(program),
            None => {}
        }
    }
    if sheet.is_empty() {
        // Then what failed was a plain test.
        *sheet = Sheet::default();
    }
    sheet.tell_programs_apart();
}

/// `outcome` is like `bench: 2,000.05 ns/iter (+/- 160.00) = 1200 MB/s`.
fn add(name: &str, outcome: &str, sheet: &mut Sheet) {
    let parts = outcome.strip_prefix("bench:").and_then(|rest| rest.split_once("(+/-"));
    let Some((time, rest)) = parts else { return };
    let Some((value, units)) = quantity(time) else { return };
    sheet.add_once(name, value, units);
    if let Some((value, units)) = rest.split_once('=').and_then(|(_, rate)| quantity(rate)) {
        sheet.add(name, "throughput", value, units);
    }
}
