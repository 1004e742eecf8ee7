//! Ranks with no dump, where an operation lacks nobody else.
//!
//! Such a rank may itself be waiting where no dump can show it. So it is blamed only when nothing
//! else could be the cause.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::device::is_next_in_line;
use super::twins::{Conduct, Twins, with_id};
use super::waits::{Wait, Waits};
use super::{Blame, Finding, Kind, alibi, habit};
use crate::{Dump, Entry, Job, Rank, State, name_ranks};

const NEXT_STEP: &str = "Check whether the process and its host are alive: its log, dmesg for the OOM killer, and the scheduler's record of the node.";

pub(super) fn find<'a>(
    job: &'a Job,
    waits: &Waits<'a>,
    twins: &Twins,
    earlier: &[Finding],
) -> Vec<Finding<'a>> {
    let is_named =
        |rank: &Rank| earlier.iter().any(|finding| finding.ranks.binary_search(rank).is_ok());
    let is_open = |wait: &&Wait| {
        !wait.is_explained
            && wait.absent.is_empty()
            && !wait.undumped.is_empty()
            && !wait.waiters.iter().all(is_named)
    };
    let open: Vec<&Wait> = waits.list.iter().filter(is_open).collect();
    let Some(first) = open.iter().min_by_key(|wait| {
        (!wait.is_sure(), wait.undumped.len(), wait.entry.group().members.len())
    }) else {
        return Vec::new();
    };
    let finding = |blame, ranks, wait: &Wait<'a>, more: &str, next| {
        let (entry, lacking) = (wait.entry, name_ranks(&wait.undumped));
        let evidence = format!("{entry} lacks only {lacking}, which left no dump.{more}");
        Finding::new(Kind::DeadRank, blame, ranks, evidence, next).at(Some(entry), None)
    };
    let rivals = rivals(job, waits, &open, twins);
    if earlier.is_empty() && first.is_sure() && rivals.is_empty() && is_one_loss(job, waits) {
        return vec![finding(Blame::Culprits, job.missing.clone(), first, "", NEXT_STEP)];
    }

    let (mut candidates, more, next) = match earlier {
        [] => (
            [&job.missing[..], &rivals].concat(),
            " The dumps do not show who waits for whom among the candidates.",
            "The missing dumps would decide, or the logs of those ranks.",
        ),
        _ => (
            Vec::from_iter(undumped(open.iter().copied())),
            " That may be a mere wait for the fault above.",
            "Deal with the other finding first. Then check that these processes were alive.",
        ),
    };
    let mut findings = Vec::new();
    for wait in open.iter().filter(|_| rivals.is_empty()) {
        if let [rank] = wait.undumped[..]
            && candidates.contains(&rank)
            && alibi::is_lacking(waits, twins, wait, &is_named)
        {
            candidates.retain(|&other| other != rank);
            let more =
                " Its other groups are past that point, so it is not waiting in one of them.";
            findings.push(finding(Blame::Culprits, vec![rank], wait, more, NEXT_STEP));
        }
    }
    if !candidates.is_empty() {
        findings.push(finding(Blame::Candidates, candidates, first, more, next));
    }
    findings
}

fn undumped<'w>(waits: impl Iterator<Item = &'w Wait<'w>>) -> BTreeSet<Rank> {
    waits.flat_map(|wait| wait.undumped.iter().copied()).collect()
}

/// Whether the missing ranks could have died as one, and each is waited for.
fn is_one_loss(job: &Job, waits: &Waits) -> bool {
    job.missing.windows(2).all(|pair| pair[1].0 == pair[0].0 + 1)
        && is_host_like(&job.missing)
        && undumped(waits.list.iter()).len() == job.missing.len()
}

