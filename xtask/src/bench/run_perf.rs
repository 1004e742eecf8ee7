use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use supervise::Invocation;

use super::measure::{medians, medians_of, milliseconds, peak_megabytes, real_python};
use super::{Figure, Target};
use crate::workspace::{find_tool, release_binary};

/// The least that a Python runner must do with a benchmark's output.
const CAPTURE: &str = "import re, subprocess, sys; \
    out = subprocess.run(sys.argv[1:], capture_output=True).stdout.decode('utf-8', 'replace'); \
    float(re.search('^A: (.+)$', out, re.M)[1])";
const READ_JSON: &str = "import json, sys\nfor path in sys.argv[1:]: json.load(open(path))";

pub(super) fn figures(suite: Option<&Path>) -> Result<Vec<Figure>> {
    let hyperfine = find_tool("hyperfine").context("the benchmark needs hyperfine")?;
    let python = real_python()?;
    let (run_perf, mock) = (release_binary("run-perf")?, release_binary("mock-d8")?);
    let folder = tempfile::tempdir()?;
    let save = |name: &str, suite: Value| {
        let path = folder.path().join(name);
        fs::write(&path, format!("{suite:#}")).map(|()| path)
    };
    let leaf = |flags: &[&str], runs: u32| json!({"main": "", "flags": flags, "run_count": runs, "results_regexp": "^A: (.+)$"});
    let command = |program: &Path, args: &[&dyn AsRef<OsStr>]| {
        let mut command = Command::new(program);
        command.args(args);
        (command, 0)
    };

    let (echo, results) =
        (save("echo.json", leaf(&["A:", "1"], 1000))?, folder.path().join("results.json"));
    let echoes = [
        command(&run_perf, &[&"--d8-path=/bin/echo", &"--json-test-results", &results, &echo]),
        command(&hyperfine, &[&"-N", &"--output=pipe", &"--runs=1000", &"/bin/echo A: 1"]),
    ];

    let steps = ["--flood=100", "--print=A: 1"];
    let flood = save("flood.json", leaf(&steps, 2))?;
    let floods = [
        Invocation::new(&run_perf, ["--d8-path".as_ref(), mock.as_os_str(), flood.as_os_str()]),
        Invocation::new(
            &python,
            [
                "-c".as_ref(),
                CAPTURE.as_ref(),
                mock.as_os_str(),
                steps[0].as_ref(),
                steps[1].as_ref(),
            ],
        ),
    ];

    let large = match suite {
        Some(path) => path.to_owned(),
        None => save("large.json", large_suite(100))?,
    };
    let list = |suite: &Path| command(&run_perf, &[&"list", &suite]);

    let sides = [
        save("baseline.json", many_results(1, 5000, 100))?,
        save("candidate.json", many_results(2, 5000, 100))?,
    ];
    let comparisons = [
        command(&run_perf, &[&"compare", &"--paired", &"--format=json", &sides[0], &sides[1]]),
        command(&python, &[&"-c", &READ_JSON, &sides[0], &sides[1]]),
    ];

    let history = folder.path().join("history");
    let mut load = command(&python, &[&"-c", &READ_JSON]);
    load.0.args(write_history(&history, 1000)?);
    let steps = [command(&run_perf, &[&"history", &history, &"--format=json"]), load];

    Ok(vec![
        Figure {
            what: "1,000 runs of `/bin/echo`",
            peer: "`hyperfine -N --output=pipe`",
            unit: "ms",
            medians: medians(echoes, milliseconds)?,
            target: Target::RatioAtMost(1.1),
        },
        Figure {
            what: "Peak memory, runs that print 100 MB",
            peer: "Python capturing and decoding one",
            unit: "MB",
            medians: medians(floods.map(|flood| (flood, 0)), peak_megabytes)?,
            target: Target::Under(130.0),
        },
        Figure {
            what: "`list` on a large suite",
            peer: "Python's `json.load` of it",
            unit: "ms",
            medians: medians(
                [list(&large), command(&python, &[&"-c", &READ_JSON, &large])],
                milliseconds,
            )?,
            target: Target::Under(15.0),
        },
        Figure {
            what: "`compare` on 5,000 traces of 100 pairs",
            peer: "Python's `json.load` of both files",
            unit: "ms",
            medians: medians(comparisons, milliseconds)?,
            target: Target::Under(1000.0),
        },
        Figure {
            what: "`history` of 1,000 commits of 1,000 traces",
            peer: "Python's `json.load` of the files",
            unit: "ms",
            medians: medians_of(3, steps, milliseconds)?,
            target: Target::Under(10_000.0),
        },
    ])
}

/// With 100 runnables, a little larger than V8's largest, `JSTests.json` of release 7.4.
pub(super) fn large_suite(runnables: u32) -> Value {
    let runnables = (0..runnables).map(|runnable| {
        let traces = (0..7).map(|trace| json!({"name": format!("Operation-{trace}")}));
        json!({
            "name": format!("Area{runnable}"),
            "path": [format!("Area{runnable}")],
            "main": "run.js",
            "flags": ["--allow-natives-syntax"],
            "resources": ["harness.js", "cases.js"],
            "results_regexp": format!(r"^%s\-Area{runnable}\(Score\): (.+)$"),
            "tests": Value::from_iter(traces),
        })
    });
    json!({"owners": ["nobody"], "total": true, "tests": Value::from_iter(runnables)})
}

/// One side's results file, with the numbers of its runs.
pub(super) fn many_results(seed: u64, traces: u32, runs: u32) -> Value {
    let mut rng = fastrand::Rng::with_seed(seed);
    let traces = (0..traces).map(|trace| {
        let (graphs, first) = (json!(["Suite", format!("Trace{trace}")]), trace / 10 * runs);
        let values = Value::from_iter((0..runs).map(|_| 100.0 + rng.f64()));
        let runs = Value::from_iter(first..first + runs);
        (
            json!({"graphs": graphs, "units": "ms", "results": values}),
            json!({"graphs": graphs, "units": "ms", "runs": runs}),
        )
    });
    let (traces, planned): (Vec<Value>, Vec<Value>) = traces.unzip();
    json!({"traces": traces, "perfwright": {"version": 1, "traces": planned}})
}

/// A file of 1,000 traces for each commit, from a machine that jitters. A trace steps every 200 commits.
pub(super) fn write_history(folder: &Path, commits: u32) -> Result<Vec<PathBuf>> {
    fs::create_dir_all(folder)?;
    let (mut rng, mut levels) = (fastrand::Rng::with_seed(1), [100.0; 1000]);
    let write = |commit: u32| {
        let machine = 1.0 + 0.04 * rng.f64();
        let traces = levels.iter_mut().enumerate().map(|(trace, level)| {
            if rng.u32(..200) == 0 {
                *level *= 0.8 + 0.4 * rng.f64();
            }
            let usual = *level * machine * (1.0 + 0.02 * (rng.f64() + rng.f64()));
            let values = Value::from_iter((0..5).map(|_| usual * (1.0 + 0.02 * rng.f64())));
            json!({"graphs": ["Suite", format!("Trace{trace}")], "units": "ms", "results": values})
        });
        let path = folder.join(format!("{commit}.json"));
        fs::write(&path, json!({"traces": Value::from_iter(traces)}).to_string())?;
        Ok(path)
    };
    (0..commits).map(write).collect()
}
