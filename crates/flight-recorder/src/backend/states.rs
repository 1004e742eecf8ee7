//! States that do not mean what they say.

use rustc_hash::FxHashSet;

use crate::model::{Dump, Record, Role, Site, State};

/// No sound operation takes this many nanoseconds, unless it waits for a rank.
const LONG_WAIT: f32 = 20e9;

/// Nanoseconds within which a rank may simply not have got to its next call.
const MOMENT: f32 = 2e9;

/// XCCL and c10d's hook retire an entry as it is queued, so `retired` says nothing of the device.
pub(super) fn retires_at_enqueue(dump: &Dump) -> bool {
    let is_early = |site: &Site| matches!(site.call.backend(), "xccl" | "c10d");
    let mut records = dump.records.iter().filter(|record| record.role != Role::Duplicate);
    dump.sites.iter().any(is_early)
        && records.any(|record| record.state == State::Retired && is_early(dump.site(record)))
}

/// The watchdog retires an operation that failed without marking it `completed`. Or an abort lets
/// its stuck kernel end, and it reads `completed` after all.
pub(super) fn mark_timed_out(dump: &mut Dump) {
    let Some(last_created) = dump.records.last().map(|last| last.created) else { return };
    if !dump.records.iter().any(|record| record.is_retired) {
        return doubt_blocking_wait(dump);
    }
    let timeouts: Vec<f32> = dump.sites.iter().map(timeout).collect();
    for record in &mut dump.records {
        let timeout = timeouts[record.site as usize];
        let is_final = record.completed_at() > Some(last_created);
        let was_given_up = record.state == State::Retired
            && dump.sites[record.site as usize].call.reports_completion();
        if was_given_up || record.completed >= timeout {
            record.state = State::TimedOut;
        } else if is_final && record.completed >= LONG_WAIT.min(timeout / 2.0) {
            // Another operation's time-out may have aborted it, and PyTorch 2.4 gives no time-out.
            record.state = State::Retired;
        }
    }
}

/// With no watchdog, every completion is discovered at the dump, and says nothing of an abort.
/// A host that then stood for a whole time-out was waiting for its last call, at least.
fn doubt_blocking_wait(dump: &mut Dump) {
    let Some(&last) = dump.records.last() else { return };
    let finished = dump.records.iter().rfind(|record| record.state == State::Completed);
    dump.is_fresh = finished.is_some_and(|record| record.completed < MOMENT);
    let was_aborted = last.completed >= timeout(dump.site(&last));
    for record in dump.records.iter_mut().filter(|record| record.state == State::Completed) {
        record.completed = f32::NAN;
        if was_aborted {
            record.state = if record.id == last.id { State::TimedOut } else { State::Retired };
        }
    }
}

/// The watchdog retires a finished entry within 100 ms.
pub(super) fn has_just_finished(dump: &Dump) -> bool {
    let is_new = |record: &Record| {
        record.state == State::Completed && !record.is_retired && record.completed < LONG_WAIT
    };
    dump.records.iter().any(is_new)
}

fn timeout(site: &Site) -> f32 {
    site.timeout.map_or(f32::INFINITY, |timeout| timeout.as_nanos() as f32)
}

/// A device runs a group's collectives in order, and a pair's messages too. So a pending entry
/// with a finished one after it never ran there: it was captured, or its state is stale.
pub(super) fn mark_captured(dump: &mut Dump) {
    let is_queued = |record: &Record| record.state.is_pending() && record.role != Role::Duplicate;
    let Some(first) = dump.records.iter().position(is_queued) else { return };
    let mut finished = FxHashSet::default();
    for index in (first..dump.len()).rev() {
        let record = dump.records[index];
        let site = &dump.sites[record.site as usize];
        let queue = (site.group, record.role == Role::Message, site.peer);
        if record.state == State::Completed && record.role != Role::BatchEnd {
            finished.insert(queue);
        } else if is_queued(&record) && !site.call.is_on_host() && finished.contains(&queue) {
            let is_message = record.role == Role::Message;
            dump.records[index].state = if is_message { State::Captured } else { State::Completed };
        }
    }
}
