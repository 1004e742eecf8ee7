//! Whose each line is, and how many ranks there are.

use rustc_hash::{FxHashMap, FxHashSet};

use super::grouping::Part;
use super::hosts::hosts;
use crate::Attempt;
use crate::event::{Event, Fact, RANK_LIMIT, Source};

/// Gives a rank to the lines that have none where it can, and fills in the size and the hosts.
///
/// Returns whether the ranks are local ones, of a job that is only taken to have one node.
pub(super) fn settle(parts: &mut [Part], attempt: &mut Attempt) -> bool {
    let are_tasks_ranks = are_tasks_ranks(parts);
    let is_of_one_task = |event: &Event| {
        event.source.node() == Source::default()
            && !matches!(&event.fact, Fact::TaskExit { tasks, .. } if *tasks != [0])
    };
    let is_guess = events(parts).all(|event| event.rank.is_none() && is_of_one_task(event))
        && events(parts)
            .any(|event| matches!(event.fact, Fact::ChildFailed { local_rank: Some(_), .. }));
    let is_one_node = is_guess || is_one_node(parts);
    // Before 2.2 a watchdog gives only its place, which in the default group is its rank.
    let has_only_places = events(parts).all(|event| event.rank.is_none() || event.fact.is_end());
    for part in parts.iter_mut() {
        let ranks = Ranks::of(part, are_tasks_ranks, is_one_node);
        let mut settled = Vec::with_capacity(part.events.len());
        for mut event in part.events.drain(..) {
            if let (Fact::TaskExit { host, tasks, ending }, true) = (&event.fact, are_tasks_ranks) {
                settled.extend(tasks.iter().map(|&task| Event {
                    source: Source { task: Some(task), ..Source::default() },
                    rank: Some(task),
                    time: None,
                    quote: event.quote.clone(),
                    fact: Fact::Exit {
                        host: host.clone(),
                        local_rank: 0,
                        pid: None,
                        ending: *ending,
                    },
                }));
                continue;
            }
            event.rank = event.rank.or_else(|| ranks.find(&event));
            if let (Fact::Timeout { place, .. }, true) = (&event.fact, has_only_places) {
                event.rank = event.rank.or(*place);
            }
            settled.push(event);
        }
        part.events = settled;
    }
    attempt.hosts = hosts(parts);
    let highest = events(parts).filter_map(|event| event.rank).chain(attempt.hosts.keys().copied());
    let named = events(parts).flat_map(|event| match &event.fact {
        Fact::Absent(ranks) => &ranks[..],
        Fact::Signalled(rank) => rank.as_slice(),
        _ => &[],
    });
    let least = highest.chain(named.copied()).max().map_or(0, |rank| rank + 1);
    let least = events(parts).filter_map(|event| group_size(&event.fact)).fold(least, u32::max);
    let stated = stated_size(parts).filter(|&size| size >= least);
    attempt.is_world_size_stated = stated.is_some();
    attempt.world_size = stated.unwrap_or(least);
    let only_host = events(parts).find_map(|event| match &event.fact {
        Fact::OnlyHost(host) => Some(host),
        _ => None,
    });
    if let Some(host) = only_host.filter(|_| attempt.hosts.is_empty()) {
        attempt.hosts = (0..attempt.world_size).map(|rank| (rank, host.clone())).collect();
    }
    is_guess
}

pub(super) fn events(parts: &[Part]) -> impl Iterator<Item = &Event> + Clone {
    parts.iter().flat_map(|part| &part.events)
}

