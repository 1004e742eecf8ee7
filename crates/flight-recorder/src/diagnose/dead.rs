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
    let lacking = |waits: &mut dyn Iterator<Item = &Wait>| {
        waits.flat_map(|wait| wait.undumped.iter().copied()).collect::<BTreeSet<_>>()
    };
    let (suspects, awaited) = (lacking(&mut open.iter().copied()), lacking(&mut waits.list.iter()));
    let evidence = |wait: &Wait| {
        format!("{} lacks only {}, which left no dump.", wait.entry, name_ranks(&wait.undumped))
    };

    let is_lost_together =
        job.missing.windows(2).all(|pair| pair[1].0 == pair[0].0 + 1) && is_host_like(&job.missing);
    let is_awaited =
        |rank: &Rank| waits.list.iter().any(|wait| wait.absent.binary_search(rank).is_ok());
    let mut unsure: Vec<Rank> = open
        .iter()
        .filter(|wait| !wait.is_sure())
        .flat_map(|wait| wait.waiters.iter().copied())
        .filter(is_awaited)
        .collect();
    unsure.extend(out_of_line(&open, twins));
    unsure.extend(deviants(waits));
    unsure.extend(left_out(job, &open, twins));
    unsure.extend(open.iter().flat_map(|wait| never_started(wait)));
    let (blame, mut ranks, more, next) = if !earlier.is_empty() {
        let next = "Deal with the other finding first. Then check that these processes were alive.";
        (
            Blame::Candidates,
            suspects.into_iter().collect(),
            " That may be a mere wait for the fault above.",
            next,
        )
    } else if first.is_sure()
        && unsure.is_empty()
        && is_lost_together
        && awaited.len() == job.missing.len()
    {
        (Blame::Culprits, job.missing.clone(), "", NEXT_STEP)
    } else {
        let next = "The missing dumps would decide, or the logs of those ranks.";
        (
            Blame::Candidates,
            [&job.missing[..], &unsure].concat(),
            " The dumps do not show who waits for whom among the candidates.",
            next,
        )
    };
    let mut findings = Vec::new();

    for wait in open.iter().filter(|_| blame == Blame::Candidates && unsure.is_empty()) {
        if let [rank] = wait.undumped[..]
            && ranks.contains(&rank)
            && alibi::is_lacking(waits, twins, wait, &is_named)
        {
            ranks.retain(|&other| other != rank);
            let evidence = evidence(wait)
                + " Its other groups are past that point, so it is not waiting in one of them.";
            findings.push(
                Finding::new(Kind::DeadRank, Blame::Culprits, vec![rank], evidence, NEXT_STEP)
                    .at(Some(wait.entry), None),
            );
        }
    }
    if !ranks.is_empty() {
        findings.push(
            Finding::new(Kind::DeadRank, blame, ranks, evidence(first) + more, next)
                .at(Some(first.entry), None),
        );
    }
    findings
}

/// Waiters that are alone in lacking a message, where a twin has had its own from another missing rank.
fn left_out(job: &Job, open: &[&Wait], twins: &Twins) -> Vec<Rank> {
    let is_left_out = |own: &Entry| {
        let theirs =
            twins.ranks_like(own.rank()).filter_map(|twin| with_id(job, twin, own.record_id()));
        let mut theirs = theirs
            .filter(|entry| {
                entry.rank() != own.rank()
                    && entry.peer().is_some_and(|peer| job.dump(peer).is_none())
            })
            .peekable();
        theirs.peek().is_some() && theirs.all(|entry| entry.state() == State::Completed)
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
