//! A rank that is waited for, and waits for nobody.

use std::collections::BTreeMap;

use super::habit::{self, History};
use super::twins::Twins;
use super::waits::Waits;
use super::{Blame, Finding, Kind};
use crate::model::GroupId;
use crate::{Entry, Job, Rank, name_ranks};

/// An operation that lacks a rank.
#[derive(Clone, Copy)]
struct Claim<'a> {
    entry: Entry<'a>,
    /// Whether it is certainly waiting, and certainly for that rank.
    is_sure: bool,
}

pub(super) fn find<'a>(job: &'a Job, waits: &Waits<'a>, twins: &Twins) -> Vec<Finding<'a>> {
    let claims = claims(job, waits);
    let idle: Vec<Rank> = claims.keys().copied().collect();
    let unrecorded: Vec<Rank> =
        job.dumps.iter().filter(|dump| dump.has_unrecorded).map(|dump| dump.rank).collect();
    let is_hidden = |rank: &Rank| unrecorded.binary_search(rank).is_ok();
    let hidden_peers =
        unrecorded.iter().filter(|&&rank| waits.is_idle(job, rank)).count() + job.missing.len();
    let Some(first) = claims.values().next().map(|claims| claims[0].entry) else {
        return Vec::new();
    };

    if idle.len() * 2 > job.dumps.len() && !idle.iter().any(is_hidden) {
        return vec![outnumbered(waits, idle, first)];
    }
    let (mut findings, mut unsure) = (Vec::new(), Vec::new());
    for (&rank, claims) in &claims {
        let claim = most_direct(job, rank, claims);
        if is_hidden(&rank) && hidden_peers > 1 {
            unsure.push(rank);
        } else if claims.iter().any(|claim| claim.is_sure) {
            findings.push(blame(job, rank, claim.entry, twins));
        } else if waits.list.iter().any(|wait| wait.is_sure()) {
            let evidence = format!(
                "Rank {} has {} pending, but the dumps do not show that it waits for rank {rank}.",
                claim.entry.rank(),
                claim.entry
            );
            let next =
                "The stacks of both, from `py-spy dump`, would show which is in its own code.";
            findings.push(
                Finding::new(
                    Kind::StuckRank,
                    Blame::Candidates,
                    vec![rank, claim.entry.rank()],
                    evidence,
                    next,
                )
                .at(Some(claim.entry), None),
            );
        }
    }
    if let Some(rank) = unsure.first() {
        let entry = claims[rank][0].entry;
        let evidence = format!(
            "{entry} lacks {}. They also send and receive, which this version of PyTorch does not record, so some may be waiting for the others.",
            name_ranks(&unsure)
        );
        unsure.extend(
            unrecorded.iter().filter(|&&rank| waits.is_idle(job, rank)).chain(&job.missing),
        );
        let next = "Their stacks, from `py-spy dump`, would decide. So would a PyTorch that records Gloo's sends and receives.";
        findings.push(
            Finding::new(Kind::StuckRank, Blame::Candidates, unsure, evidence, next)
                .at(Some(entry), None),
        );
    }
    findings
}

/// For each idle rank, the operations that lack it.
fn claims<'a>(job: &'a Job, waits: &Waits<'a>) -> BTreeMap<Rank, Vec<Claim<'a>>> {
    let mut claims: BTreeMap<Rank, Vec<Claim>> = BTreeMap::new();
    if waits.list.is_empty() {
        return claims;
    }
    let is_suspect = |rank: &&Rank| waits.is_idle(job, **rank) && !waits.excused.contains(rank);
    for wait in waits.list.iter().filter(|wait| !wait.is_explained) {
        let suspects = wait.absent.iter().filter(is_suspect);
        let is_for_anyone = !wait.entry.is_collective() && wait.entry.peer().is_none();
        let is_sure = wait.is_sure()
            && (!is_for_anyone || suspects.clone().count() + wait.undumped.len() == 1);
        suspects.for_each(|&rank| {
            claims.entry(rank).or_default().push(Claim { entry: wait.entry, is_sure })
        });
    }
    // Hosts run ahead, so a sound rank would have issued even what is still queued on the others.
    let mut furthest: BTreeMap<GroupId, Entry> = BTreeMap::new();
    for dump in job.dumps.iter().filter(|dump| !waits.mismatched.contains(&dump.rank)) {
        for entry in job.pending(dump).filter(|entry| entry.is_collective()) {
            furthest
                .entry(entry.site().group)
                .and_modify(|last| *last = if entry.seq() > last.seq() { entry } else { *last })
                .or_insert(entry);
        }
    }
    for (group, last) in furthest {
        for &rank in last.group().members.iter().filter(is_suspect) {
            if let Some(issued) = job.issued(rank, group).filter(|&issued| issued < last.seq()) {
                let entry = job.collective(last.rank(), group, issued + 1, 0).unwrap_or(last);
                claims.entry(rank).or_default().push(Claim { entry, is_sure: true });
            }
        }
    }
    claims
}

