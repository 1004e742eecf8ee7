//! How long each rank takes before each step of its program.
//!
//! Only spans within one rank are compared, as hosts' clocks differ.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::habit::step_keys;
use super::lateness;
use crate::model::{Direction, Role};
use crate::{Dump, Job};

/// How often a gap must show, after the first time, which may be start-up.
const LEAST_REPEATS: usize = 3;
/// Where all calls look alike, a training step may have up to this many.
pub(super) const MOST_ALIKE: u32 = 8;

/// The time before one step of the program on one rank, in nanoseconds.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    /// Three in four are longer.
    pub(super) low: f64,
    pub(super) median: f64,
    pub(super) count: usize,
    /// The last entry that it came before.
    pub(super) index: usize,
    /// How its samples were picked: 0 by the call alone, 1 by its place in a training step, and
    /// otherwise as every so-manyth call.
    pub(super) sieve: u32,
}

/// For each dump, its gaps by a key that is equal for the same step on any rank.
pub(super) fn of_each_dump(job: &Job, has_completions: bool) -> Vec<FxHashMap<u64, Gap>> {
    let lateness = if has_completions { Vec::new() } else { lateness::of_each_entry(job) };
    (job.dumps.par_iter().enumerate())
        .map(|(position, dump)| match lateness.get(position) {
            Some(late) => summarise(job, dump, |index| late[index]),
            None => {
                let own = own_gaps(dump);
                summarise(job, dump, |index| own[index])
            }
        })
        .collect()
}

/// For each entry, the time since the rank last saw one complete.
fn own_gaps(dump: &Dump) -> Vec<Option<f64>> {
    let mut busy_until = None;
    // The rank goes on while a send is under way, so that counts only once it has completed.
    let mut sends = BinaryHeap::new();
    let gaps = dump.records.iter().map(|record| {
        while let Some(&Reverse(end)) =
            sends.peek().filter(|end: &&Reverse<i64>| end.0 <= record.created)
        {
            busy_until = busy_until.max(Some(end));
            sends.pop();
        }
        let gap = busy_until.map(|until| record.created.saturating_sub(until).max(0) as f64);
        // A float that is NaN turns into zero.
        let mut end = record.created.saturating_add(record.completed as i64);
        if dump.site(record).call.direction == Some(Direction::Send) {
            sends.push(Reverse(std::mem::replace(&mut end, record.created)));
        }
        busy_until = busy_until.max(Some(end));
        gap
    });
    gaps.collect()
}

/// Steps compare only between ranks that send and receive alike, as pipeline stages differ in their work.
fn summarise(job: &Job, dump: &Dump, gap_at: impl Fn(usize) -> Option<f64>) -> FxHashMap<u64, Gap> {
    let keys = step_keys(job, dump);
    let mut routes: Vec<&str> = dump
        .sites
        .iter()
        .filter(|site| site.role == Role::PointToPoint)
        .map(|site| site.call.operation())
        .collect();
    routes.sort_unstable();
    routes.dedup();
    let stage = FxBuildHasher.hash_one(routes);

    let anchor = anchor(job, dump, &keys);
    let alike =
        dump.records.iter().filter(|record| Some(keys[record.site as usize]) == anchor).count();
    // Each turn needs enough samples that noise does not pass for a pattern.
    let longest_turn =
        if alike + LEAST_REPEATS >= dump.len() { MOST_ALIKE.min(alike as u32 / 8) } else { 0 };
    // The same call may come many times in a training step, and be slow only once.
    let mut since_anchor = None;
    let mut samples: FxHashMap<(u64, u32), (Vec<f64>, usize)> = FxHashMap::default();
    for (index, pair) in (1..).zip(dump.records.windows(2)).filter(|_| dump.is_unbroken) {
        let (before, key) = (keys[pair[0].site as usize], keys[pair[1].site as usize]);
        since_anchor =
            if Some(before) == anchor { Some(0_u32) } else { since_anchor.map(|count| count + 1) };
        let is_awaited = pair[0].state.is_pending() && dump.site(&pair[0]).role == Role::Collective;
        let Some(gap) = gap_at(index).filter(|_| !is_awaited) else { continue };
        let turns = (2..=longest_turn).map(|period| (period, pair[1].seq % period));
        for place in [(0, 0)].into_iter().chain(since_anchor.map(|count| (1, count))).chain(turns) {
            let (gaps, last) = samples
                .entry((FxBuildHasher.hash_one((stage, before, key, place)), place.0))
                .or_default();
            gaps.push(gap);
            *last = index;
        }
    }
    let summaries = samples.into_iter().filter_map(|((step, sieve), (mut gaps, index))| {
        let skipped = usize::from(gaps.len() > LEAST_REPEATS);
        let gaps = Some(&mut gaps[skipped..]).filter(|gaps| gaps.len() >= LEAST_REPEATS)?;
        let count = gaps.len();
        let (below, &mut median, _) = gaps.select_nth_unstable_by(count / 2, f64::total_cmp);
        let low = *below.select_nth_unstable_by(count / 4, f64::total_cmp).1;
        Some((step, Gap { low, median, count, index, sieve }))
    });
    summaries.collect()
}

/// A call that comes once in each training step: of the rarest that repeat, the one in the largest group.
fn anchor(job: &Job, dump: &Dump, keys: &[u64]) -> Option<u64> {
    let mut counts = vec![0_usize; keys.len()];
    dump.records.iter().for_each(|record| counts[record.site as usize] += 1);
    let mut by_key: FxHashMap<u64, (usize, usize)> = FxHashMap::default();
    for ((&key, count), site) in keys.iter().zip(counts).zip(&dump.sites) {
        by_key.entry(key).or_insert((0, job.group(site.group).members.len())).0 += count;
    }
    let rarest =
        by_key.values().map(|&(count, _)| count).filter(|&count| count > LEAST_REPEATS).min()?;
    // Keys hold addresses, so a tie goes to the earliest entry.
    let keys = dump.records.iter().map(|record| keys[record.site as usize]);
    keys.filter(|key| (rarest..=rarest + 1).contains(&by_key[key].0))
        .min_by_key(|key| Reverse(by_key[key].1))
}
