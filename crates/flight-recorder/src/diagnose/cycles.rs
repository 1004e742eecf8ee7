//! Sets of ranks that wait only for each other: a deadlock, or one operation that all have joined.

use rustc_hash::FxHashSet;

use super::blockers::Certainty;
use super::knots::knots;
use super::pairing::{Counterpart, counterpart};
use super::twins::{Conduct, Twins};
use super::waits::{Wait, Waits};
use super::{Blame, Finding, Kind, habit};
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
    let mut findings: Vec<Finding> = closed
        .filter_map(|knot| explain(job, waits, twins, &knot.positions, &knot.waits))
        .collect();

    // A cycle that also waits for something else is a second fault, if each of its waits is proven.
    named.extend(findings.iter().flat_map(|finding| &finding.ranks));
    let has_cause = !named.is_empty();
    let open = knots(job, waits, &named, is_proven).into_iter();
    let open = open.filter_map(|knot| explain(job, waits, twins, &knot.positions, &knot.waits));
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
    positions: &[usize],
    inner: &[&Wait<'a>],
) -> Option<Finding<'a>> {
    let ranks: Vec<Rank> = positions.iter().map(|&position| job.dumps[position].rank).collect();
    inner.iter().find(|wait| wait.is_sure())?;
    if inner.iter().all(|wait| wait.absent.is_empty()) {
        return Some(all_joined(inner[0], ranks));
    }
    let wait_for =
        |rank: &Rank| inner.iter().find(|wait| wait.absent.contains(rank)).map(|wait| wait.entry);
    let place_of = |rank: &Rank| {
        inner.iter().flat_map(|wait| &wait.entries).find(|entry| entry.rank() == *rank).copied()
    };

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
            wait_for(first),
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
    let by_majority = || Some((minority(inner)?, "Most of the same ranks chose the other order."));
    let by_twins = || {
        let odd: Vec<Rank> = ranks
            .iter()
            .copied()
            .filter(|&rank| twins.conduct(rank) == Conduct::Deviates)
            .collect();
        // Two twins are outvoted by their own past, if both left a routine that this rank kept.
        let is_vouched_for = |&rank: &Rank| {
            let others = twins.ranks_like(rank).filter(|&twin| twin != rank);
            let others: Vec<Option<Entry>> = others.take(3).map(|twin| place_of(&twin)).collect();
            others.len() == 2
                && others.into_iter().all(|own| own.is_some_and(habit::has_left_routine))
                && place_of(&rank).is_some_and(habit::is_routine)
        };
        (odd.len() == 1 && !is_vouched_for(&odd[0])).then_some((
            odd,
            "The culprit alone departs from the other ranks that run the same program.",
        ))
    };
    let by_routine = || {
        let newest = |&position: &usize| {
            waits.blockers[position]
                .iter()
                .map(|blocker| blocker.entry)
                .max_by_key(|entry| entry.index)
        };
        let odd = habit::deviants(job, &Vec::from_iter(positions.iter().filter_map(newest)), twins);
        // Ranks that go on to something new together may be following the program.
        let is_known = |rank: &Rank| {
            place_of(rank).is_some_and(|own| {
                let is_alike = |entry: Entry| {
                    entry.site().group == own.site().group
                        && entry.call().operation() == own.call().operation()
                };
                job.entries(*rank).take(own.index).any(is_alike)
            })
        };
        let is_few =
            odd.len() == 1 || (odd.len() == 2 && ranks.len() >= 4 && odd.iter().all(is_known));
        let is_cleared = |&rank: &Rank| {
            job.entries(rank)
                .next_back()
                .is_some_and(|last| twins.conduct_at(last) == Conduct::Conforms)
        };
        // In a first step, loops pass for routines. Then what the rank is wanted in is new too.
        let is_missed = |rank: &Rank| wait_for(rank).is_some_and(habit::is_routine);
        (is_few && !odd.iter().any(is_cleared) && odd.iter().all(is_missed))
            .then_some((odd, "The culprit left the order that it kept in earlier steps."))
    };
    let by_example = || {
        let odd = against_the_rest(job, inner)?;
        Some((
            vec![odd],
            "The other ranks made the same two calls, in the order that the culprit did not keep.",
        ))
    };
    let by_count = || {
        let odd = came_early(inner, twins)?;
        Some((
            vec![odd],
            "The culprit got there in fewer calls than the other ranks that run the same program.",
        ))
    };
    let ruling =
        by_majority().or_else(by_twins).or_else(by_routine).or_else(by_example).or_else(by_count);
    let (blame, (blamed, reason)) = match ruling {
        Some(ruling) => (Blame::Culprits, ruling),
        None => (
            Blame::Candidates,
            (ranks, "Neither a majority nor an earlier step says which order is right."),
        ),
    };
    let next = "Compare the order in which these ranks issue the operations, and look for one that a rank left out.";
    let (expected, found) = (wait_for(&blamed[0]), place_of(&blamed[0]));
    Some(
        Finding::new(Kind::Deadlock, blame, blamed, format!("{cycle} {reason}"), next)
            .at(expected, found),
    )
}

