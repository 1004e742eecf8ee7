//! Sets of ranks that wait only for each other: a deadlock, or one operation that all have joined.

use rustc_hash::FxHashSet;

use super::blockers::Certainty;
use super::knots::{Knot, knots};
use super::pairing::{Counterpart, counterpart};
use super::twins::Twins;
use super::waits::{Wait, Waits};
use super::{Blame, Finding, Kind, order};
use crate::{Entry, Job, Rank, name_ranks};

/// `earlier` findings account for their ranks, whose own waits then lead nowhere.
pub(super) fn find<'a>(
    job: &'a Job,
    waits: &Waits<'a>,
    twins: &Twins,
    earlier: &[Finding],
) -> Vec<Finding<'a>> {
    let mut named: FxHashSet<Rank> =
        earlier.iter().flat_map(|finding| finding.ranks.iter().copied()).collect();
    let closed = knots(job, waits, &named, |_| true).into_iter().filter(|knot| knot.is_closed);
    let mut findings: Vec<Finding> =
        closed.filter_map(|knot| explain(job, waits, twins, &knot)).collect();

    // A cycle that also waits for something else is a second fault, if each of its waits is proven.
    named.extend(findings.iter().flat_map(|finding| &finding.ranks));
    let has_cause = !named.is_empty();
    let open = knots(job, waits, &named, is_proven).into_iter();
    let open = open.filter_map(|knot| explain(job, waits, twins, &knot));
    findings.extend(open.filter(|finding| finding.blame == Blame::Culprits || !has_cause));
    findings
}

/// Whether the absent ranks surely hold it up. A message's peer may have finished its half unseen.
fn is_proven(wait: &Wait) -> bool {
    let is_paired = || {
        matches!(
            counterpart(wait.entry.job, wait.entry),
            Counterpart::Found(_) | Counterpart::NotIssued
        )
    };
    wait.certainty == Certainty::Certain
        && !wait.is_explained
        && !wait.absent.is_empty()
        && (wait.entry.is_collective() || is_paired())
}

fn explain<'a>(
    job: &'a Job,
    waits: &Waits<'a>,
    twins: &Twins,
    knot: &Knot<'_, 'a>,
) -> Option<Finding<'a>> {
    let Knot { positions, waits: inner, .. } = knot;
    let ranks: Vec<Rank> = positions.iter().map(|&position| job.dumps[position].rank).collect();
    inner.iter().find(|wait| wait.is_sure())?;
    if inner.iter().all(|wait| wait.absent.is_empty()) {
        return Some(all_joined(inner[0], ranks));
    }

    // A rank that only may be waiting, in a cycle, is not waiting.
    let is_loose = |&&position: &&usize| {
        waits.blockers[position].iter().all(|blocker| blocker.certainty < Certainty::Certain)
    };
    let loose: Vec<Rank> =
        positions.iter().filter(is_loose).map(|&position| job.dumps[position].rank).collect();
    if let Some(first) = loose.first() {
        let evidence = format!(
            "The others wait for {}, with only messages pending that may have been delivered.",
            name_ranks(&loose)
        );
        let (blame, expected, found) = (
            if loose.len() == 1 { Blame::Culprits } else { Blame::Candidates },
            knot.wait_for(*first),
            job.entries(*first).next_back(),
        );
        let next = "Their stacks, from `py-spy dump`, show whether they are in their own code.";
        return Some(
            Finding::new(Kind::StuckRank, blame, loose, evidence, next).at(expected, found),
        );
    }

    let steps = inner.iter().filter(|wait| !wait.absent.is_empty()).take(4).map(|wait| {
        format!("{} in {}, for {}", name_ranks(&wait.waiters), wait.entry, name_ranks(&wait.absent))
    });
    let cycle = format!("The waits form a cycle: {}.", steps.collect::<Vec<_>>().join("; "));
    let ruling = order::wrong_ranks(job, waits, twins, knot, &ranks);
    let (blame, (blamed, reason)) = match ruling {
        Some(ruling) => (Blame::Culprits, ruling),
        None => (
            Blame::Candidates,
            (ranks, "Neither a majority nor an earlier step says which order is right."),
        ),
    };
    let next = "Compare the order in which these ranks issue the operations, and look for one that a rank left out.";
    let (expected, found) = (knot.wait_for(blamed[0]), knot.place_of(blamed[0]));
    Some(
        Finding::new(Kind::Deadlock, blame, blamed, format!("{cycle} {reason}"), next)
            .at(expected, found),
    )
}

fn all_joined<'a>(wait: &Wait<'a>, ranks: Vec<Rank>) -> Finding<'a> {
    let size = |entry: &Entry| entry.call().message_size();
    if let [a, b] = wait.entries[..]
        && !a.is_collective()
        && size(&a).zip(size(&b)).is_some_and(|(a, b)| a != b)
    {
        let evidence = format!(
            "Rank {} is in {a}, and rank {} answers it with {}.",
            a.rank(),
            b.rank(),
            b.call()
        );
        let next = "Compare how the two ends work out that shape.";
        return Finding::new(
            Kind::SizeMismatch,
            Blame::Candidates,
            wait.waiters.clone(),
            evidence,
            next,
        )
        .at(Some(a), Some(b));
    }
    let seen = if wait.entry.group().members_are_known {
        "Every member"
    } else {
        "Every rank known to be a member"
    };
    let evidence = format!(
        "{seen} has issued {}, no two differ in the count or type of its elements, and none has finished. That points to the network or the library.",
        wait.entry
    );
    let next = "Check the fabric and the library's log (NCCL_DEBUG=INFO). With TORCH_NCCL_ENABLE_TIMING=1, a dump also shows a device that never started it.";
    Finding::new(Kind::NetworkHang, Blame::Candidates, ranks, evidence, next)
        .at(Some(wait.entry), None)
}
