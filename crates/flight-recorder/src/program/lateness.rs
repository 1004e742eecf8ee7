//! A rank that came to an operation after its peers had timed out in it.
//!
//! Only spans within one rank are compared, so hosts' clocks do not matter.

use std::time::Duration;

use crate::model::{Dump, Entry, Job, Role, State};

pub(crate) struct Late<'a> {
    pub(crate) entry: Entry<'a>,
    /// The same operation on a rank that came in time.
    pub(crate) peer: Entry<'a>,
    pub(crate) by: Duration,
}

pub(crate) fn late_arrivals(job: &Job) -> Vec<Late<'_>> {
    let mut found: Vec<Late> =
        job.dumps.iter().filter_map(|dump| late_arrival(job, dump)).collect();
    // A rank that was waiting for a late one comes late to its next operation.
    let waited: Vec<_> =
        found.iter().map(|late| (late.entry.site().group, late.entry.record().number)).collect();
    found.retain(|late| {
        let before = &late.entry.dump.records[late.entry.index - 1];
        !waited.contains(&(late.entry.dump.site(before).group, before.number))
            || before.role != Role::Collective
    });
    found
}

/// The rank's last long pause, if a peer gave up during it.
fn late_arrival<'a>(job: &'a Job, dump: &'a Dump) -> Option<Late<'a>> {
    let shortest = dump.sites.iter().filter_map(|site| site.timeout).min()?;
    let index = (1..dump.len()).rev().find(|&index| pause_before(dump, index) >= shortest)?;
    // With c10d's hook, the pause comes before the first of a call's two entries.
    let skipped =
        dump.records[index..].iter().take_while(|record| record.role == Role::Duplicate).count();
    if index + skipped == dump.len() || !dump.is_unbroken {
        return None;
    }
    let entry = job.entry(dump, index + skipped);
    let pause = pause_before(dump, index);
    let was_waiting =
        dump.records[..index].iter().rev().take(64).any(|record| record.state == State::TimedOut);
    let timeout = entry.timeout().filter(|_| !was_waiting)?;

    let lead = |peer: &Entry| pause.saturating_sub(pause_before(peer.dump, peer.index));
    let peer = entry.same_operation().into_iter().filter(|&peer| gave_up(peer)).max_by_key(lead)?;
    // The peer's pause may include some waiting of its own, so allow a little less.
    (lead(&peer) >= timeout.mul_f64(0.9)).then(|| Late { entry, peer, by: lead(&peer) })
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
