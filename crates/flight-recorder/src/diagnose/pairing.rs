//! Which send goes with which receive. Their numbers differ, so they pair in order for each peer.

use crate::model::Direction;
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
    let site = entry.site();
    let Some((peer, direction)) =
        site.peer.and_then(|peer| job.dump(peer)).zip(site.call.direction)
    else {
        return Counterpart::Unknown;
    };
    let opposite = if direction == Direction::Send { Direction::Receive } else { Direction::Send };
    let (ours, theirs) = (entry.dump.messages(), peer.messages());
    let only_pending = !(ours.are_countable && theirs.are_countable);
    let queue = ours.on((site.group, peer.rank, direction), only_pending);
    let answers = theirs.on((site.group, entry.rank(), opposite), only_pending);
    let in_turn = answers.get(queue.partition_point(|&index| index < entry.index));
    let of_peer = |&index: &usize| job.entry(peer, index);
    if !only_pending {
        return in_turn.map(of_peer).map_or(Counterpart::NotIssued, Counterpart::Found);
    }
    // Gloo's delivered sends linger, so there the queues do not line up.
    let found = if site.call.is_on_host() { answers.last() } else { in_turn };
    found.map(of_peer).map_or(Counterpart::Unknown, Counterpart::Probably)
}
