//! JSON objects with `name`, `unit` and `value`, as github-action-benchmark takes them.

use serde_json::Value;

use super::Output;
use crate::sheet::Sheet;

pub(crate) fn read(output: &Output, sheet: &mut Sheet) {
    for document in &output.documents {
        match document {
            Value::Array(entries) => {
                sheet.begin(None);
                entries.iter().for_each(|entry| add(entry, sheet));
            }
            entry => add(entry, sheet),
        }
    }
}

fn add(entry: &Value, sheet: &mut Sheet) {
    let (Some(name), Some(units)) = (entry["name"].as_str(), entry["unit"].as_str()) else {
        return;
    };
    let value = match &entry["value"] {
        Value::String(text) => text.trim().parse().ok(),
        value => value.as_f64(),
    };
    sheet.add(name, "", value.unwrap_or(f64::NAN), units);
}
