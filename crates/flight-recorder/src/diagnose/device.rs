//! A rank still waits in an operation that its peers have finished, or started without it.

use std::collections::BTreeSet;

use super::blockers::{batch_end, is_overtaken};
use super::pairing::{Counterpart, counterpart};
use super::twins::{Conduct, Twins};
use super::waits::{Wait, Waits};
use super::{Blame, Finding, Kind};
use crate::{Entry, Rank, State, name_ranks};

pub(super) fn find<'a>(waits: &Waits<'a>, twins: &Twins) -> Vec<Finding<'a>> {
    // A batch has one state, so any member that is held up keeps the rest pending.
    let batch = |entry: &Entry| Some((entry.rank(), batch_end(*entry)?));
    let unfinished = waits.list.iter().filter(|wait| wait.finished.is_empty());
    let held: BTreeSet<_> = unfinished.flat_map(|wait| &wait.entries).filter_map(batch).collect();
    let judge = |wait: &Wait<'a>| match wait.absent[..] {
        _ if batch(&wait.entry).is_some_and(|batch| held.contains(&batch)) => None,
        [] => never_started(wait).or_else(|| left_behind(wait)),
        _ => behind_its_twins(wait, twins),
    };
    let mut findings: Vec<Finding> =
        waits.list.iter().filter(|wait| !wait.is_explained).filter_map(judge).collect();
    // A faulty rank may show in several operations. The oldest says the most.
    findings.sort_by_key(|finding| {
        (finding.blame, finding.ranks.len(), finding.found.map(|entry| entry.index))
    });
    let mut named = BTreeSet::new();
    findings.retain(|finding| finding.ranks.iter().filter(|&&rank| named.insert(rank)).count() > 0);
    findings
}

fn left_behind<'a>(wait: &Wait<'a>) -> Option<Finding<'a>> {
    let entry = wait.entry;
    let job = entry.job;
    let witness = *wait.finished.first()?;
    let theirs = job
        .collective(witness, entry.site().group, entry.seq(), 0)
        .filter(|_| entry.is_collective());
    // Those who finished must show that all had joined: not a failure, and not a root that left early.
    let is_proof =
        entry.call().synchronises && theirs.is_none_or(|theirs| theirs.state() == State::Completed);
    let has_moved_on =
        |entry: &Entry| is_overtaken(*entry) && job.pending(entry.dump).all(is_overtaken);
    let may_lack_one = !wait.undumped.is_empty() && !is_proof;
    if (may_lack_one && (wait.finished.len() == 1 || entry.call().is_on_host()))
        || entry.state() == State::Retired
        || wait.entries.iter().all(has_moved_on)
    {
        return None;
    }
    // In a ring or a tree, one bad member can hold back those after it.
    // And a root may finish alone, while the network holds up a rank that has started.
    let has_not_started = entry.state() == State::Scheduled
        && theirs.is_some_and(|theirs| !theirs.record().started.is_nan());
    let is_alone = wait.waiters.len() == 1
        && (wait.finished.len() > 1 || !entry.is_collective() || has_not_started);
    let is_clear =
        (is_alone && !may_lack_one) || (is_proof && wait.waiters.len() <= wait.finished.len());
    let evidence = format!(
        "{entry} is still pending on {}, though {} finished it.",
        name_ranks(&wait.waiters),
        name_ranks(&wait.finished)
    );
    // On the host, the rank may merely have been dumped a moment before it finished.
    let is_clear = is_clear && !entry.call().is_on_host();
    Some(fault(is_clear, wait.waiters.clone(), evidence).at(theirs, Some(entry)))
}

/// A message whose peer's dump no longer shows its half. But a twin has finished the same message,
/// with a peer that is no further on than ours, so ours has finished it too.
fn behind_its_twins<'a>(wait: &Wait<'a>, twins: &Twins) -> Option<Finding<'a>> {
    let (entry, job) = (wait.entry, wait.entry.job);
    let is_open = |_: &Rank| {
        !entry.call().is_on_host()
            && !is_overtaken(entry)
            && matches!(counterpart(job, entry), Counterpart::Unknown)
    };
    let (rank, peer) = (entry.rank(), entry.peer().filter(is_open)?);
    let head = |rank| job.pending(job.dump(rank)?).next();
    let peers_head = head(peer)?;
    let witness = twins.beyond(entry).into_iter().find(|&twin| {
        let partner = twins.partner(entry, twin);
        // Numbers compare only between ranks that are in step.
        let is_in_step = |entry: &Entry| twins.conduct(entry.rank()) == Conduct::Conforms;
        let is_no_further = |theirs: &Entry| theirs.record_id() <= peers_head.record_id();
        let heads = [
            partner.and_then(head).filter(is_no_further),
            head(twin),
            Some(entry),
            Some(peers_head),
        ];
        heads.iter().all(|head| head.as_ref().is_some_and(is_in_step))
    })?;
    let evidence = format!(
        "{entry} is still pending on rank {rank}. Rank {witness} has finished the same message, and its peer is no further on than rank {peer}."
    );
    Some(fault(true, vec![rank], evidence).at(None, Some(entry)))
}

/// Whether nothing else is ahead of an entry on its device.
pub(super) fn is_next_in_line(entry: &Entry) -> bool {
    entry.dump.pending.first() == Some(&entry.index) && !entry.call().is_on_host()
}

fn never_started<'a>(wait: &Wait<'a>) -> Option<Finding<'a>> {
    let (late, started): (Vec<Entry>, Vec<Entry>) =
        wait.entries.iter().partition(|entry| entry.state() == State::Scheduled);

    if late.is_empty() || started.is_empty() || !late.iter().all(is_next_in_line) {
        return None;
    }
    let ranks = |entries: &[Entry]| entries.iter().map(|entry| entry.rank()).collect::<Vec<_>>();
    let evidence = format!(
        "{} has started on {}. On {} it was issued, but the device never got to it.",
        wait.entry,
        name_ranks(&ranks(&started)),
        name_ranks(&ranks(&late))
    );
    Some(
        fault(late.len() <= started.len(), ranks(&late), evidence)
            .at(Some(started[0]), Some(late[0])),
    )
}

fn fault<'a>(is_clear: bool, ranks: Vec<Rank>, evidence: String) -> Finding<'a> {
    let (blame, next) = match is_clear {
        true => (
            Blame::Culprits,
            "Check that device and its links: Xid and ECC errors in dmesg, and any kernel that never ends.",
        ),
        false => (
            Blame::Candidates,
            "One of these may be holding up the rest. Xid, ECC or link errors on their hosts would say which.",
        ),
    };
    Finding::new(Kind::DeviceFault, blame, ranks, evidence, next)
}
