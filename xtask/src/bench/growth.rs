//! Time and memory at ten times the usual input, each as a ratio to the usual.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Result;
use mock_explorer::{Model, put};
use serde_json::{Value, json};
use supervise::Invocation;

use super::hangs;
use super::measure::{medians_of, milliseconds, peak_megabytes};
use super::neuron_ingest::write_tree;
use super::run_perf::{large_suite, many_results, write_history};
use crate::workspace::{release_binary, root, run};

const ROUNDS: usize = 5;
/// Sorting, and caches that no longer hold the input, add a little to a factor of ten.
const MOST: f64 = 13.0;

/// Writes so many of something into a folder, and returns the tool's arguments.
type Prepare = fn(&Path, u32) -> Result<String>;

/// A package, the job, its usual size, its exit code, and its input.
const JOBS: [(&str, &str, u32, i32, Prepare); 22] = [
    ("run-perf", "Running, runnables of 2 pairs", 100, 0, runnables),
    ("run-perf", "Resuming, pairs in the journal", 500, 0, journal),
    ("run-perf", "`list`, runnables of 7 traces", 100, 0, |at, count| suite(at, count, "list")),
    ("run-perf", "`check`, the same", 100, 0, |at, count| suite(at, count, "check")),
    ("run-perf", "`compare --html`, traces of 20 pairs", 500, 0, |at, count| sides(at, count, 20)),
    ("run-perf", "`compare --html`, pairs of 50 traces", 100, 0, |at, count| sides(at, 50, count)),
    ("run-perf", "`merge`, shards", 500, 0, shards),
    ("run-perf", "`history --html`, commits of 1,000 traces", 100, 0, |at, count| {
        write_history(at, count).map(|_| "history . --html page.html".to_owned())
    }),
    ("pgo-train", "`merge`, profiles", 2500, 0, profiles),
    ("fr-read", "Diagnosing, ranks", 256, 1, |at, count| dumps(at, count, 66, "")),
    ("fr-read", "Diagnosing, steps of 64 ranks", 66, 1, |at, count| dumps(at, 64, count, "")),
    ("fr-read", "Diagnosing, queued sends", 2000, 1, hangs::queued_sends),
    ("fr-read", "Diagnosing, ranks beside a dead one", 1000, 1, hangs::dead_rank),
    ("fr-read", "Diagnosing, ranks in a deadlock", 1000, 1, hangs::ring),
    ("fr-read", "Diagnosing, pipelines that hang", 500, 1, hangs::pipelines),
    ("fr-read", "Diagnosing, receives from any source", 1000, 1, hangs::any_source),
    ("fr-read", "Every output, ranks", 16, 1, |at, count| dumps(at, count, 66, ALL_OUTPUTS)),
    ("neuron-ingest-cli", "A second call, profiles", 2000, 0, second_call),
    ("neuron-ingest-cli", "`list`, profiles", 2000, 0, |at, count| tree(at, count, "list in")),
    ("neuron-ingest-cli", "`--linked --dry-run`, the same", 2000, 0, |at, count| {
        tree(at, count, LINKED)
    }),
    ("neuron-ingest-cli", "`summary`, traces", 100, 0, summaries),
    ("buffer-bench", "Carrying, thousands of records", 4000, 0, |_, count| {
        Ok(format!("--carry {count}000"))
    }),
];
const ALL_OUTPUTS: &str = " --html page --trace timeline -o pickle";
const LINKED: &str = "data in --linked --dry-run";

pub(super) fn print_table() -> Result<()> {
    println!("| Tool | Job, and what grows | Usual | ms | MB | Time × | Memory × | Met |");
    println!("|---|---|---|---|---|---|---|---|");
    for (package, job, usual, exit_code, prepare) in JOBS {
        let (program, scratch) = (release_binary(package)?, tempfile::tempdir()?);
        let invocation = |count: u32| -> Result<Invocation> {
            let folder = scratch.path().join(count.to_string());
            fs::create_dir(&folder)?;
            let mut invocation = Invocation::new(&program, prepare(&folder, count)?.split(' '));
            (invocation.folder, invocation.keep_only_tail) = (Some(folder), true);
            Ok(invocation)
        };
        let pair = [invocation(usual)?, invocation(10 * usual)?];
        let commands = pair.each_ref().map(|invocation| {
            let mut command = Command::new(&program);
            command
                .args(&invocation.args)
                .current_dir(invocation.folder.clone().unwrap_or_default());
            (command, exit_code)
        });
        let [time, later] = medians_of(ROUNDS, commands, milliseconds)?;
        let [size, larger] = medians_of(1, pair.map(|it| (it, exit_code)), peak_megabytes)?;
        let (slower, fuller) = (later / time, larger / size);
        let tool = package.trim_end_matches("-cli").replace("buffer-bench", "gpu-buffer");
        let met = if slower.max(fuller) <= MOST { "yes" } else { "NO" };
        println!(
            "| {tool} | {job} | {usual} | {time:.0} | {size:.0} | {slower:.1} | {fuller:.1} | {met} |"
        );
    }
    println!();
    Ok(())
}

