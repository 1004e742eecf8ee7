//! Operations that finished on one side, and that the other side never issued.
//!
//! A root can leave a broadcast early, and a small send needs no receive. Nothing is pending then,
//! and yet the ranks do not agree.

use crate::model::{Counterpart, Entry, Job, Rank, State};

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
    found.sort_by_key(|end| (end.entry.rank(), end.entry.index));
    found
}
