use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Map, Value, json};
use tempfile::TempDir;
pub(crate) use test_rig::Finished;

/// A folder to work in. Its name has a space and an accent, so that every test covers those.
pub(crate) struct Desk {
    pub(crate) path: PathBuf,
    _folder: TempDir,
}

impl Desk {
    pub(crate) fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("é desk").tempdir().unwrap();
        Self { path: folder.path().canonicalize().unwrap(), _folder: folder }
    }

    /// Has the mock as `d8`, and `s.json`: a suite `S` with a trace `A`, and `changes` laid over it.
    pub(crate) fn with_suite(changes: Value) -> Self {
        let desk = Self::new();
        desk.add_mock("d8");
        let mut suite = json!({
            "name": "S", "owners": ["o@example.org"], "main": "m.js", "run_count": 2, "retry_count": 0,
            "flags": ["--log=calls", "--print=A: {n}"], "results_regexp": "^%s: (.+)$", "tests": [{"name": "A"}],
        });
        suite.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        desk.write("s.json", format!("{suite:#}"));
        desk
    }

    pub(crate) fn add_mock(&self, name: &str) {
        self.write(name, fs::read(test_rig::mock_d8()).unwrap());
    }

    /// Every file is executable.
    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        test_rig::write_executable(&self.path.join(name), contents);
    }

    pub(crate) fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path.join(name)).unwrap_or_default()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.path.join(name).exists()
    }

    /// `line` is split as a shell would.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_run-perf"));
        command.args(shlex::split(line).unwrap()).current_dir(&self.path).stdin(Stdio::null());
        command.env_remove("CLICOLOR_FORCE").env_remove("CLICOLOR").env_remove("NO_COLOR");
        command
    }

    /// Runs a shell's line that must succeed, and returns what it printed.
    pub(crate) fn shell(&self, line: &str) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-ec", line]).current_dir(&self.path);
        Finished::of(&mut shell).worked().stdout.trim_end().to_owned()
    }

    pub(crate) fn run(&self, line: &str) -> Finished {
        self.command(line).output().unwrap().into()
    }

    /// Runs `s.json` on the mock, into `r.json`.
    pub(crate) fn measure(&self, flags: &str) -> Finished {
        self.run(&format!("{MEASURE} {flags}"))
    }

    pub(crate) fn json(&self, name: &str) -> Value {
        fs::read(self.path.join(name))
            .map_or(Value::Null, |bytes| serde_json::from_slice(&bytes).unwrap())
    }

    /// The results in a file, by trace name.
    pub(crate) fn values(&self, name: &str) -> Value {
        let results = self.json(name);
        let by_name = results["traces"].as_array().into_iter().flatten().map(|trace| {
            let graphs: Vec<String> = serde_json::from_value(trace["graphs"].clone()).unwrap();
            (graphs.join("/"), trace["results"].clone())
        });
        Map::from_iter(by_name).into()
    }
}

pub(crate) const MEASURE: &str = "--d8-path d8 --json-test-results r.json s.json";

/// A script that prints its first argument as the milliseconds of `parse`.
pub(crate) const BENCH: &str = r#"#!/bin/sh
echo "[{\"name\": \"parse\", \"unit\": \"ms\", \"value\": $1}]"
"#;

/// Each comparison of a JSON report, as `name ratio`.
pub(crate) fn ratios(finished: &Finished) -> Vec<String> {
    let rows = finished.report()["comparisons"].take();
    let line = |row: &Value| {
        format!(
            "{} {:.2}",
            row["name"].as_str().unwrap(),
            row["ratio"].as_f64().unwrap_or(f64::NAN)
        )
    };
    rows.as_array().unwrap().iter().map(line).collect()
}
