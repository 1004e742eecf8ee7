//! An index of one dump's sends and receives. A host may have queued thousands, and each is asked about.

use rustc_hash::FxHashMap;

use super::{Direction, Dump, GroupId, Rank, Role};

/// A group, the peer, and which way a message goes.
pub(crate) type Route = (GroupId, Rank, Direction);

#[derive(Debug, Default)]
pub(crate) struct Messages {
    /// For each route, the indexes of all its entries, and of the pending ones.
    by_route: FxHashMap<Route, [Vec<usize>; 2]>,
    /// The index after each run of messages in one group.
    run_ends: Vec<usize>,
    /// Whether it has every message, each with its peer. A receive from any source may have taken any send.
    pub(crate) are_countable: bool,
}

impl Messages {
    pub(super) fn of(dump: &Dump) -> Self {
        let lacks_a_peer =
            dump.sites.iter().any(|site| site.role == Role::PointToPoint && site.peer.is_none());
        let mut messages =
            Self { are_countable: dump.is_whole && !lacks_a_peer, ..Self::default() };
        for (index, record) in dump.records.iter().enumerate() {
            let site = dump.site(record);
            if let Some((peer, direction)) = site.peer.zip(site.call.direction) {
                let [all, pending] =
                    messages.by_route.entry((site.group, peer, direction)).or_default();
                all.push(index);
                pending.extend(record.state.is_pending().then_some(index));
            }
            let next = dump.records.get(index + 1).map(|next| dump.site(next));
            let goes_on =
                next.is_some_and(|next| (next.group, next.role) == (site.group, site.role));
            messages
                .run_ends
                .extend((site.role == Role::PointToPoint && !goes_on).then_some(index + 1));
        }
        messages
    }

    pub(crate) fn on(&self, route: Route, only_pending: bool) -> &[usize] {
        self.by_route.get(&route).map_or(&[], |lists| &lists[usize::from(only_pending)])
    }

    /// `index` is a message's.
    pub(crate) fn end_of_run(&self, index: usize) -> usize {
        self.run_ends[self.run_ends.partition_point(|&end| end <= index)]
    }
}