/// Under srun a task is a rank, unless it is a launcher of several.
fn are_tasks_ranks(parts: &[Part]) -> bool {
    let (mut highest_rank, mut highest_task, mut is_confirmed) = (0, 0, false);
    for event in events(parts) {
        match (&event.fact, event.source.task.zip(event.rank)) {
            (
                Fact::Banner | Fact::Stopping { .. } | Fact::ChildFailed { .. } | Fact::Summary,
                _,
            ) => return false,
            (_, Some((task, rank))) if task != rank => return false,
            (Fact::TaskExit { tasks, .. }, _) => {
                highest_task = tasks.iter().fold(highest_task, |a, &b| a.max(b))
            }
            (_, both) => is_confirmed |= both.is_some_and(|(task, _)| task > 0),
        }
        highest_rank = highest_rank.max(event.rank.unwrap_or(0));
    }
    is_confirmed || highest_rank <= highest_task
}

/// Whether local ranks are ranks.
fn is_one_node(parts: &[Part]) -> bool {
    let mut is_shown = false;
    let mut nodes = FxHashSet::default();
    for event in events(parts).filter(|event| event.rank.is_some()) {
        let local_rank = match event.fact {
            Fact::Exit { local_rank, .. } => Some(local_rank),
            _ => event.source.local_rank,
        };
        if local_rank.is_some() && local_rank != event.rank {
            return false;
        }
        is_shown |= local_rank.is_some() || event.rank == Some(0);
        nodes.insert(event.source.node());
    }
    is_shown && nodes.len() == 1
}

/// What one file's other lines say of the writer of a line.
struct Ranks {
    are_tasks_ranks: bool,
    is_one_node: bool,
    by_process: FxHashMap<Source, u32>,
    by_pid: FxHashMap<u32, u32>,
}

impl Ranks {
    fn of(part: &Part, are_tasks_ranks: bool, is_one_node: bool) -> Self {
        let (mut by_process, mut by_pid) = (FxHashMap::default(), FxHashMap::default());
        for Event { source, rank, fact, .. } in &part.events {
            match (fact, rank) {
                (Fact::Placed { ranks, pid: Some(pid), .. }, _) => {
                    _ = by_pid.insert(*pid, ranks[0])
                }
                (Fact::Exit { local_rank, .. }, Some(rank)) if *source != Source::default() => {
                    by_process
                        .insert(Source { local_rank: Some(*local_rank), ..source.node() }, *rank);
                }
                (_, Some(rank)) if source.pid.is_some() => {
                    _ = by_process.insert(source.clone(), *rank)
                }
                _ => {}
            }
        }
        Self { are_tasks_ranks, is_one_node, by_process, by_pid }
    }

    fn find(&self, event: &Event) -> Option<u32> {
        let source = &event.source;
        if let Fact::ChildFailed { local_rank, .. } = event.fact {
            return local_rank.filter(|_| self.is_one_node);
        } else if event.fact.is_end() {
            return None;
        }
        let by_pid = source.pid.and_then(|pid| self.by_pid.get(&pid));
        let known = self.by_process.get(source).or(by_pid).copied();
        known
            .or(source.local_rank.filter(|_| self.is_one_node))
            .or(source.task.filter(|_| self.are_tasks_ranks))
    }
}

/// A gather writes, and a scatter reads, a part for each member.
fn group_size(fact: &Fact) -> Option<u32> {
    let Fact::Timeout { operation, elements: Some([read, written]), .. } = fact else {
        return None;
    };
    let (part, whole) = match operation.as_str() {
        "_ALLGATHER_BASE" | "ALLGATHER" => (read, written),
        "_REDUCE_SCATTER_BASE" | "REDUCE_SCATTER" => (written, read),
        _ => return None,
    };
    let size = whole.checked_div(*part).filter(|size| size * part == *whole)?;
    u32::try_from(size).ok().filter(|&size| size < RANK_LIMIT)
}

pub(super) fn stated_size(parts: &[Part]) -> Option<u32> {
    let sizes = events(parts).filter_map(|event| match &event.fact {
        Fact::WorldSize(size) | Fact::Communicator { size, .. } => Some(*size),
        Fact::Placed { ranks, .. } => ranks.iter().max().map(|last| last + 1),
        _ => None,
    });
    sizes.max()
}
