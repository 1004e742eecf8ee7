//! A rank still waits in an operation that its peers have finished, or started without it.

use std::collections::BTreeSet;

use super::blockers::is_overtaken;
use super::waits::{Wait, Waits};
use super::{Blame, Finding, Kind};
use crate::{Entry, Rank, State, name_ranks};

pub(super) fn find<'a>(waits: &Waits<'a>) -> Vec<Finding<'a>> {
    let open = waits.list.iter().filter(|wait| !wait.is_explained && wait.absent.is_empty());
    let mut findings: Vec<Finding> =
        open.filter_map(|wait| left_behind(wait).or_else(|| never_started(wait))).collect();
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
    let has_moved_on = |entry: &Entry| {
        is_overtaken(*entry)
            && entry.dump.pending.iter().all(|&index| is_overtaken(job.entry(entry.dump, index)))
    };
    if (!wait.undumped.is_empty() && !is_proof)
        || entry.state() == State::Retired
        || wait.entries.iter().all(has_moved_on)
    {
        return None;
    }
    // In a ring or a tree, one bad member can hold back those after it.
    let is_clear =
        wait.waiters.len() == 1 || (is_proof && wait.waiters.len() <= wait.finished.len());
    let evidence = format!(
        "{entry} is still pending on {}, though {} finished it.",
        name_ranks(&wait.waiters),
        name_ranks(&wait.finished)
    );
    Some(fault(is_clear, wait.waiters.clone(), evidence).at(theirs, Some(entry)))
}

fn never_started<'a>(wait: &Wait<'a>) -> Option<Finding<'a>> {
    let (late, started): (Vec<Entry>, Vec<Entry>) =
        wait.entries.iter().partition(|entry| entry.state() == State::Scheduled);
    let is_next_in_line = |entry: &Entry| {
        entry.dump.pending.first() == Some(&entry.index) && !entry.call().is_on_host()
    };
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
