//! Which host each rank ran on, by the lines that say so.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::grouping::Part;
use super::places::{events, stated_size};
use crate::event::Fact;

/// Later sources overrule earlier ones: a pod's name or an address is not what one drains.
pub(super) fn hosts(parts: &[Part]) -> BTreeMap<u32, String> {
    let mut hosts = BTreeMap::new();
    for event in events(parts) {
        hosts.extend(event.rank.zip(event.source.host.as_deref().map(str::to_owned)));
    }
    for event in events(parts) {
        if let Fact::Placed { host, ranks, .. } = &event.fact {
            hosts.extend(ranks.iter().map(|&rank| (rank, host.clone())));
        }
    }
    hosts.extend(by_communicators(parts));

    let mut ranks_of_task: FxHashMap<u32, BTreeSet<u32>> = FxHashMap::default();
    for (task, rank) in events(parts).filter_map(|event| event.source.task.zip(event.rank)) {
        ranks_of_task.entry(task).or_default().insert(rank);
    }
    let mut of_nodes: FxHashMap<(&str, u32), u32> = FxHashMap::default();
    for event in events(parts) {
        if let (Fact::Exit { host, local_rank, .. }, Some(rank)) = (&event.fact, event.rank) {
            let last = of_nodes.entry((host, rank.saturating_sub(*local_rank))).or_default();
            *last = rank.max(*last);
        }
    }
    let mut of_nodes = Vec::from_iter(of_nodes);
    of_nodes.sort_unstable_by_key(|&((host, first), _)| (first, host));
    let mut done = 0;
    for ((host, first), last) in of_nodes {
        hosts.extend((first.max(done)..=last).map(|rank| (rank, host.to_owned())));
        done = done.max(last + 1);
    }
    for event in events(parts) {
        if let Fact::TaskExit { host, tasks, .. } = &event.fact {
            let ranks = tasks.iter().filter_map(|task| ranks_of_task.remove(task)).flatten();
            hosts.extend(ranks.map(|rank| (rank, host.clone())));
        }
    }
    shorten(&mut hosts, parts);
    hosts
}

/// torchrun gives a host's whole name, where Slurm and NCCL give its first part.
fn shorten(hosts: &mut BTreeMap<u32, String>, parts: &[Part]) {
    let short = BTreeSet::from_iter(events(parts).filter_map(|event| match &event.fact {
        Fact::TaskExit { host, .. } | Fact::Communicator { host, .. } => Some(host.as_str()),
        Fact::HostFailure(host) | Fact::OnlyHost(host) | Fact::PortDown(host) => Some(host),
        _ => None,
    }));
    for host in hosts.values_mut() {
        if let Some((first, _)) = host.split_once('.').filter(|it| short.contains(it.0)) {
            *host = first.to_owned();
        }
    }
}

/// A place is a rank only in a communicator of the whole job, and there may be none.
fn by_communicators(parts: &[Part]) -> BTreeMap<u32, String> {
    let highest = events(parts).filter_map(|event| event.rank).max().unwrap_or(0);
    let world = stated_size(parts).filter(|&size| size > highest);
    let mut processes = BTreeMap::new();
    for event in events(parts) {
        if let Fact::Communicator { host, pid, place, size } = &event.fact
            && Some(*size) == world
            && *processes.entry(*place).or_insert((host, pid)) != (host, pid)
        {
            return BTreeMap::new();
        }
    }
    processes.into_iter().map(|(rank, (host, _))| (rank, host.clone())).collect()
}
