//! Whether a retired entry finished, which only its peers' dumps can show.
//!
//! Gloo up to 2.14 retires an operation that failed like one that finished, and XCCL retires each
//! as it is queued.

use super::states::retires_at_enqueue;
use crate::model::{Counterpart, Dump, Entry, GroupId, Job, Record, Role, State};

pub(super) fn settle(job: &mut Job) {
    if !job
        .dumps
        .iter()
        .any(|dump| dump.records.iter().any(|record| record.state == State::Retired))
    {
        return;
    }
    let aborted: Vec<Vec<usize>> = job.dumps.iter().map(|dump| aborted(job, dump)).collect();
    for (dump, indexes) in job.dumps.iter_mut().zip(aborted) {
        indexes.into_iter().for_each(|index| dump.records[index].state = State::TimedOut);
    }

    let mut changes = Vec::new();
    for (position, dump) in job.dumps.iter().enumerate() {
        changes.extend(idle_after_last(job, dump).map(|index| (position, index, State::Retired)));
    }
    let mut progress = Vec::new();
    let is_early: Vec<bool> = job.dumps.iter().map(retires_at_enqueue).collect();
    for group in job.comparable_groups() {
        let joined_by_all = joined_by_all(job, group);
        for dump in job.members(group) {
            let position = job.position(dump.rank).unwrap_or_default();
            let unanswered = unanswered(job, dump, group, joined_by_all);
            let Some(&first) = unanswered.first() else { continue };
            if is_early[position] {
                changes.extend(
                    unanswered.iter().map(|entry| (position, entry.index, State::Scheduled)),
                );
            } else if went_on_after(first) {
                let proofs = unanswered.iter().filter(|entry| entry.call().synchronises);
                progress
                    .extend(proofs.map(|entry| (position, group, entry.record().number)).next());
            } else {
                let failed = unanswered.iter().filter(|entry| cannot_have_finished(**entry));
                changes.extend(failed.map(|entry| (position, entry.index, State::TimedOut)));
            }
        }
    }
    for (position, dump) in job.dumps.iter().enumerate().filter(|(position, _)| is_early[*position])
    {
        let unanswered = unanswered_messages(job, dump);
        changes.extend(unanswered.into_iter().map(|index| (position, index, State::Scheduled)));
    }

    for (position, index, state) in changes {
        job.dumps[position].records[index].state = state;
    }
    for (position, group, number) in progress {
        for track in job.dumps[position].tracks.iter_mut().filter(|track| track.group == group) {
            track.synchronised = track.synchronised.max(number);
        }
    }
}

/// A very long operation is sound only if a peer came late, and so finished it at once.
fn aborted(job: &Job, dump: &Dump) -> Vec<usize> {
    let is_aborted = |&index: &usize| {
        let entry = job.entry(dump, index);
        entry.state() == State::Retired
            && entry.completed_after().is_some()
            && !entry.same_operation().iter().any(|peer| peer.state() == State::Completed)
    };
    (0..dump.len()).filter(is_aborted).collect()
}

/// With no watchdog, a rank that stood idle after its last call looks as if it timed out in it.
/// It did not if a peer went on from there.
fn idle_after_last(job: &Job, dump: &Dump) -> Option<usize> {
    let last = job.entry(dump, dump.len().checked_sub(1)?);
    let is_assumed = last.state() == State::TimedOut && last.completed_after().is_none();
    let peers = if is_assumed { last.same_operation() } else { Vec::new() };
    let is_joined = last.call().synchronises && peers.len() == last.group().members.len();
    (is_joined && peers.iter().any(|peer| peer.state() == State::Retired)).then_some(last.index)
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
    let after_other = later.iter().skip_while(|record| record.site == entry.record().site);
    let came_round = after_other.filter(|record| record.site == entry.record().site).count() > 0;
    last.state.is_pending() || came_round
}

/// A root may leave a broadcast early, and then it goes on.
fn cannot_have_finished(entry: Entry) -> bool {
    entry.call().synchronises || entry.index + 1 == entry.dump.len()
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
