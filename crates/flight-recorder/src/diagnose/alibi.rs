//! Whether a rank with no dump could be held up by another, somewhere that no dump shows.

use super::habit;
use super::twins::{Conduct, Twins};
use super::waits::{Wait, Waits};
use crate::{Entry, Group, Rank, State};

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
    let way = way_here(entry, missing);
    let is_on_the_way = |group: &Group, rank: Rank| {
        way.as_ref().is_none_or(|way| {
            let mut alike = way.iter().filter(|step| step.group().desc == group.desc);
            alike.any(|&step| twins.partner(step, missing).is_none_or(|partner| partner == rank))
        })
    };
    // What a waiter has finished in a group, the others there need not wait for.
    let is_clear = |group: &Group| {
        let others = group.members.iter().filter(|&&rank| rank != missing);
        is_member(group, entry.rank())
            || others.filter(|&&rank| is_on_the_way(group, rank)).all(is_past)
    };
    let is_expected = match twins.conduct_at(entry) {
        Conduct::Unknown => habit::is_routine(entry) && !habit::has_left_routine(entry),
        conduct => conduct == Conduct::Conforms,
    };
    wait.is_sure()
        && entry.is_collective()
        && entry.call().synchronises
        && wait.finished.is_empty()
        && !wait.waiters.iter().any(is_named)
        && twins.stage(entry.rank()) == twins.stage(missing)
        && is_expected
        && job.groups.iter().all(|group| group.members_are_known)
        // A group in which no member has a dump is not seen at all.
        && groups_of(missing).filter(|group| group.members.len() > 1).count()
            == groups_of(entry.rank()).filter(|group| group.members.len() > 1).count()
        && groups_of(missing).all(is_clear)
}

/// What a waiter has done since it last met the missing rank, if its dump shows that.
fn way_here(entry: Entry<'_>, missing: Rank) -> Option<Vec<Entry<'_>>> {
    let is_meeting = |earlier: &Entry| {
        earlier.is_collective()
            && earlier.call().synchronises
            && earlier.state() == State::Completed
            && earlier.group().members.binary_search(&missing).is_ok()
    };
    let earlier = (0..entry.index).map(|index| entry.job.entry(entry.dump, index));
    let met = earlier.clone().rfind(is_meeting).filter(|_| entry.dump.is_unbroken)?;
    // A host may yet wait for a message that it sent before the meeting.
    let lingers = |earlier: &Entry| earlier.call().is_on_host() && !earlier.is_collective();
    Some(earlier.filter(|earlier| earlier.index > met.index || lingers(earlier)).collect())
}
