//! Operations that finished on one side, and that the other side never issued.
//!
//! A root can leave a broadcast early, and a small send needs no receive. Nothing is pending then,
//! and yet the ranks do not agree.

use std::cmp::Ordering;

use crate::model::{Counterpart, Direction, Entry, GroupId, Job, Rank, Role, Site, State};

pub(crate) struct LooseEnd<'a> {
    pub(crate) entry: Entry<'a>,
    /// Sorted.
    pub(crate) absent: Vec<Rank>,
}

pub(super) fn of(job: &Job) -> Vec<LooseEnd<'_>> {
    let mut found = Vec::new();
    for group in job.comparable_groups() {
        let Some(furthest) = job.members(group).max_by_key(|dump| dump.issued(group)) else {
            continue;
        };
        let Some(&last) = furthest.collectives(group).last() else { continue };
        let entry = job.entry(furthest, last as usize);
        let number = entry.record().number;
        let behind = job
            .members(group)
            .filter(|dump| dump.issued(group).is_some_and(|issued| issued < number));
        let absent: Vec<Rank> = behind.map(|dump| dump.rank).collect();
        if !absent.is_empty() {
            found.push(LooseEnd { entry, absent });
        }
    }
    for dump in job.dumps.iter().filter(|dump| dump.sites.iter().any(|site| site.peer.is_some())) {
        for (&(_, peer, _), indexes) in &dump.messages().by_route {
            let entry = job.entry(dump, indexes[indexes.len() - 1]);
            let is_over = entry.state() != State::Captured && !entry.site().is_abandoned;
            if is_over && matches!(entry.counterpart(), Counterpart::NotIssued) {
                found.push(LooseEnd { entry, absent: vec![peer] });
            }
        }
    }
    found.extend(job.comparable_groups().filter_map(|group| unpaired_message(job, group)));
    found.sort_by_key(|end| (end.entry.rank(), end.entry.index));
    found
}

/// Where messages have no peers, a group's sends and receives must still be equally many.
fn unpaired_message(job: &Job, group: GroupId) -> Option<LooseEnd<'_>> {
    let lacks_peer =
        |site: &Site| site.group == group && site.call.direction.is_some() && site.peer.is_none();
    let members = &job.group(group).members;
    let are_all_whole =
        members.iter().all(|&rank| job.dump(rank).is_some_and(|dump| dump.is_whole));
    if !are_all_whole || !job.members(group).any(|dump| dump.sites.iter().any(lacks_peer)) {
        return None;
    }
    let entries = members.iter().flat_map(|&rank| job.entries(rank));
    let messages =
        entries.filter(|entry| entry.site().group == group && entry.record().role == Role::Message);
    let (sends, receives): (Vec<Entry>, Vec<Entry>) =
        messages.partition(|entry| entry.site().call.direction == Some(Direction::Send));
    let surplus = match sends.len().cmp(&receives.len()) {
        Ordering::Equal => return None,
        Ordering::Greater => sends,
        Ordering::Less => receives,
    };
    let entry = surplus.into_iter().max_by_key(|entry| entry.created())?;
    Some(LooseEnd {
        entry,
        absent: members.iter().copied().filter(|&rank| rank != entry.rank()).collect(),
    })
}