const PAIRS: &str = "-q --d8-path /bin/echo --extra-flags-secondary=x --format json s.json";

fn save_echoes(folder: &Path, runnables: u32, runs: u32) {
    let tests = (0..runnables).map(
        |number| json!({"name": format!("R{number}"), "main": "A: 1", "results_regexp": "A: (.+)"}),
    );
    put(
        &folder.join("s.json"),
        json!({"run_count": runs, "tests": Value::from_iter(tests)}).to_string(),
    );
}

fn runnables(folder: &Path, count: u32) -> Result<String> {
    save_echoes(folder, count, 2);
    Ok(PAIRS.to_owned())
}

/// The round that does not count fills the journal.
fn journal(folder: &Path, count: u32) -> Result<String> {
    save_echoes(folder, count / 20, 20);
    Ok(format!("{PAIRS} --journal journal --resume"))
}

fn suite(folder: &Path, count: u32, command: &str) -> Result<String> {
    put(&folder.join("s.json"), format!("{:#}", large_suite(count)));
    Ok(format!("{command} s.json"))
}

fn sides(folder: &Path, traces: u32, pairs: u32) -> Result<String> {
    put(&folder.join("old"), many_results(1, traces, pairs).to_string());
    put(&folder.join("new"), many_results(2, traces, pairs).to_string());
    Ok("compare --paired old new --html page".to_owned())
}

fn shards(folder: &Path, count: u32) -> Result<String> {
    let shard = |index: u32| {
        let trace = json!({"graphs": [format!("T{index}")], "units": "ms", "results": [1, 2, 3]});
        let origins = json!([{"shard": format!("{index}/{count}")}]);
        let results = json!({"traces": [trace], "perfwright": {"version": 1, "traces": [], "origins": origins}});
        put(&folder.join(index.to_string()), results.to_string());
        format!(" {index}")
    };
    Ok("merge -o all".to_owned() + &String::from_iter((1..=count).map(shard)))
}

fn profiles(folder: &Path, count: u32) -> Result<String> {
    let raw = fs::read(root().join("fixtures/pgo/raw-10.profraw"))?;
    (0..count).for_each(|number| put(&folder.join(format!("in/{number}.profraw")), &raw));
    Ok("merge -o merged in".to_owned())
}

fn dumps(folder: &Path, ranks: u32, steps: u32, flags: &str) -> Result<String> {
    let mut simulator = Command::new(release_binary("job-simulator")?);
    simulator.args(["large", &ranks.to_string(), "in", &steps.to_string()]);
    run(simulator.current_dir(folder).stdout(Stdio::null()))?;
    Ok(format!("in{flags}"))
}

fn tree(folder: &Path, count: u32, args: &str) -> Result<String> {
    write_tree(&folder.join("in"), count)?;
    for worker in folder.join("in/run/execution").read_dir()? {
        let session = worker?.path().join("100");
        ["ntrace.pb", "trace_info.pb"].iter().for_each(|name| put(&session.join(name), name));
    }
    Ok(args.to_owned())
}

/// The round that does not count is the first call.
fn second_call(folder: &Path, count: u32) -> Result<String> {
    fs::copy(release_binary("mock-explorer")?, folder.join("explorer"))?;
    tree(folder, count, "data in --explorer ./explorer")
}

fn summaries(folder: &Path, count: u32) -> Result<String> {
    fs::copy(release_binary("mock-explorer")?, folder.join("explorer"))?;
    for program in 0..count {
        let model = Model::new(&format!("program{program}"), program);
        put(&folder.join(format!("in/neff_{program}.neff")), model.neff());
        put(
            &folder.join(format!("in/{program}_vnc_0.ntff")),
            model.ntff(r#"{"n": {"total_time": 1}}"#),
        );
    }
    Ok("summary in --explorer ./explorer".to_owned())
}
