//! Verdicts from logs. The NCCL lines are written here, in the forms of each version.

mod attempts;
mod failures;
mod launchers;
mod real;
mod watchdog;
mod with_dumps;

use flight_recorder::{Job, diagnose, ranges};

use crate::sketch::load_files;

fn job(log: &str) -> Job {
    load_files(&[("job.log", log)], |_| {}).unwrap()
}

/// As in `hang StuckRank 2 ?3,1`: the first finding's kind, the culprits, and the candidates in their order.
fn verdict_of(job: &Job) -> String {
    let diagnosis = diagnose(job);
    let kind = diagnosis.findings.first().map(|first| format!(" {:?}", first.kind));
    let mut text = diagnosis.verdict.name().to_owned() + &kind.unwrap_or_default();
    for (mark, ranks) in [(" ", &diagnosis.culprits), (" ?", &diagnosis.candidates)] {
        if !ranks.is_empty() {
            text += &(mark.to_owned() + &ranges(ranks));
        }
    }
    text
}

fn verdict(parts: &[&str]) -> String {
    verdict_of(&job(&parts.concat()))
}

fn each(ranks: impl IntoIterator<Item = u32>, lines: impl Fn(u32) -> String) -> String {
    ranks.into_iter().map(lines).collect()
}

fn prefixed(prefix: &str, lines: &str) -> String {
    lines.lines().map(|line| format!("{prefix}{line}\n")).collect()
}

/// The watchdog's two lines. `call` is an operation and its size.
fn timeout_in(rank: u32, (group, place): (&str, u32), seq: u32, call: (&str, u32)) -> String {
    let (start, (operation, size)) =
        (format!("[rank{rank}]:[E710 12:00:00.123456789 ProcessGroupNCCL.cpp:629]"), call);
    format!(
        "{start} [Rank {place}] Watchdog caught collective operation timeout: WorkNCCL(SeqNum={seq}, OpType={operation}, NumelIn={size}, NumelOut={size}, Timeout(ms)=600000) ran for 600005 milliseconds before timing out.\n\
         {start} [PG ID 1 PG GUID {group} Rank {place}]  failure detected by watchdog at work sequence id: {seq} PG status: last enqueued work: {seq}, last completed work: {}\n",
        seq - 1
    )
}

fn timeout(rank: u32) -> String {
    timeout_in(rank, ("0(default_pg)", rank), 1234, ("ALLREDUCE", 64))
}

fn dump_signal(rank: u32, enqueued: i32, completed: i32) -> String {
    let first = u32::from(rank == 0);
    format!(
        "[rank{rank}]:[E710 12:00:01.123456789 ProcessGroupNCCL.cpp:1753] [PG ID 0 PG GUID 0(default_pg) Rank {rank}] Received a dump signal due to a collective timeout from  rank {first} and we will try our best to dump the debug info. Last enqueued NCCL work: {enqueued}, last completed NCCL work: {completed}.This is most likely caused by incorrect usages of collectives.\n"
    )
}

fn behind(rank: u32) -> String {
    dump_signal(rank, 1233, 1233)
}

fn traceback(error: &str) -> String {
    format!(
        "Traceback (most recent call last):\n  File \"train.py\", line 9, in main\n    step()\n{error}\n"
    )
}

fn raises(rank: u32, error: &str) -> String {
    prefixed(&format!("[rank{rank}]: "), &traceback(error))
}

fn loses_peer(rank: u32) -> String {
    raises(
        rank,
        "RuntimeError: [gloo/transport/tcp/pair.cc:561] Connection closed by peer [127.0.0.1]:38551",
    )
}

fn times_out_on_gloo(rank: u32) -> String {
    raises(
        rank,
        "RuntimeError: [gloo/transport/tcp/unbound_buffer.cc:78] Timed out waiting 12000ms for recv operation to complete",
    )
}

/// torchrun's line when a process has failed.
fn child_failed(local_rank: u32, code: i32) -> String {
    format!(
        "E0710 11:59:00.000000 409 api.py:1002] failed (exitcode: {code}) local_rank: {local_rank} (pid: 1{local_rank}) of binary: python\n"
    )
}

/// torchrun's last words on a node with four ranks. The first of `ends` is its root cause.
fn summary(host: &str, ends: &[(u32, i32)]) -> String {
    let entry = |&(rank, code): &(u32, i32)| {
        let local_rank = rank % 4;
        format!(
            "[0]:\n  time      : 2026-07-10_11:59:00\n  host      : {host}\n  rank      : {rank} (local_rank: {local_rank})\n  exitcode  : {code} (pid: 1{local_rank})\n"
        )
    };
    let error = traceback("torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ");
    let entries: String = ends.iter().rev().map(entry).collect();
    child_failed(ends[0].0 % 4, ends[0].1) + &error + &entries
}
