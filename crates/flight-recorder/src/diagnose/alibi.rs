//! Whether a rank with no dump could be held up by another, somewhere that no dump shows.

use super::twins::{Conduct, Twins};
use super::waits::{Wait, Waits};
use crate::{Group, Rank};

/// Whether the one rank that a collective lacks has nobody to wait for on its way there.
/// `is_named` tells the ranks that other findings suspect.
pub(super) fn is_lacking(
    waits: &Waits,
    twins: &Twins,
    wait: &Wait,
    is_named: &dyn Fn(&Rank) -> bool,
) -> bool {
    let (entry, job, missing) = (wait.entry, wait.entry.job, wait.undumped[0]);
    let is_member = |group: &Group, rank: Rank| group.members.binary_search(&rank).is_ok();
    let groups_of = |rank| job.groups.iter().filter(move |group| is_member(group, rank));
    let is_past = |&rank: &Rank| {
        let Some(position) = job.position(rank).filter(|_| !is_named(&rank)) else { return false };
        let blockers = &waits.blockers[position];
        let is_twin = twins.stage(rank) == twins.stage(missing);
        !blockers.is_empty()
            && blockers.iter().map(|blocker| blocker.entry).all(|own| match is_twin {
                true => {
                    own.record_id() >= entry.record_id()
                        && twins.conduct_at(own) == Conduct::Conforms
                }
                false => own.peer() == Some(missing),
            })
    };
    // What a waiter has finished in a group, the others there need not wait for.
    let is_clear = |group: &Group| {
        is_member(group, entry.rank())
            || group.members.iter().filter(|&&rank| rank != missing).all(is_past)
    };
    wait.is_sure()
        && entry.is_collective()
        && entry.call().synchronises
        && wait.finished.is_empty()
        && !wait.waiters.iter().any(is_named)
        && twins.stage(entry.rank()) == twins.stage(missing)
        && twins.conduct_at(entry) == Conduct::Conforms
        && job.groups.iter().all(|group| group.members_are_known)
        // A group in which no member has a dump is not seen at all.
        && groups_of(missing).filter(|group| group.members.len() > 1).count()
            == groups_of(entry.rank()).filter(|group| group.members.len() > 1).count()
        && groups_of(missing).all(is_clear)
}
