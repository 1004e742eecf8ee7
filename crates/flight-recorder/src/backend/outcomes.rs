//! Whether a retired entry finished, which only its peers' dumps can show.
//!
//! Gloo up to 2.14 retires an operation that failed like one that finished, and XCCL retires each
//! as it is queued.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::states::retires_at_enqueue;
use crate::model::{Counterpart, Dump, Entry, GroupId, Job, Record, Role, State};

/// A new state for the entry at an index of the dump at a position.
type Change = (usize, usize, State);

pub(super) fn settle(job: &mut Job) {
    let has_retired =
        |dump: &Dump| dump.records.iter().any(|record| record.state == State::Retired);
    if !job.dumps.par_iter().any(has_retired) {
        return;
    }
    apply(job, &aborts(job));

    let is_early: Vec<bool> = job.dumps.iter().map(retires_at_enqueue).collect();
    let mut changes = Vec::new();
    let mut progress = Vec::new();
    for group in job.comparable_groups() {
        let joined_by_all = joined_by_all(job, group);
        for dump in job.members(group) {
            let position = job.position(dump.rank).unwrap_or_default();
            let unanswered = unanswered(job, dump, group, joined_by_all);
            let went_on = unanswered.first().is_some_and(|&first| went_on_after(first));
            for entry in unanswered {
                if is_early[position] {
                    changes.push((position, entry.index, State::Scheduled));
                } else if went_on && entry.site().call.synchronises {
                    progress.push((position, group, entry.number()));
                    break;
                } else if !went_on && cannot_have_finished(entry) {
                    changes.push((position, entry.index, State::TimedOut));
                }
            }
        }
    }
    for position in (0..job.dumps.len()).filter(|&position| is_early[position]) {
        let unanswered = unanswered_messages(job, &job.dumps[position]);
        changes.extend(unanswered.into_iter().map(|index| (position, index, State::Scheduled)));
    }

    apply(job, &changes);
    for (position, group, number) in progress {
        for track in job.dumps[position].tracks.iter_mut().filter(|track| track.group == group) {
            track.synchronised = track.synchronised.max(number);
        }
    }
}

fn apply(job: &mut Job, changes: &[Change]) {
    for &(position, index, state) in changes {
        job.dumps[position].records[index].state = state;
    }
}

/// Settles the operations that only their length marks as aborted.
fn aborts(job: &Job) -> Vec<Change> {
    let mut changes = Vec::new();
    // All members of a collective get the same answer.
    let mut answers = FxHashMap::default();
    for (position, dump) in job.dumps.iter().enumerate() {
        for (index, record) in dump.records.iter().enumerate() {
            let question: fn(Entry) -> Option<State> = match (record.state, record.completed_at()) {
                (State::Retired, Some(_)) => after_long_wait,
                (State::TimedOut, None) => after_blocking_wait,
                _ => continue,
            };
            let entry = job.entry(dump, index);
            let answer = if entry.is_collective() {
                *answers
                    .entry((entry.site().group, record.number, record.state))
                    .or_insert_with(|| question(entry))
            } else {
                question(entry)
            };
            changes.extend(answer.map(|state| (position, index, state)));
        }
    }
    changes
}

/// A very long operation is sound only if a peer came late, and so finished it at once.
fn after_long_wait(entry: Entry) -> Option<State> {
    let is_sound = entry.same_operation().iter().any(|peer| peer.state() == State::Completed);
    (!is_sound).then_some(State::TimedOut)
}

/// With no watchdog, a rank that stood idle after its last call looks as if it timed out in it.
/// It did not if a peer went on from there.
fn after_blocking_wait(entry: Entry) -> Option<State> {
    let peers = entry.same_operation();
    let is_joined = entry.site().call.synchronises && peers.len() == entry.group().members.len();
    (is_joined && peers.iter().any(|peer| peer.state() == State::Retired)).then_some(State::Retired)
}

/// The last collective that every dumped member has issued, and that none gave up on.
fn joined_by_all(job: &Job, group: GroupId) -> u32 {
    let of_member = |dump: &Dump| {
        let records =
            dump.collectives(group).iter().rev().map(|&index| &dump.records[index as usize]);
        let unfinished = records.take_while(|record| record.state.is_unfinished());
        let is_timed_out =
            |record: &&Record| record.state == State::TimedOut && !record.completed.is_nan();
        let timed_out = unfinished.filter(is_timed_out).last();
        timed_out.map(|record| record.number.saturating_sub(1)).or(dump.issued(group))
    };
    job.members(group).filter_map(of_member).min().unwrap_or(u32::MAX)
}

fn unanswered<'a>(job: &'a Job, dump: &'a Dump, group: GroupId, joined: u32) -> Vec<Entry<'a>> {
    let all = dump.collectives(group);
    let start = all.partition_point(|&index| dump.records[index as usize].number <= joined);
    let entries = all[start..].iter().map(|&index| job.entry(dump, index as usize));
    entries.filter(|entry| entry.state() == State::Retired).collect()
}

/// A rank whose operation fails raises an error. One that was soon at work again had finished it.
fn went_on_after(entry: Entry) -> bool {
    let dump = entry.dump;
    let later = &dump.records[entry.index + 1..];
    let timeout = entry.timeout().map_or(i64::MAX, |timeout| timeout.as_nanos() as i64);
    let Some(last) = later.last() else { return false };
    if last.created.saturating_sub(entry.record().created) >= timeout / 2 {
        return false;
    }
    // Calls that were queued together fail together, so it takes a whole turn of the loop.
    let mut after_other = later.iter().skip_while(|record| record.site == entry.record().site);
    let came_round = after_other.any(|record| record.site == entry.record().site);
    last.state.is_pending() || came_round
}

/// A root may leave a broadcast early, and then it goes on.
fn cannot_have_finished(entry: Entry) -> bool {
    entry.site().call.synchronises || entry.index + 1 == entry.dump.len()
}

fn unanswered_messages(job: &Job, dump: &Dump) -> Vec<usize> {
    let is_unanswered = |&index: &usize| {
        let entry = job.entry(dump, index);
        entry.record().role == Role::Message
            && entry.state() == State::Retired
            && matches!(entry.counterpart(), Counterpart::NotIssued)
    };
    (0..dump.len()).filter(is_unanswered).collect()
}
