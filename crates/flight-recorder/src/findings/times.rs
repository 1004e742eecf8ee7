//! When a job stopped, and for how long.

use std::time::Duration;

use super::Stop;
use crate::graph::Wait;
use crate::model::{Entry, Job, State};
use crate::program::Late;

/// A shorter stand is only the calls that a host had queued.
const LEAST_STAND: Duration = Duration::from_secs(1);

pub(super) fn stop(job: &Job, waits: &[Wait], late: &[Late]) -> Option<Stop> {
    let blocked =
        waits.iter().flat_map(|wait| &wait.blocked).filter(|(_, blocker)| blocker.is_sure);
    let unfinished = blocked.map(|(entry, _)| *entry).chain(late.iter().map(|late| late.peer));
    let entries: Vec<Entry> = unfinished.filter(|entry| !entry.created().is_zero()).collect();
    let first = entries.iter().min_by_key(|entry| entry.created())?;
    let stands =
        entries.iter().map(|&entry| stood_for(entry)).chain(late.iter().map(|late| late.by));
    // Our clock may differ from the job's, so only the time between two looks is sure.
    let between_looks =
        job.live.as_ref().filter(|_| job.motion.is_some()).map(|live| live.interval);
    Some(Stop {
        at: first.created(),
        for_at_least: stands.max().filter(|&stand| stand >= LEAST_STAND).max(between_looks),
        timeout: first.timeout(),
    })
}

/// By the clock of the entry's own rank.
fn stood_for(entry: Entry) -> Duration {
    let last = entry.job.entry(entry.dump, entry.dump.len() - 1);
    let until_abort = entry.completed_after().filter(|_| entry.state() == State::TimedOut);
    last.created().saturating_sub(entry.created()).max(until_abort.unwrap_or_default())
}
