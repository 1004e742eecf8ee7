//! Which send goes with which receive. Their numbers differ, so they pair in order for each peer.

use crate::model::Role;
use crate::{Entry, Job};

#[derive(Clone, Copy)]
pub(super) enum Counterpart<'a> {
    /// Both dumps go back to the start, so the pair is certain.
    Found(Entry<'a>),
    /// Likewise, the peer has certainly not got there.
    NotIssued,
    /// The peer's pending entry that is at the same place in its queue.
    Probably(Entry<'a>),
    /// The peer has either finished it or not issued it.
    Unknown,
}

pub(super) fn counterpart<'a>(job: &'a Job, entry: Entry<'a>) -> Counterpart<'a> {
    let (site, rank) = (entry.site(), entry.rank());
    let Some(peer) =
        site.peer.and_then(|peer| job.dump(peer)).filter(|_| site.call.direction.is_some())
    else {
        return Counterpart::Unknown;
    };
    let is_same_route = |other: &Entry| {
        let other = other.site();
        other.group == site.group
            && other.peer == site.peer
            && other.call.direction == site.call.direction
    };
    let is_opposite = |other: &Entry| {
        let other = other.site();
        other.group == site.group
            && other.peer == Some(rank)
            && other.call.direction.is_some()
            && other.call.direction != site.call.direction
    };
    // A receive from any source may have taken any send.
    let is_countable = |dump: &crate::Dump| {
        dump.is_whole
            && !dump.sites.iter().any(|site| site.role == Role::PointToPoint && site.peer.is_none())
    };
    if is_countable(entry.dump) && is_countable(peer) {
        let place = job.entries(rank).take(entry.index).filter(is_same_route).count();
        return job
            .entries(peer.rank)
            .filter(is_opposite)
            .nth(place)
            .map_or(Counterpart::NotIssued, Counterpart::Found);
    }
    let pending =
        |dump: &'a crate::Dump| dump.pending.iter().map(move |&index| job.entry(dump, index));
    let place = pending(entry.dump)
        .take_while(|other| other.index < entry.index)
        .filter(is_same_route)
        .count();
    let mut opposite = pending(peer).filter(is_opposite);
    // Gloo's delivered sends linger, so there the queues do not line up.
    let found = if site.call.is_on_host() { opposite.next_back() } else { opposite.nth(place) };
    found.map_or(Counterpart::Unknown, Counterpart::Probably)
}
