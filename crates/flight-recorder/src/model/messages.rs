//! An index of one dump's sends and receives.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Direction, Dump, Entry, GroupId, Rank, Role};

/// A group, the peer, and which way a message goes.
pub(crate) type Route = (GroupId, Rank, Direction);

#[derive(Debug, Default)]
pub(crate) struct Messages {
    /// For each route, the indexes of its entries.
    pub(crate) by_route: FxHashMap<Route, Vec<usize>>,
    /// The groups with a message whose peer is unknown. A receive from any source may have taken any send.
    without_peers: FxHashSet<GroupId>,
}

/// The other end of a send or a receive.
#[derive(Clone, Copy)]
pub(crate) enum Counterpart<'a> {
    /// Found by counting both ends' messages.
    Counted(Entry<'a>),
    /// The peer's oldest unfinished message on the route, where the dumps do not allow counting.
    Likely(Entry<'a>),
    /// By the count, the peer has not issued it.
    NotIssued,
    /// The peer has nothing unfinished on the route. It has not issued it, or has finished it.
    NotPending,
    /// The peer is not recorded, or has no dump.
    Unknown,
}

impl Messages {
    pub(super) fn of(dump: &Dump) -> Self {
        let mut messages = Self::default();
        for (index, record) in dump.records.iter().enumerate() {
            if record.role != Role::Message {
                continue;
            }
            let site = dump.site(record);
            if let (Some(peer), Some(direction)) = (site.peer, site.call.direction) {
                messages.by_route.entry((site.group, peer, direction)).or_default().push(index);
            } else {
                messages.without_peers.insert(site.group);
            }
        }
        messages
    }

    pub(crate) fn on(&self, route: Route) -> &[usize] {
        self.by_route.get(&route).map_or(&[], Vec::as_slice)
    }
}

impl<'a> Entry<'a> {
    pub(crate) fn route(self) -> Option<Route> {
        Some((self.site().group, self.peer()?, self.site().call.direction?))
    }

    /// The entries of this operation on the ranks that have one.
    pub(crate) fn same_operation(self) -> Vec<Self> {
        let (job, group) = (self.job, self.site().group);
        if let Counterpart::Counted(peer) | Counterpart::Likely(peer) = self.counterpart() {
            vec![self, peer]
        } else if self.is_collective() && self.group().is_comparable {
            let number = self.record().number;
            job.members(group).filter_map(|dump| job.collective(dump, group, number)).collect()
        } else {
            vec![self]
        }
    }

    /// Messages between two ranks pair in the order that they were issued.
    pub(crate) fn counterpart(self) -> Counterpart<'a> {
        let Some(route @ (group, peer, direction)) = self.route() else {
            return Counterpart::Unknown;
        };
        let Some(other) = self.job.dump(peer) else { return Counterpart::Unknown };
        let opposite = match direction {
            Direction::Send => Direction::Receive,
            Direction::Receive => Direction::Send,
        };
        let theirs = other.messages().on((group, self.rank(), opposite));
        let is_countable =
            |dump: &Dump| dump.is_whole && !dump.messages().without_peers.contains(&group);
        if is_countable(self.dump) && is_countable(other) {
            let turn = self.dump.messages().on(route).partition_point(|&index| index < self.index);
            return match theirs.get(turn) {
                Some(&index) => Counterpart::Counted(self.job.entry(other, index)),
                None => Counterpart::NotIssued,
            };
        }
        let unfinished =
            theirs.iter().rev().take_while(|&&index| other.records[index].state.is_unfinished());
        match unfinished.last() {
            Some(&index) => Counterpart::Likely(self.job.entry(other, index)),
            None => Counterpart::NotPending,
        }
    }
}
