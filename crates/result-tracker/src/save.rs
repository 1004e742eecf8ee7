use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use crate::{FORMAT_VERSION, Results, Series, python_json};

impl Results {
    /// Writes the results file, whole or not at all: V8's three keys, then `perfwright`.
    pub fn save(&self, path: &Path) -> Result<(), text_file::WriteError> {
        let line_end = if text_file::is_stdout(path) { "\n" } else { "" };
        text_file::write(path, (self.to_json() + line_end).as_bytes())
    }

    /// The text of the results file.
    pub fn to_json(&self) -> String {
        let planned = self.planned().iter().map(|trace| {
            let runs = self.trace(&trace.graphs).map_or(Some(&[][..]), Series::runs);
            json!({"graphs": trace.graphs, "units": trace.units, "runs": runs})
        });
        let mut file = self.v8_keys();
        file["perfwright"] =
            json!({"version": FORMAT_VERSION, "traces": Value::from_iter(planned)});
        if self.retries() > 0 {
            file["perfwright"]["retries"] = json!(self.retries());
        }
        if !self.origins().is_empty() {
            file["perfwright"]["origins"] = json!(self.origins());
        }
        python_json::to_string(&file, false)
    }

    /// The indented JSON that V8's runner prints after `Primary results:`. It has V8's keys only.
    pub fn to_v8_json(&self) -> String {
        python_json::to_string(&self.v8_keys(), true)
    }

    fn v8_keys(&self) -> Value {
        let traces = self.traces().iter().map(|series| {
            let stddev = series.reported_stddev().unwrap_or_default();
            json!({"graphs": series.graphs(), "units": series.units(), "results": series.values(), "stddev": stddev})
        });
        let runnables = self.runnables().iter().map(|times| {
            let durations = Value::from_iter(times.durations.iter().map(seconds));
            let timeout = match times.timeout.subsec_nanos() {
                0 => json!(times.timeout.as_secs()),
                _ => json!(seconds(&times.timeout)),
            };
            json!({"graphs": times.graphs, "durations": durations, "timeout": timeout})
        });
        json!({"traces": Value::from_iter(traces), "errors": self.errors(), "runnables": Value::from_iter(runnables)})
    }
}

/// One division gives the nearest double. `as_secs_f64` adds two, and can end in `…0000002`.
fn seconds(duration: &Duration) -> f64 {
    duration.as_nanos() as f64 / 1e9
}
