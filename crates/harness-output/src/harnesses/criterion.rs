//! criterion's text, and cargo-criterion's JSON.

use super::{Output, number, program_run_by_cargo};
use crate::Work;
use crate::sheet::Sheet;

pub(crate) fn read(output: &Output, sheet: &mut Sheet) {
    sheet.work = Work::Unknown;
    for message in output.documents.iter().filter(|it| it["reason"] == "benchmark-complete") {
        let typical = &message["typical"];
        if let (Some(name), Some(units)) = (message["id"].as_str(), typical["unit"].as_str()) {
            sheet.add_once(name, typical["estimate"].as_f64().unwrap_or(f64::NAN), units);
        }
    }
    if sheet.is_empty() {
        read_text(output.text, sheet);
    }
    sheet.tell_programs_apart();
}

fn read_text(text: &str, sheet: &mut Sheet) {
    let (mut line_before, mut benchmark) = ("", None);
    for line in text.lines() {
        if let Some(program) = program_run_by_cargo(line) {
            sheet.begin(Some(program));
        } else if let Some((name, (value, units))) = estimate(line, "time:   [") {
            // A long name has a line of its own.
            let name = if name.is_empty() { line_before.trim() } else { name };
            sheet.add_once(name, value, units);
            benchmark = Some(name);
        } else if let (Some(name), Some(("", (value, units)))) =
            (benchmark, estimate(line, "thrpt:  ["))
        {
            sheet.add(name, "throughput", value, units);
        }
        line_before = line;
    }
}

/// What comes before `label`, and the middle of the three estimates after it. A change since the
/// last run has no units, and is none.
fn estimate<'a>(line: &'a str, label: &str) -> Option<(&'a str, (f64, &'a str))> {
    let (before, after) = line.rsplit_once(label)?;
    let words = Vec::from_iter(after.trim_end().strip_suffix(']')?.split_whitespace());
    let [_, _, value, units, _, _] = words[..] else { return None };
    Some((before.trim(), (number(value)?, units)))
}