/// Ranks with a dump that could be the cause instead.
fn rivals(job: &Job, waits: &Waits, open: &[&Wait], twins: &Twins) -> Vec<Rank> {
    let is_awaited =
        |rank: &Rank| waits.list.iter().any(|wait| wait.absent.binary_search(rank).is_ok());
    let unsure = open.iter().filter(|wait| !wait.is_sure()).flat_map(|wait| &wait.waiters);
    (unsure.copied().filter(is_awaited))
        .chain(out_of_line(open, twins))
        .chain(deviants(waits))
        .chain(left_out(job, open, twins))
        .chain(open.iter().flat_map(|wait| never_started(wait)))
        .collect()
}

/// Waiters that are alone in lacking a message, where a twin has had its own from another missing rank.
fn left_out(job: &Job, open: &[&Wait], twins: &Twins) -> Vec<Rank> {
    // Nothing, if the twin's peer has a dump or its own does not say.
    let has_finished = |own: &Entry, twin: Rank| {
        job.missing.binary_search(&twins.partner(*own, twin)?).ok()?;
        match with_id(job, twin, own.record_id()) {
            Some(theirs) => theirs.peer().map(|_| theirs.state() == State::Completed),
            // A dump of only the pending entries has dropped it.
            None => Some(job.entries(twin).next()?.record_id() > own.record_id()),
        }
    };
    let is_left_out = |own: &Entry| {
        let others = twins.ranks_like(own.rank()).filter(|&twin| twin != own.rank());
        let mut finished = others.filter_map(|twin| has_finished(own, twin)).peekable();
        finished.peek().is_some() && finished.all(|has_finished| has_finished)
    };
    let messages = open
        .iter()
        .map(|wait| wait.entry)
        .filter(|entry| !entry.is_collective() && !entry.call().is_on_host());
    messages.filter(is_left_out).map(|entry| entry.rank()).collect()
}

/// Waiters that may have made a call which the missing rank answered with another.
fn out_of_line(open: &[&Wait], twins: &Twins) -> Vec<Rank> {
    let is_odd = |wait: &Wait, entry: Entry| match twins.conduct(entry.rank()) {
        Conduct::Deviates => true,
        _ if wait.waiters.len() > 1 => false,
        Conduct::Conforms => twins.is_out_of_line(entry),
        Conduct::Unknown => habit::has_left_routine(entry),
    };
    let entries =
        open.iter().flat_map(|wait| wait.entries.iter().filter(|&&entry| is_odd(wait, entry)));
    entries.map(|entry| entry.rank()).collect()
}

/// A waiter or two that left their routine may be in a cycle that runs through the missing rank.
fn deviants(waits: &Waits) -> Vec<Rank> {
    let mut waiters: Vec<Entry> =
        waits.list.iter().flat_map(|wait| wait.entries.iter().copied()).collect();
    waiters.sort_by_key(|entry| entry.rank());
    waiters.dedup_by_key(|entry| entry.rank());
    let odd: Vec<Rank> = waiters
        .par_iter()
        .filter(|&&entry| habit::has_left_routine(entry))
        .map(|entry| entry.rank())
        .collect();
    if odd.len() <= 2 && odd.len() < waiters.len() { odd } else { Vec::new() }
}

/// Waiters whose device has not begun the operation, in a job that records such starts.
fn never_started(wait: &Wait) -> Vec<Rank> {
    let is_timed = |dump: &Dump| {
        let mut pending = dump.pending.iter().map(|&index| dump.records[index].state);
        pending.any(|state| state == State::Started)
    };
    let late = wait
        .entries
        .iter()
        .filter(|entry| entry.state() == State::Scheduled && is_next_in_line(entry));
    let late: Vec<Rank> = late.map(|entry| entry.rank()).collect();
    if late.len() == 1 && wait.entry.job.dumps.iter().any(is_timed) { late } else { Vec::new() }
}

/// Whether consecutive ranks are one rank, or whole hosts that each have the same number of them.
fn is_host_like(ranks: &[Rank]) -> bool {
    let (first, count) = (ranks[0].0 as usize, ranks.len());
    first.is_multiple_of(count)
        || [8, 4].iter().any(|&size| first.is_multiple_of(size) && count.is_multiple_of(size))
}
