//! What each rank may be waiting in.

use rustc_hash::FxHashSet;

use crate::model::{Blocker, Counterpart, Direction, Dump, Entry, Job, Record, Role, State};

/// Oldest first. A host may have queued thousands, so only the first and last of each queue count.
pub(super) fn of(job: &Job, dump: &Dump) -> Vec<Blocker> {
    let last_finished = dump.records.iter().rposition(|record| {
        matches!(record.state, State::Completed | State::Retired) && record.role != Role::Duplicate
    });
    let mut blockers: Vec<Blocker> = Vec::new();
    let mut queues = FxHashSet::default();
    let mut first_batch_end = None;
    for (index, record) in dump.records.iter().enumerate() {
        let is_operation = matches!(record.role, Role::Collective | Role::Message);
        if !record.state.is_unfinished() || !is_operation || dump.site(record).is_abandoned {
            continue;
        }
        let entry = job.entry(dump, index);
        let site = entry.site();
        let is_overtaken = last_finished > Some(index);
        if is_history(entry, is_overtaken) {
            continue;
        }
        let is_first_of_queue =
            queues.insert((site.group, record.role, site.peer, site.call.direction));
        let is_last_of_group = dump.collectives(site.group).last() == Some(&(index as u32));
        if !is_first_of_queue && !is_last_of_group {
            continue;
        }
        let is_sure = is_waited_for(entry, is_overtaken);
        let is_first = if site.call.is_on_host() {
            is_first_of_queue
        } else if dump.inferred > 1 || !is_sure {
            false
        } else {
            // A batch runs as one operation.
            let end = *first_batch_end.get_or_insert_with(|| end_of_batch(dump, index));
            index <= end || record.state == State::Started
        };
        blockers.push(Blocker { index, is_first, is_sure });
    }
    if blockers.is_empty() {
        blockers.extend(doubtful_last(job, dump));
    }
    blockers
}

/// Whether an entry that reads as unfinished is in fact over.
fn is_history(entry: Entry, is_overtaken: bool) -> bool {
    if entry.state() == State::TimedOut {
        let group = entry.site().group;
        let synchronised = entry.dump.track(group).map_or(0, |track| track.synchronised);
        return synchronised > entry.record().number;
    }
    if entry.record().role != Role::Message {
        return false;
    }
    let is_on_host = entry.call().is_on_host();
    let is_host_send = is_on_host && entry.call().direction == Some(Direction::Send);
    match entry.counterpart() {
        // Gloo retires a message only when it is waited for, and a send need not be.
        Counterpart::Counted(other) if is_on_host => {
            is_overtaken || (is_host_send && !other.state().is_unfinished())
        }
        Counterpart::NotIssued => false,
        _ if is_host_send => is_overtaken,
        // Both ends of a captured message stay pending, while later work finishes.
        Counterpart::Counted(other) | Counterpart::Likely(other) => {
            is_overtaken && other.state().is_unfinished() && has_finished_since(other)
        }
        Counterpart::NotPending | Counterpart::Unknown => false,
    }
}

fn has_finished_since(entry: Entry) -> bool {
    entry.dump.records[entry.index..].iter().any(|record| record.state == State::Completed)
}

fn is_waited_for(entry: Entry, is_overtaken: bool) -> bool {
    if entry.record().role != Role::Message {
        return true;
    }
    let is_host_send = entry.call().is_on_host() && entry.call().direction == Some(Direction::Send);
    !is_overtaken && !is_host_send
}

/// The index of the entry that ends the batch which `index` begins, or else `index`.
fn end_of_batch(dump: &Dump, index: usize) -> usize {
    let first = &dump.records[index];
    let is_member = |record: &&Record| {
        record.role == first.role
            && record.seq == first.seq
            && dump.site(record).group == dump.site(first).group
    };
    let end = index + dump.records[index..].iter().take_while(is_member).count();
    if dump.records.get(end).is_some_and(|record| record.role == Role::BatchEnd) {
        end
    } else {
        index
    }
}

/// A retired last entry may have failed for want of a rank that has no dump.
fn doubtful_last(job: &Job, dump: &Dump) -> Option<Blocker> {
    let index = dump.len().checked_sub(1)?;
    let entry = job.entry(dump, index);
    let group = entry.group();
    let may_lack_a_member = if group.members_are_known {
        job.missing.iter().any(|rank| group.members.binary_search(rank).is_ok())
    } else {
        !job.missing.is_empty()
    };
    if entry.state() != State::Retired || !entry.is_collective() || !may_lack_a_member {
        return None;
    }
    let id = entry.site().group;
    let went_on = job.members(id).any(|other| other.issued(id) > Some(entry.record().number));
    (!went_on).then_some(Blocker { index, is_first: true, is_sure: false })
}
