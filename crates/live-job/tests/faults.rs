//! Stand-ins for worker servers, which answer as a job with each fault would. A real job is in
//! fr-read's tests.
#![allow(clippy::unwrap_used)]

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::ops::ControlFlow;
use std::thread;
use std::time::{Duration, SystemTime};

use flight_recorder::{Job, LoadOptions, diagnose, ranges};
use live_job::{Error, Options, fetch, find_workers};
use serde_json::json;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waits,
    /// It waits, in a job whose steps take a minute.
    WaitsAsUsual,
    Idle,
    Runs,
    HoldsGil,
    Frozen,
    Gone,
}
use State::*;

const IN_LOADER: &str =
    "Thread 0x1 (most recent call first):\n  File \"data.py\", line 5 in fetch\n";

fn dump(state: State, look: u64) -> String {
    let finished = if state == Runs { 5 + look } else { 5 };
    let is_waiting = matches!(state, Waits | WaitsAsUsual | Runs);
    let step = Duration::from_secs(if state == WaitsAsUsual { 60 } else { 0 });
    // The same in both looks, and less than half a minute ago.
    static NOW: std::sync::LazyLock<Duration> =
        std::sync::LazyLock::new(|| SystemTime::UNIX_EPOCH.elapsed().unwrap());
    let entry = |id: u64| {
        json!({
            "record_id": id, "collective_seq_id": id + 1, "process_group": ["0", "default_pg"],
            "profiling_name": "nccl:all_reduce", "state": if id < finished { "completed" } else { "scheduled" },
            "time_created_ns": (*NOW - step * 5_u32.saturating_sub(id as u32)).as_nanos() as u64,
        })
    };
    let entries = Vec::from_iter((0..finished + u64::from(is_waiting)).map(entry));
    json!({"version": "2.10", "pg_config": {"0": {"ranks": "[0, 1, 2, 3]"}}, "entries": entries})
        .to_string()
}

/// With `has_nccl`, only NCCL's handler has entries. Returns its address.
fn serve(host: &str, state: State, has_nccl: bool) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    if state == Gone {
        // A freed port could go to another test's server. A connection's own stays taken, and refuses.
        let holder = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let port = holder.local_addr().unwrap().port();
        std::mem::forget((holder, listener));
        return format!("{host}:{port}");
    }
    let address = format!("{host}:{}", listener.local_addr().unwrap().port());
    thread::spawn(move || {
        let (mut looks, mut unanswered) = (0, Vec::new());
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = Vec::from_iter(lines.take_while(|line| !line.is_empty())).concat();
            let needs_gil = request.contains("dump_traceback") || request.contains("traces=true");
            let (status, body) = if state == Frozen || (state == HoldsGil && needs_gil) {
                unanswered.push(stream);
                continue;
            } else if request.contains("dump_traceback") {
                (200, IN_LOADER.to_owned())
            } else if request.contains("nccl") == has_nccl {
                looks += 1;
                (200, dump(state, looks))
            } else {
                (404, String::new())
            };
            _ = write!(
                stream,
                "HTTP/1.1 {status} X\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            );
        }
    });
    address
}

/// The verdict, the culprits and the first finding's evidence. Ranks 0 and 1 are on one host.
fn ask(states: [State; 4], has_nccl: bool) -> Result<(String, String), Error> {
    let hosts = ["localhost", "localhost", "127.0.0.1", "127.0.0.1"];
    let addresses =
        Vec::from_iter(hosts.iter().zip(states).map(|(host, it)| serve(host, it, has_nccl)));
    let mut options = Options::default();
    (options.timeout, options.interval) = (Duration::from_secs(2), Duration::from_millis(10));
    let folder = tempfile::tempdir().unwrap();
    fetch(&find_workers(&addresses, &options)?, folder.path(), &options, |_| {})?;

    let job =
        Job::load(folder.path(), &LoadOptions::default(), |_| ControlFlow::Continue(())).unwrap();
    let diagnosis = diagnose(&job);
    let verdict = format!("{} {}", diagnosis.verdict.name(), ranges(&diagnosis.culprits));
    Ok((verdict.trim().to_owned(), diagnosis.findings[0].evidence.clone()))
}

#[track_caller]
fn assert_verdict(states: [State; 4], verdict: &str, evidence: &str) {
    let found = ask(states, true).unwrap();
    assert!(found.0 == verdict && found.1.contains(evidence), "{found:?}");
}

#[test]
fn two_looks_tell_running_from_hung() {
    assert_verdict([Runs; 4], "running", "between the two looks");
    assert_verdict([Waits, Waits, Idle, Waits], "hang 2", "never issued it");
    assert_verdict([Idle; 4], "inconclusive", "no rank made a recorded call");
    assert_verdict(
        [WaitsAsUsual, WaitsAsUsual, Idle, WaitsAsUsual],
        "inconclusive",
        "never issued it",
    );
    assert_eq!(ask([Waits, Idle, Waits, Waits], false).unwrap().0, "hang 1");
}

#[test]
fn a_rank_that_does_not_answer_is_evidence() {
    assert_verdict([Waits, Gone, Waits, Waits], "hang 1", "refused");
    assert_verdict([Waits, Frozen, Waits, Waits], "hang 1", "no answer came");
}

#[test]
fn so_is_one_that_gives_no_stacks() {
    assert_verdict([Waits, Waits, Waits, HoldsGil], "hang 3", "holds its GIL");
}

#[test]
fn several_silent_ranks_are_culprits_only_as_a_whole_host() {
    assert_verdict([Waits, Waits, Gone, Gone], "hang 2-3", "refused");
    assert_verdict([Waits, Gone, Gone, Waits], "hang", "refused");
}

#[test]
fn a_job_that_gives_nothing_is_an_error() {
    assert!(matches!(ask([Gone; 4], true), Err(Error::NoAnswer { .. })));
    let options = Options::default();
    assert!(matches!(find_workers(&["node0".to_owned()], &options), Err(Error::Address(_))));
    let gone = serve("127.0.0.1", Gone, true);
    assert!(matches!(find_workers(&[gone], &options), Err(Error::Unreachable { .. })));
    let sources = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    assert!(matches!(fetch(&[], sources, &options, |_| {}), Err(Error::NotEmpty(_))));
}
