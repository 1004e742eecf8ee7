//! JMH's JSON.

use serde_json::Value;

use super::{Output, items};
use crate::Work;
use crate::sheet::Sheet;

pub(crate) fn read(output: &Output, sheet: &mut Sheet) {
    sheet.work = Work::Unknown;
    sheet.has_process_values = true;
    for entry in output.documents.iter().flat_map(items) {
        let (Some(method), Some(mode)) = (entry["benchmark"].as_str(), entry["mode"].as_str())
        else {
            continue;
        };
        let mut name = method.to_owned();
        for (parameter, value) in entry["params"].as_object().into_iter().flatten() {
            name += &format!("/{parameter}={}", value.as_str().unwrap_or_default());
        }
        name += &format!("/{mode}");

        let primary = &entry["primaryMetric"];
        add(&name, "", primary, sheet);
        for (label, metric) in entry["secondaryMetrics"].as_object().into_iter().flatten() {
            if is_of_the_benchmark(label, metric, primary) {
                add(&name, label.trim_start_matches('·'), metric, sheet);
            }
        }
    }
}

/// A profiler's totals and rates, such as `gc.alloc.rate`, rise when the benchmark gets faster.
fn is_of_the_benchmark(label: &str, metric: &Value, primary: &Value) -> bool {
    let is_percentile = label.contains("p0.") || label.contains("p1.00");
    let is_per_operation = metric["scoreUnit"].as_str().is_some_and(|it| it.ends_with("/op"));
    !is_percentile && (is_per_operation || metric["scoreUnit"] == primary["scoreUnit"])
}

/// Each fork is a process, and gives the mean of its iterations.
fn add(name: &str, label: &str, metric: &Value, sheet: &mut Sheet) {
    let number = |value: &Value| value.as_f64().unwrap_or(f64::NAN);
    let mut forks = Vec::new();
    for iterations in items(&metric["rawData"]) {
        forks.push(weighted_mean(items(iterations).iter().map(|value| (number(value), 1.0))));
    }
    for iterations in items(&metric["rawDataHistogram"]) {
        let buckets = items(iterations).iter().flat_map(items);
        forks.push(weighted_mean(buckets.map(|bucket| (number(&bucket[0]), number(&bucket[1])))));
    }
    if forks.is_empty() {
        forks.push(number(&metric["score"]));
    }
    let units = metric["scoreUnit"].as_str().unwrap_or_default();
    forks.into_iter().for_each(|value| sheet.add(name, label, value, units));
}

fn weighted_mean(values: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (mut sum, mut weights) = (0.0, 0.0);
    for (value, weight) in values {
        sum += value * weight;
        weights += weight;
    }
    sum / weights
}
