//! Ranks in the same pipeline stage run the same program, entry for entry. So they show what a
//! rank should have done even where it has no past: in the first step, or with only pending entries.

use std::cell::OnceCell;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::model::Role;
use crate::{Entry, Job, Rank};

/// How many of each rank's last entries are compared.
const WINDOW: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Conduct {
    Unknown,
    /// Its twins made the same calls.
    Conforms,
    /// It is alone against twins that agree.
    Deviates,
}

pub(super) struct Twins<'a> {
    job: &'a Job,
    /// A digest of each rank's places in the groups that carry messages.
    stages: FxHashMap<Rank, u64>,
    /// The ranks of each stage that have a dump.
    members: FxHashMap<u64, Vec<Rank>>,
    /// For each stage, the number of each rank's oldest pending entry, in rising order.
    heads: FxHashMap<u64, Vec<(u32, Rank)>>,
    /// For a stage and a record's number: each call, and how many ranks made it. Most diagnoses never ask.
    votes: OnceCell<FxHashMap<(u64, u32), FxHashMap<u64, u32>>>,
}

impl<'a> Twins<'a> {
    pub(super) fn of(job: &'a Job) -> Self {
        let sites = job.dumps.iter().flat_map(|dump| &dump.sites);
        let with_messages: FxHashSet<_> =
            sites.filter(|site| site.role == Role::PointToPoint).map(|site| site.group).collect();
        let purposes: FxHashSet<_> = with_messages
            .iter()
            .map(|&id| (&job.group(id).desc, job.group(id).members.len()))
            .collect();
        let mut stages: FxHashMap<Rank, u64> = FxHashMap::default();
        for group in
            job.groups.iter().filter(|group| purposes.contains(&(&group.desc, group.members.len())))
        {
            for (place, &rank) in group.members.iter().enumerate() {
                let stage = stages.entry(rank).or_default();
                *stage = stage.wrapping_add(FxBuildHasher.hash_one((&group.desc, place + 1)));
            }
        }
        let (members, heads, votes) = Default::default();
        let mut twins = Self { job, stages, members, heads, votes };
        for dump in &job.dumps {
            let stage = twins.stage(dump.rank);
            twins.members.entry(stage).or_default().push(dump.rank);
            let head = job.pending(dump).next().map(|head| (head.record_id(), dump.rank));
            twins.heads.entry(stage).or_default().extend(head);
        }
        twins.heads.values_mut().for_each(|heads| heads.sort_unstable());
        twins
    }

    /// The ranks of the same stage, this one included.
    pub(super) fn ranks_like(&self, rank: Rank) -> impl Iterator<Item = Rank> {
        self.members.get(&self.stage(rank)).into_iter().flatten().copied()
    }

    /// The twins whose oldest pending entry comes after this one, sorted.
    pub(super) fn beyond(&self, entry: Entry) -> Vec<Rank> {
        let heads = &self.heads[&self.stage(entry.rank())];
        let first = heads.partition_point(|&(id, _)| id <= entry.record_id());
        let mut ranks = Vec::from_iter(heads[first..].iter().map(|&(_, rank)| rank));
        ranks.sort_unstable();
        ranks
    }

    /// Who is to a twin what a message's peer is to its own rank.
    pub(super) fn partner(&self, message: Entry, twin: Rank) -> Option<Rank> {
        let peer = message.peer()?;
        let partner = Rank((twin.0 + peer.0).checked_sub(message.rank().0)?);
        (self.stage(partner) == self.stage(peer)).then_some(partner)
    }

    /// Each rank whose last entry differs from that of its furthest twin, paired with that twin.
    pub(super) fn out_of_step(&self) -> Vec<(Rank, Rank)> {
        let lasts = || {
            self.job
                .dumps
                .iter()
                .filter(|dump| dump.is_unbroken)
                .filter_map(|dump| self.job.entries(dump.rank).next_back())
        };
        let mut leaders: FxHashMap<u64, Vec<Entry>> = FxHashMap::default();
        for last in lasts() {
            // Two, since the furthest may be the odd one.
            let best = leaders.entry(self.stage(last.rank())).or_default();
            best.push(last);
            best.sort_by_key(|entry| std::cmp::Reverse(entry.record_id()));
            best.truncate(2);
        }
        let odd = lasts().filter_map(|last| {
            let twin = leaders[&self.stage(last.rank())]
                .iter()
                .find(|leader| leader.rank() != last.rank())?;
            let id = last.record_id().min(twin.record_id());
            (call(with_id(self.job, last.rank(), id)?) != call(with_id(self.job, twin.rank(), id)?))
                .then_some((last.rank(), twin.rank()))
        });
        odd.collect()
    }

    pub(super) fn conduct(&self, rank: Rank) -> Conduct {
        let each = self.job.entries(rank).rev().take(WINDOW).map(|entry| self.conduct_at(entry));
        each.max().unwrap_or(Conduct::Unknown)
    }

    /// Whether its twins, or else its own past, say that a rank should not have made a call.
    pub(super) fn is_out_of_line(&self, entry: Entry) -> bool {
        match self.conduct_at(entry) {
            Conduct::Unknown => super::habit::is_new(entry),
            conduct => conduct == Conduct::Deviates,
        }
    }

    pub(super) fn conduct_at(&self, entry: Entry) -> Conduct {
        let place = |entry: Entry| (self.stage(entry.rank()), entry.record_id());
        let votes = self.votes.get_or_init(|| {
            let mut votes: FxHashMap<_, FxHashMap<u64, u32>> = FxHashMap::default();
            for entry in self
                .job
                .dumps
                .iter()
                .flat_map(|dump| self.job.entries(dump.rank).rev().take(WINDOW))
            {
                *votes.entry(place(entry)).or_default().entry(call(entry)).or_default() += 1;
            }
            votes
        });
        // Where messages do not show, stages pass for one. They reach a shared call at different numbers.
        let is_shared_by_stages = |call: u64| {
            let (stage, id) = place(entry);
            let nearby = [id.wrapping_sub(1), id.wrapping_add(1)].map(|id| votes.get(&(stage, id)));
            nearby
                .into_iter()
                .flatten()
                .any(|votes| votes.get(&call).is_some_and(|&count| count > 2))
        };
        let Some(votes) = votes.get(&place(entry)) else { return Conduct::Unknown };
        let (own, all) =
            (votes.get(&call(entry)).copied().unwrap_or(1), votes.values().sum::<u32>());
        let has_many_twins = || self.ranks_like(entry.rank()).nth(3).is_some();
        match votes.iter().max_by_key(|(_, count)| **count) {
            _ if own > 1 && own * 2 > all => Conduct::Conforms,
            // Two may share a fault, so they must be the most of all twins, and not just of those that show.
            Some((&usual, &most))
                if own == 1
                    && !is_shared_by_stages(usual)
                    && most * 2 > all
                    && most > 1 + u32::from(has_many_twins()) =>
            {
                Conduct::Deviates
            }
            _ => Conduct::Unknown,
        }
    }

    pub(super) fn stage(&self, rank: Rank) -> u64 {
        self.stages.get(&rank).copied().unwrap_or(0)
    }
}

/// The entry with this number, in a dump without gaps.
pub(super) fn with_id(job: &Job, rank: Rank, id: u32) -> Option<Entry<'_>> {
    let dump = job.dump(rank)?;
    let index = id.wrapping_sub(dump.records.first()?.id) as usize;
    (dump.records.get(index)?.id == id).then(|| job.entry(dump, index))
}

fn call(entry: Entry) -> u64 {
    FxBuildHasher.hash_one((&entry.group().desc, entry.seq(), entry.call().signature))
}
