//! Where waits end: the strongly connected components of the graph that nothing leads out of.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use super::Wait;
use crate::model::{Job, Rank};

/// Waits are given by their places in the graph's list.
#[derive(Debug)]
pub(crate) enum Root {
    /// A rank that is waited for, and is in no recorded operation.
    Idle(Rank),
    /// Operations that every dumped member has reached, and that do not finish.
    Stalled(Vec<usize>),
    /// Ranks that wait for each other, sorted.
    Cycle { ranks: Vec<Rank>, waits: Vec<usize> },
}

/// The graph has a node for each dump, then one for each wait, and then one for each list of
/// ranks that may be needed, which many waits can share.
pub(super) fn of(job: &Job, waits: &[Wait]) -> Vec<Root> {
    let ranks = job.dumps.len();
    let rank_node = |rank: Rank| NodeIndex::new(job.position(rank).unwrap_or_default());
    let mut graph: DiGraph<(), ()> = DiGraph::new();
    for _ in 0..ranks + waits.len() {
        graph.add_node(());
    }

    // A rank whose first operations lack no dumped rank is held by those, whatever it has queued since.
    let mut has_first = vec![false; ranks];
    let mut first_lacks_a_rank = vec![false; ranks];
    for wait in waits {
        for (entry, _) in wait.blocked.iter().filter(|(_, blocker)| blocker.is_first) {
            let position = rank_node(entry.rank()).index();
            has_first[position] = true;
            first_lacks_a_rank[position] |= wait.awaited().next().is_some();
        }
    }
    let mut is_awaited = vec![false; ranks];
    let mut lists = FxHashMap::default();
    for (place, wait) in waits.iter().enumerate() {
        let node = NodeIndex::new(ranks + place);
        for (entry, blocker) in &wait.blocked {
            let waiter = rank_node(entry.rank());
            if blocker.is_first || !has_first[waiter.index()] || first_lacks_a_rank[waiter.index()]
            {
                graph.add_edge(waiter, node, ());
            }
        }
        let mut link = |graph: &mut DiGraph<(), ()>, from: NodeIndex, to: &[Rank]| {
            for &rank in to {
                graph.add_edge(from, rank_node(rank), ());
                is_awaited[rank_node(rank).index()] = true;
            }
        };
        link(&mut graph, node, &wait.absent);
        link(&mut graph, node, &wait.behind);
        if !wait.possible.is_empty() {
            let list = *lists.entry(wait.possible.as_ptr()).or_insert_with(|| {
                let list = graph.add_node(());
                link(&mut graph, list, &wait.possible);
                list
            });
            graph.add_edge(node, list, ());
        }
        // With nobody absent, it may still be held by another member of a waiter's batch.
        if wait.awaited().next().is_none() {
            for &rank in &wait.waiters {
                graph.add_edge(node, rank_node(rank), ());
            }
        }
    }

    let components = kosaraju_scc(&graph);
    let mut component_of = vec![0; graph.node_count()];
    for (component, nodes) in components.iter().enumerate() {
        nodes.iter().for_each(|node| component_of[node.index()] = component);
    }
    let mut roots = Vec::new();
    for (component, nodes) in components.iter().enumerate() {
        let mut neighbours = nodes.iter().flat_map(|&node| graph.neighbors(node));
        if neighbours.any(|next| component_of[next.index()] != component) {
            continue;
        }
        let mut nodes: Vec<usize> = nodes.iter().map(|node| node.index()).collect();
        nodes.sort_unstable();
        let (dumps, places) = nodes.split_at(nodes.partition_point(|&node| node < ranks));
        let places: Vec<usize> =
            places.iter().map(|node| node - ranks).filter(|&it| it < waits.len()).collect();
        let root = if places.is_empty() {
            let dump = &job.dumps[dumps[0]];
            if !is_awaited[dumps[0]] || !dump.blockers.is_empty() {
                continue;
            }
            Root::Idle(dump.rank)
        } else if places.iter().all(|&place| waits[place].awaited().next().is_none()) {
            Root::Stalled(places)
        } else {
            let ranks = dumps.iter().map(|&position| job.dumps[position].rank).collect();
            Root::Cycle { ranks, waits: places }
        };
        roots.push((nodes[0], root));
    }
    roots.sort_by_key(|(first_node, _)| *first_node);
    roots.into_iter().map(|(_, root)| root).collect()
}
