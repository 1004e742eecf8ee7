//! A culprit may have gone wrong long before it shows, by leaving out a collective that its next
//! one happened to match.

use super::habit::{Departure, History, step_key};
use super::twins::{Conduct, Twins, with_id};
use super::{Blame, Finding, Kind};
use crate::{Entry, Job, Rank};

const NEXT_STEP: &str =
    "Look for a condition around the skipped call that depends on the rank or its data.";
/// How many ranks are looked into. When more are out of step, they run different programs.
const MOST_SUSPECTS: usize = 64;

/// In a job that is faulty anyway: ranks that left a collective out, which has not shown yet.
pub(super) fn find<'a>(job: &'a Job, twins: &Twins, earlier: &[Finding]) -> Vec<Finding<'a>> {
    let is_new = |&(rank, _): &(Rank, Rank)| {
        !earlier
            .iter()
            .any(|finding| finding.blame == Blame::Culprits && finding.ranks.contains(&rank))
    };
    let suspects = if earlier.is_empty() { Vec::new() } else { twins.out_of_step() };
    let skipped = suspects.into_iter().filter(is_new).take(MOST_SUSPECTS).filter_map(|(rank, twin)| {
        let dump = job.dump(rank)?;
        let history = History::of(job, dump);
        history.departures().into_iter().find_map(|departure @ Departure { index, usual }| {
            let own = job.entry(dump, index);
            let theirs = with_id(job, twin, own.record_id()).filter(|theirs| theirs.is_collective() && theirs.group().members.len() > 1)?;
            let is_skip = history.is_jump(departure)
                && step_key(theirs) == history.steps[usual]
                && twins.conduct(rank) == Conduct::Deviates;
            let evidence = format!("Rank {rank} went on to {own} where its own earlier steps, and its peers, have {}.", theirs.call());
            is_skip.then(|| Finding::new(Kind::SkippedCollective, Blame::Culprits, vec![rank], evidence, NEXT_STEP).at(None, Some(own)))
        })
    });
    skipped.collect()
}

/// Moves a finding back to the collective that its culprit skipped, if there is one.
pub(super) fn trace_back<'a>(job: &'a Job, finding: &mut Finding<'a>) {
    let ([rank], Blame::Culprits) = (&finding.ranks[..], finding.blame) else { return };
    let Some(dump) = job.dump(*rank).filter(|_| finding.kind != Kind::DeviceFault) else { return };
    let history = History::of(job, dump);
    let skipped = |departure @ Departure { index, usual }: Departure| -> Option<(Entry, Entry)> {
        let own = job.entry(dump, index);
        if !own.is_collective() || !history.is_jump(departure) {
            return None;
        }
        let peers = own.group().members.iter().filter(|peer| *peer != rank);
        let mut theirs = peers.filter_map(|&peer| {
            job.collective(peer, own.site().group, own.seq(), own.record().later_in_batch)
        });
        let peer = theirs.next()?;
        (step_key(peer) == history.steps[usual]).then_some((peer, own))
    };
    let Some((expected, found)) = history.departures().into_iter().find_map(skipped) else {
        return;
    };
    if matches!(finding.kind, Kind::SizeMismatch | Kind::DtypeMismatch) && found.stack().len() == 0
    {
        return;
    }
    finding.evidence = format!(
        "Rank {rank} left out {expected}, which it had made at this point of every earlier step. Its next call, {}, took that number. {}",
        found.call(),
        if finding.seq() == Some(found.seq()) && finding.is_mismatch() { "" } else { &finding.evidence },
    )
    .trim_end()
    .to_owned();
    finding.kind = Kind::SkippedCollective;
    finding.next_step = NEXT_STEP.to_owned();
    (finding.expected, finding.found) = (Some(expected), Some(found));
}
