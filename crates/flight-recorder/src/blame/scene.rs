//! All that the earlier stages found, with the questions that several suspicions ask of it.

use super::suspicion::{Doubt, Suspicion};
use crate::graph::{Graph, LONGEST_SPREAD};
use crate::model::{Dump, Entry, Job, Rank, is_communicating};
use crate::program::{Precedent, Routine};

/// Precedent is asked about no more ranks than this, those with fewest fellow waiters first.
const MOST_ASKED: usize = 64;
const MOST_OUT_OF_ROUTINE: usize = 3;

pub(super) struct Scene<'a, 'b> {
    pub(super) job: &'a Job,
    pub(super) graph: &'b Graph<'a>,
    pub(super) precedent: Precedent<'a>,
    /// For each dump, how many ranks are in the operation that it is in.
    company: Vec<usize>,
    /// The ranks whose dumps end long before others begin. Their clocks are wrong, or they are
    /// from an earlier attempt that stopped at about the same call.
    old: Vec<Rank>,
}

impl<'a, 'b> Scene<'a, 'b> {
    pub(super) fn new(job: &'a Job, graph: &'b Graph<'a>) -> Self {
        let mut company = vec![0; job.dumps.len()];
        for wait in &graph.waits {
            let running = wait.blocked.iter().filter(|(_, blocker)| blocker.is_first);
            let count = running.clone().count();
            for position in running.filter_map(|(entry, _)| job.position(entry.rank())) {
                company[position] = count;
            }
        }
        Self { job, graph, precedent: Precedent::new(job), company, old: old_dumps(job) }
    }

    /// The call that a rank is in, or the last of them if several run at once.
    pub(super) fn current_call(&self, dump: &'a Dump) -> Option<Entry<'a>> {
        let running = dump.blockers.iter().rfind(|blocker| blocker.is_first);
        running.or(dump.blockers.last()).map(|blocker| self.job.entry(dump, blocker.index))
    }

    /// How each of these ranks came to the call that it is in.
    pub(super) fn routines(&self, ranks: &[Rank]) -> Vec<(Entry<'a>, Routine)> {
        let mut positions: Vec<usize> =
            ranks.iter().filter_map(|&rank| self.job.position(rank)).collect();
        positions.sort_by_key(|&position| self.company[position]);
        let calls =
            positions.iter().filter_map(|&position| self.current_call(&self.job.dumps[position]));
        calls.take(MOST_ASKED).map(|entry| (entry, self.precedent.routine(entry))).collect()
    }

    /// Those of these ranks that left their routine just before the call that they are in. If more
    /// than a few did, there is no routine.
    pub(super) fn out_of_routine(&self, ranks: &[Rank]) -> Vec<Rank> {
        let mut routines = self.routines(ranks);
        routines.retain(|(_, routine)| *routine == Routine::Left);
        if routines.len() > MOST_OUT_OF_ROUTINE {
            return Vec::new();
        }
        routines.into_iter().map(|(entry, _)| entry.rank()).collect()
    }

    pub(super) fn doubted_if_stale(&self, suspicion: Suspicion<'a, 'b>) -> Suspicion<'a, 'b> {
        if self.old.is_empty() {
            suspicion
        } else {
            suspicion.doubted(Doubt::OldDump, self.old.iter().copied())
        }
    }

    pub(super) fn blocked_ranks(&self) -> Vec<Rank> {
        self.job
            .dumps
            .iter()
            .filter(|dump| !dump.blockers.is_empty())
            .map(|dump| dump.rank)
            .collect()
    }

    /// Whether a rank's traceback shows it inside a call that waits for other ranks.
    pub(super) fn is_communicating(&self, rank: Rank) -> Option<bool> {
        self.job.traceback(rank).map(is_communicating)
    }
}

fn old_dumps(job: &Job) -> Vec<Rank> {
    let has_history =
        |dump: &&Dump| dump.records.first().is_some_and(|first| first.is_retired || dump.is_whole);
    let dumps = job.dumps.iter().filter(has_history);
    let latest_start = dumps.clone().map(|dump| dump.records[0].created).max().unwrap_or(0);
    let is_old = |dump: &&Dump| {
        let last_call = dump.records[dump.len() - 1].created;
        latest_start.saturating_sub(last_call) > LONGEST_SPREAD.as_nanos() as i64
    };
    dumps.filter(is_old).map(|dump| dump.rank).collect()
}
