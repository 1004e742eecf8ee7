//! hyperfine's JSON. Its text does not show which commands failed.

use std::collections::HashMap;

use serde_json::Value;

use super::{Output, items, numbered};
use crate::Work;
use crate::sheet::Sheet;

pub(crate) fn read(output: &Output, sheet: &mut Sheet) {
    sheet.work = Work::Unknown;
    sheet.has_process_values = true;
    let files = output.documents.iter().filter(|file| file["results"][0]["command"].is_string());
    let files = Vec::from_iter(files.map(|file| items(&file["results"])));
    for (place, results) in files.iter().enumerate() {
        // It writes the file again after each command, which piles up on stdout.
        let is_draft = files.get(place + 1).is_some_and(|next| next.starts_with(results));
        if !is_draft {
            read_results(results, sheet);
        }
    }
}

fn read_results(results: &[Value], sheet: &mut Sheet) {
    sheet.begin(None);
    let mut seen: HashMap<&str, usize> = HashMap::new();
    for result in results {
        let command = result["name"].as_str().or(result["command"].as_str()).unwrap_or_default();
        // One command may be there twice, with different preparations.
        let count = seen.entry(command).or_default();
        *count += 1;
        let name = numbered(command, *count);

        let runs = items(&result["measurements"]);
        let mut codes =
            items(&result["exit_codes"]).iter().chain(runs.iter().map(|run| &run["exit_code"]));
        match codes.find(|code| **code != 0) {
            Some(Value::Null) => sheet.fail(&name, "it was killed by a signal"),
            Some(code) => sheet.fail(&name, &format!("it exited with code {code}")),
            None => {}
        }
        // Version 2 has an object for each run, in place of a list for each quantity.
        let times = runs.iter().map(|run| &run["time_wall_clock"]["value"]);
        for time in items(&result["times"]).iter().chain(times) {
            sheet.add(&name, "", time.as_f64().unwrap_or(f64::NAN), "s");
        }
    }
}