/// The operation that the rank would have issued next, or else the one with the fewest members.
fn most_direct<'a>(job: &'a Job, rank: Rank, claims: &[Claim<'a>]) -> Claim<'a> {
    let next = job.dump(rank).and_then(|dump| {
        Some(job.entry(dump, History::of(job, dump).last_time()? + 1).site().group)
    });
    let order = |claim: &&Claim| {
        (
            !claim.is_sure,
            Some(claim.entry.site().group) != next,
            claim.entry.index
                - claim.entry.dump.pending.first().unwrap_or(&0).min(&claim.entry.index),
            claim.entry.group().members.len(),
        )
    };
    *claims.iter().min_by_key(order).unwrap_or(&claims[0])
}

fn blame<'a>(job: &'a Job, rank: Rank, entry: Entry<'a>, twins: &Twins) -> Finding<'a> {
    let last = job.entries(rank).next_back();
    // With no majority against it, an operation that is new to its own rank may be the mistake.
    if entry.group().members.len() == 2 && entry.is_collective() && twins.is_out_of_line(entry) {
        let evidence = format!(
            "Rank {rank} never issued {entry}, but that is not in rank {}'s routine either.",
            entry.rank()
        );
        let next = "Look at whether both ranks are meant to make that call.";
        return Finding::new(
            Kind::StuckRank,
            Blame::Candidates,
            vec![rank, entry.rank()],
            evidence,
            next,
        )
        .at(Some(entry), last);
    }
    let lack = match entry.is_collective() {
        true => format!("issued {entry}"),
        false => format!("answered rank {}'s {} in {}", entry.rank(), entry.call(), entry.group()),
    };
    let evidence = format!("Rank {rank} never {lack}, and is waiting in no operation of its own.");
    let next = "See what it does after its last call, with `py-spy dump`: often a data loader, a lock, slow storage, or an exception that was swallowed.";
    Finding::new(Kind::StuckRank, Blame::Culprits, vec![rank], evidence, next).at(Some(entry), last)
}

/// Most ranks are idle. They may all be stuck, or be done while a few made one call too many.
fn outnumbered<'a>(waits: &Waits<'a>, idle: Vec<Rank>, entry: Entry<'a>) -> Finding<'a> {
    let mut waiters: Vec<Rank> =
        waits.list.iter().flat_map(|wait| wait.waiters.iter().copied()).collect();
    waiters.sort_unstable();
    waiters.dedup();
    let evidence = format!(
        "Only {} issued {entry}. Most ranks did not, and are in no operation.",
        name_ranks(&waiters)
    );
    if waiters == [entry.rank()] && habit::is_new(entry) {
        let next =
            "Look for a collective that only some ranks reach, such as one under `if rank == 0`.";
        return Finding::new(
            Kind::OperationMismatch,
            Blame::Culprits,
            waiters,
            evidence + " The call is not in the culprit's own routine.",
            next,
        )
        .at(None, Some(entry));
    }
    let next = "Either the rest are stuck on something that they share, or they ran out of batches first. Their stacks or logs would decide.";
    Finding::new(Kind::StuckRank, Blame::Candidates, [idle, waiters].concat(), evidence, next)
        .at(Some(entry), None)
}
