//! The strongly connected parts of the graph of waits.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashSet;

use super::waits::{Wait, Waits};
use crate::{Entry, Job, Rank};

/// Ranks that each wait, through the others, for themselves.
pub(super) struct Knot<'w, 'a> {
    /// Of their dumps in the job.
    pub(super) positions: Vec<usize>,
    pub(super) waits: Vec<&'w Wait<'a>>,
    /// Whether they wait for nobody else that has a dump.
    pub(super) is_closed: bool,
}

impl<'a> Knot<'_, 'a> {
    /// An operation in which the rank is waited for.
    pub(super) fn wait_for(&self, rank: Rank) -> Option<Entry<'a>> {
        self.waits.iter().find(|wait| wait.absent.contains(&rank)).map(|wait| wait.entry)
    }

    /// The operation in which it waits.
    pub(super) fn place_of(&self, rank: Rank) -> Option<Entry<'a>> {
        self.waits.iter().flat_map(|wait| &wait.entries).find(|entry| entry.rank() == rank).copied()
    }
}

/// Goes by the waits that `counts`, less those of the `named` ranks.
pub(super) fn knots<'w, 'a>(
    job: &Job,
    waits: &'w Waits<'a>,
    named: &FxHashSet<Rank>,
    counts: impl Fn(&Wait) -> bool,
) -> Vec<Knot<'w, 'a>> {
    // The nodes are the dumps, and then the waits.
    let count = job.dumps.len();
    let mut graph = DiGraph::<(), ()>::new();
    (0..count + waits.list.len()).for_each(|_| _ = graph.add_node(()));
    let node = |rank: &Rank| job.position(*rank).map(NodeIndex::new);
    let numbered = waits.list.iter().zip((count..).map(NodeIndex::new));
    for (wait, own) in numbered.filter(|(wait, _)| counts(wait)) {
        let is_stale =
            wait.absent.is_empty() && wait.undumped.is_empty() && !wait.finished.is_empty();
        let waiters = wait.waiters.iter().filter(|rank| !named.contains(rank) && !is_stale);
        waiters.filter_map(node).for_each(|waiter| _ = graph.add_edge(waiter, own, ()));
        let is_full = wait.absent.is_empty() && wait.undumped.is_empty() && !wait.is_explained;
        let awaited = if is_full { &wait.waiters } else { &wait.absent };
        awaited.iter().filter_map(node).for_each(|rank| _ = graph.add_edge(own, rank, ()));
    }

    let knots = kosaraju_scc(&graph).into_iter().filter(|nodes| nodes.len() > 1);
    let knots = knots.map(|mut nodes| {
        nodes.sort_unstable();
        let mut onward = nodes.iter().flat_map(|&node| graph.neighbors(node));
        let is_closed = onward.all(|next| nodes.binary_search(&next).is_ok());
        let (ranks, inner) = nodes.split_at(nodes.partition_point(|node| node.index() < count));
        Knot {
            positions: ranks.iter().map(|node| node.index()).collect(),
            waits: inner.iter().map(|node| &waits.list[node.index() - count]).collect(),
            is_closed,
        }
    });
    knots.collect()
}
