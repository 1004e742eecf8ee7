//! A rank that came to an operation after its peers had timed out in it.
//!
//! Only spans within one rank are compared, so hosts' clocks do not matter.

use std::time::Duration;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Dump, Entry, GroupId, Job, Role, State};

pub(crate) struct Late<'a> {
    pub(crate) entry: Entry<'a>,
    /// The same operation on a rank that came in time.
    pub(crate) peer: Entry<'a>,
    pub(crate) by: Duration,
}

/// Only so many calls before a pause are checked for one that the rank was waiting in.
const LOOK_BACK: usize = 64;

pub(crate) fn late_arrivals(job: &Job) -> Vec<Late<'_>> {
    let mut found = Vec::new();
    // Each collective's first comer, which is the same for all who are late to it.
    let mut first_comers = FxHashMap::default();
    let paused: Vec<_> =
        job.dumps.par_iter().filter_map(|dump| after_long_pause(job, dump)).collect();
    for (entry, pause, timeout) in paused {
        let peer = if entry.is_collective() {
            *first_comers.entry(collective(entry)).or_insert_with(|| first_comer(entry))
        } else {
            first_comer(entry)
        };
        let Some(peer) = peer else { continue };
        // The peer's pause may include some waiting of its own, so allow a little less.
        let by = pause.saturating_sub(pause_before(peer.dump, peer.index));
        if by >= timeout.mul_f64(0.9) {
            found.push(Late { entry, peer, by });
        }
    }
    // A rank that was waiting for a late one comes late to its next operation.
    let delayed: FxHashSet<_> = found.iter().map(|late| collective(late.entry)).collect();
    found.retain(|late| {
        let before = job.entry(late.entry.dump, late.entry.index - 1);
        !(before.is_collective() && delayed.contains(&collective(before)))
    });
    found
}

fn collective(entry: Entry) -> (GroupId, u32) {
    (entry.site().group, entry.number())
}

/// The call after a rank's last pause of a time-out or more, with that pause and its time-out.
fn after_long_pause<'a>(job: &'a Job, dump: &'a Dump) -> Option<(Entry<'a>, Duration, Duration)> {
    let shortest = dump.sites.iter().filter_map(|site| site.timeout).min()?;
    let span = dump.records.last()?.created.abs_diff(dump.records[0].created);
    if Duration::from_nanos(span) < shortest {
        return None;
    }
    let index = (1..dump.len()).rev().find(|&index| pause_before(dump, index) >= shortest)?;
    let mut earlier = dump.records[..index].iter().rev().take(LOOK_BACK);
    let was_waiting = earlier
        .any(|record| record.state.is_unfinished() && record.role == Role::Collective)
        || dump.records[index - 1].state == State::TimedOut;
    if was_waiting || !dump.is_unbroken {
        return None;
    }
    // With c10d's hook, the pause comes before the first of a call's two entries.
    let own = (index..dump.len()).find(|&index| dump.records[index].role != Role::Duplicate)?;
    let entry = job.entry(dump, own);
    Some((entry, pause_before(dump, index), entry.timeout()?))
}

fn first_comer(entry: Entry<'_>) -> Option<Entry<'_>> {
    let gave_up = entry.same_operation().into_iter().filter(|&peer| gave_up(peer));
    gave_up.min_by_key(|peer| pause_before(peer.dump, peer.index))
}

fn pause_before(dump: &Dump, index: usize) -> Duration {
    let Some(before) = index.checked_sub(1) else { return Duration::ZERO };
    let pause = dump.records[index].created.saturating_sub(dump.records[before].created);
    Duration::from_nanos(pause.max(0).unsigned_abs())
}

/// Whether a rank did not get past an operation in the usual way.
fn gave_up(entry: Entry) -> bool {
    let Some(last) = entry.dump.records.last() else { return false };
    let since = Duration::from_nanos(
        last.created.saturating_sub(entry.record().created).max(0).unsigned_abs(),
    );
    let stopped_there = entry.timeout().is_some_and(|timeout| since < timeout / 2);
    entry.state().is_unfinished() || (entry.state() == State::Retired && stopped_there)
}
