//! Who waits for whom, across all groups and messages.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Finding;
use super::blockers::{self, Blocker, Certainty};
use super::pairing::{Counterpart, counterpart};
use crate::model::GroupId;
use crate::{Entry, Job, Rank, State};

/// One operation that holds ranks up. All its lists are sorted.
#[derive(Debug)]
#[non_exhaustive]
pub struct Wait<'a> {
    /// The first waiter's entry.
    pub entry: Entry<'a>,
    /// The ranks that are in it.
    pub waiters: Vec<Rank>,
    /// The members whose dumps show that they have not reached it.
    pub absent: Vec<Rank>,
    /// The members that have no dump.
    pub undumped: Vec<Rank>,
    /// The members that have finished it.
    pub finished: Vec<Rank>,
    /// Each waiter's entry.
    pub(super) entries: Vec<Entry<'a>>,
    pub(super) certainty: Certainty,
    /// Whether a mismatch accounts for it, or only mismatched ranks are in it.
    pub(super) is_explained: bool,
}

impl Wait<'_> {
    /// Whether the waiters are held up by it. If not, they may as well be in their own code.
    pub fn is_sure(&self) -> bool {
        self.certainty >= Certainty::Likely
    }
}

#[derive(Default)]
pub(super) struct Waits<'a> {
    pub(super) list: Vec<Wait<'a>>,
    /// For each dump.
    pub(super) blockers: Vec<Vec<Blocker<'a>>>,
    /// The ranks that a mismatch names, and those that stopped at one.
    pub(super) excused: FxHashSet<Rank>,
    pub(super) mismatched: FxHashSet<Rank>,
}

impl<'a> Waits<'a> {
    pub(super) fn of(job: &'a Job, mismatches: &[Finding<'a>]) -> Self {
        let standings = blockers::standings(job);
        let blockers =
            job.dumps.par_iter().map(|dump| blockers::of(job, dump, &standings)).collect();
        let mismatched =
            mismatches.iter().flat_map(|finding| finding.ranks.iter().copied()).collect();
        let mut waits = Self { blockers, mismatched, ..Self::default() };

        let mut collectives: BTreeMap<(GroupId, u32), Vec<Blocker>> = BTreeMap::new();
        let all = waits.blockers.iter().flatten();
        let active = all.map(|blocker| (blocker.entry.rank(), blocker.entry.index)).collect();
        let mut messages = Vec::new();
        for &blocker in waits.blockers.iter().flatten() {
            let entry = blocker.entry;
            if entry.is_collective() {
                collectives.entry((entry.site().group, entry.seq())).or_default().push(blocker);
            } else {
                messages.extend(message(job, blocker, &active));
            }
        }
        waits.list = collectives
            .into_values()
            .map(|blockers| collective(job, blockers))
            .chain(messages)
            .collect();

        let disputed = mismatches.iter().filter_map(|finding| finding.expected);
        let disputed: FxHashMap<GroupId, u32> =
            disputed.map(|entry| (entry.site().group, entry.seq())).collect();
        let is_disputed = |entry: Entry| {
            entry.is_collective()
                && disputed.get(&entry.site().group).is_some_and(|&seq| seq == entry.seq())
        };
        for wait in &mut waits.list {
            let in_disputed_group = disputed.contains_key(&wait.entry.site().group);
            let lacks_only_mismatched =
                wait.absent.iter().all(|rank| waits.mismatched.contains(rank));
            wait.is_explained =
                (in_disputed_group && lacks_only_mismatched && wait.entry.is_collective())
                    || wait.waiters.iter().all(|rank| waits.mismatched.contains(rank));
        }
        let stopped = job
            .dumps
            .iter()
            .filter(|dump| job.entries(dump.rank).next_back().is_some_and(is_disputed));
        waits.excused =
            stopped.map(|dump| dump.rank).chain(waits.mismatched.iter().copied()).collect();
        waits
    }

    /// Whether the rank has a dump, and is in no operation.
    pub(super) fn is_idle(&self, job: &Job, rank: Rank) -> bool {
        job.position(rank).and_then(|index| self.blockers.get(index)).is_some_and(Vec::is_empty)
    }
}

impl<'a> Wait<'a> {
    fn new(entries: Vec<Entry<'a>>, certainty: Certainty) -> Self {
        let waiters = entries.iter().map(|entry| entry.rank()).collect();
        let (absent, undumped, finished) = Default::default();
        Self {
            entry: entries[0],
            waiters,
            absent,
            undumped,
            finished,
            entries,
            certainty,
            is_explained: false,
        }
    }
}

fn collective<'a>(job: &'a Job, mut blockers: Vec<Blocker<'a>>) -> Wait<'a> {
    blockers.dedup_by_key(|blocker| blocker.entry.rank());
    let certainty =
        blockers.iter().map(|blocker| blocker.certainty).fold(Certainty::Unsure, Ord::max);
    let mut wait = Wait::new(blockers.iter().map(|blocker| blocker.entry).collect(), certainty);
    let (id, seq, group) = (wait.entry.site().group, wait.entry.seq(), wait.entry.group());
    for &member in &group.members {
        let Some(dump) = job.dump(member) else {
            wait.undumped.push(member);
            continue;
        };
        if wait.waiters.binary_search(&member).is_ok() {
            continue;
        }
        let mut pending = job.pending(dump);
        let is_queued = pending
            .any(|entry| entry.site().group == id && entry.seq() == seq && entry.is_collective());
        let has_issued = job.issued(member, id).is_some_and(|issued| issued >= seq);
        if has_issued && !is_queued { wait.finished.push(member) } else { wait.absent.push(member) }
    }
    if !group.members_are_known && wait.absent.is_empty() {
        wait.undumped.clone_from(&job.missing);
    }
    wait
}

/// A matched pair is one wait, which its lower rank yields. `active` are all blockers, by index.
fn message<'a>(
    job: &'a Job,
    Blocker { entry, certainty }: Blocker<'a>,
    active: &FxHashSet<(Rank, usize)>,
) -> Option<Wait<'a>> {
    let mut wait = Wait::new(vec![entry], certainty);
    let Some(peer) = entry.peer() else {
        // Any member might send it.
        let others = entry.group().members.iter().filter(|&&rank| rank != entry.rank());
        (wait.absent, wait.undumped) = others.partition(|&&rank| job.dump(rank).is_some());
        return Some(wait);
    };
    if job.dump(peer).is_none() {
        wait.undumped.push(peer);
        return Some(wait);
    }
    let is_active = |other: Entry| active.contains(&(peer, other.index));
    match counterpart(job, entry) {
        _ if entry.call().is_on_host() => wait.absent.push(peer),
        Counterpart::Found(other) | Counterpart::Probably(other) if is_active(other) => {
            return (entry.rank() < peer).then(|| Wait::new(vec![entry, other], certainty));
        }
        Counterpart::Found(other) if other.state() == State::Completed => wait.finished.push(peer),
        _ => wait.absent.push(peer),
    }
    Some(wait)
}