/// If all the collectives are among the same ranks: those outside the one that most of them are in.
fn minority(inner: &[&Wait]) -> Option<Vec<Rank>> {
    let members = &inner[0].entry.group().members;
    let largest = inner.iter().max_by_key(|wait| wait.waiters.len())?;
    let is_like_for_like = inner
        .iter()
        .all(|wait| wait.entry.is_collective() && wait.entry.group().members == *members);
    (is_like_for_like && largest.waiters.len() * 2 > members.len() && !largest.absent.is_empty())
        .then(|| largest.absent.clone())
}

/// Two collectives that each lack one rank. If the members of the larger have all made the smaller
/// one's call before it, in their own groups, then the rank that did not is at fault.
fn against_the_rest(job: &Job, inner: &[&Wait]) -> Option<Rank> {
    let [a, b] = inner else { return None };
    let (small, large) = if a.waiters.len() < b.waiters.len() { (a, b) } else { (b, a) };
    let ([odd], true) =
        (&small.absent[..], small.entry.is_collective() && large.entry.is_collective())
    else {
        return None;
    };
    let key = |entry: Entry| habit::step_keys(job, entry.dump)[entry.record().site as usize];
    let wanted = key(small.entry);
    let has_made_it = |later: &Entry| {
        let keys = habit::step_keys(job, later.dump);
        job.entries(later.rank()).take(later.index).any(|entry| {
            keys[entry.record().site as usize] == wanted && entry.seq() == small.entry.seq()
        })
    };
    let mut others = large.entries.iter().filter(|entry| entry.rank() != *odd);
    (large.waiters.len() > 2 && large.waiters.contains(odd) && others.all(has_made_it))
        .then_some(*odd)
}

/// The one rank that reached a collective a call sooner than its twins, and is waited for in that call.
fn came_early(inner: &[&Wait], twins: &Twins) -> Option<Rank> {
    let is_early = |wait: &Wait, own: &Entry| {
        let is_twin = |entry: &&Entry| twins.stage(entry.rank()) == twins.stage(own.rank());
        let skipped = inner.iter().find(|other| {
            other.absent == [own.rank()]
                && is_twin(&&other.entry)
                && other.entry.record_id() == own.record_id()
        });
        let Some(skipped) = skipped else { return false };
        let others = wait.entries.iter().filter(is_twin).filter(|entry| entry.rank() != own.rank());
        let leads: Vec<u32> =
            others.map(|entry| entry.record_id().wrapping_sub(own.record_id())).collect();
        let later = leads.iter().filter(|&&lead| lead == 1).count();
        // Stages may pass for twins. Then the call's number must show that it comes in every step.
        let is_routine = own.seq() > 1
            && skipped.entry.is_collective()
            && skipped.entry.seq().is_multiple_of(own.seq());
        later >= 2 && (later == leads.len() || (is_routine && !leads.contains(&0)))
    };
    let mut early =
        inner.iter().flat_map(|wait| wait.entries.iter().filter(|own| is_early(wait, own)));
    early.next().filter(|_| early.next().is_none()).map(|entry| entry.rank())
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
