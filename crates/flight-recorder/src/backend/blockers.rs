//! What each rank may be waiting in.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::model::{Blocker, Counterpart, Direction, Dump, Entry, Job, Record, Role, State};

/// For each dump.
pub(super) fn of(job: &Job) -> Vec<Vec<Blocker>> {
    // For each group, the last collective that any member issued.
    let mut furthest = vec![0; job.groups.len()];
    for track in job.dumps.iter().flat_map(|dump| &dump.tracks) {
        furthest[track.group.0 as usize] = track.issued.max(furthest[track.group.0 as usize]);
    }
    job.dumps.par_iter().map(|dump| of_dump(job, dump, &furthest)).collect()
}

/// Oldest first. A host may have queued thousands, so only the first and last of each queue count.
fn of_dump(job: &Job, dump: &Dump, furthest: &[u32]) -> Vec<Blocker> {
    let last_finished = last_finished(dump);
    let mut blockers: Vec<Blocker> = Vec::new();
    let inferred = dump.records[..dump.inferred].iter();
    let is_order_unknown = inferred.filter(|record| record.state.is_pending()).count() > 1;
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
        } else if is_order_unknown || !is_sure {
            false
        } else {
            // A batch runs as one operation.
            let end = *first_batch_end.get_or_insert_with(|| end_of_batch(dump, index));
            index <= end
        };
        blockers.push(Blocker { index, is_first, is_sure });
    }
    if blockers.is_empty() {
        blockers.extend(doubtful_last(job, dump, furthest));
    }
    blockers
}

/// Where entries are left out, those that finished are the gaps between the others.
fn last_finished(dump: &Dump) -> Option<usize> {
    (0..dump.len()).rev().find(|&index| {
        let record = &dump.records[index];
        let is_over = matches!(record.state, State::Completed | State::Retired);
        let follows_a_gap = index > 0 && record.id.wrapping_sub(dump.records[index - 1].id) > 1;
        (is_over && record.role != Role::Duplicate) || follows_a_gap
    })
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
    let is_on_host = entry.site().call.is_on_host();
    let is_host_send = is_on_host && entry.site().call.direction == Some(Direction::Send);
    match entry.counterpart() {
        // Gloo retires a message only when it is waited for, and a send need not be.
        Counterpart::Counted(other) if is_on_host => {
            is_overtaken || (is_host_send && !other.state().is_unfinished())
        }
        Counterpart::NotIssued => false,
        _ => is_host_send && is_overtaken,
    }
}

/// Both ends of a captured message stay pending, while later work finishes on both ranks.
pub(super) fn captured_messages(job: &Job, dump: &Dump) -> Vec<usize> {
    let is_captured = |&index: &usize| {
        let entry = job.entry(dump, index);
        if entry.record().role != Role::Message
            || !entry.state().is_pending()
            || entry.site().call.is_on_host()
        {
            return false;
        }
        match entry.counterpart() {
            Counterpart::Counted(other) | Counterpart::Likely(other) => {
                other.state().is_pending() && last_finished(other.dump) > Some(other.index)
            }
            _ => false,
        }
    };
    if dump.sites.iter().all(|site| site.peer.is_none()) {
        return Vec::new();
    }
    (0..last_finished(dump).unwrap_or(0)).filter(is_captured).collect()
}

fn is_waited_for(entry: Entry, is_overtaken: bool) -> bool {
    if entry.record().role != Role::Message {
        return true;
    }
    let is_host_send =
        entry.site().call.is_on_host() && entry.site().call.direction == Some(Direction::Send);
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

/// A last entry that may have failed, and not finished, for want of a rank that has no dump.
fn doubtful_last(job: &Job, dump: &Dump, furthest: &[u32]) -> Option<Blocker> {
    let index = dump.len().checked_sub(1)?;
    let entry = job.entry(dump, index);
    let group = entry.group();
    let may_lack_a_rank = match entry.peer() {
        Some(peer) => job.dump(peer).is_none(),
        None if group.members_are_known => {
            job.missing.iter().any(|rank| group.members.binary_search(rank).is_ok())
        }
        None => !job.missing.is_empty(),
    };
    // On a host, a call fails at once when a peer's connection closes.
    let may_have_failed = entry.state() == State::Retired || entry.site().call.is_on_host();
    if !may_have_failed || !may_lack_a_rank {
        return None;
    }
    let is_cleared =
        entry.is_collective() && furthest[entry.site().group.0 as usize] > entry.number();
    (!is_cleared).then_some(Blocker { index, is_first: true, is_sure: false })
}
