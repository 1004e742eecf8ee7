//! Dumps that are older than others. No rank can finish what another has not issued.

use std::time::Duration;

use crate::model::{Counterpart, Direction, Dump, Entry, GroupId, Job, Rank, State};

/// The dumps of a running job are taken within this time.
pub(crate) const LONGEST_SPREAD: Duration = Duration::from_secs(60);
/// Likewise in calls, where the time is not known.
const MOST_CALLS: u32 = 1000;

pub(crate) struct Outdated<'a> {
    pub(crate) rank: Rank,
    /// The rank that has finished what this one has not issued.
    pub(crate) witness: Rank,
    /// The first such operation, if the witness still has its entry.
    pub(crate) entry: Option<Entry<'a>>,
    /// Whether the two dumps are too far apart to be from one look at a running job.
    pub(crate) is_far: bool,
    /// Whether the dump has no entry or counter, as when that rank's recorder is off.
    pub(crate) is_blank: bool,
}

pub(super) fn outdated(job: &Job) -> Vec<Outdated<'_>> {
    let mut found = Vec::new();
    for group in job.comparable_groups() {
        let synchronised = |dump: &Dump| dump.track(group).map_or(0, |track| track.synchronised);
        let Some(witness) = job.members(group).max_by_key(|dump| synchronised(dump)) else {
            continue;
        };
        for dump in job.members(group) {
            if let Some(issued) =
                dump.issued(group).filter(|&issued| issued < synchronised(witness))
            {
                found.push(by_collective(job, dump, witness, group, issued));
            }
        }
    }
    for dump in job.dumps.iter().filter(|dump| dump.sites.iter().any(|site| site.peer.is_some())) {
        for (&(_, peer, direction), indexes) in &dump.messages().by_route {
            let receives = indexes.iter().rev().map(|&index| job.entry(dump, index));
            let unsent =
                receives.take_while(|entry| matches!(entry.counterpart(), Counterpart::NotIssued));
            let entry = unsent.filter(|entry| entry.state() == State::Completed).last();
            if let Some(entry) = entry.filter(|_| direction == Direction::Receive) {
                found.push(Outdated {
                    rank: peer,
                    witness: dump.rank,
                    entry: Some(entry),
                    is_far: is_long_ago(entry),
                    is_blank: job.dump(peer).is_some_and(is_blank),
                });
            }
        }
    }
    found.sort_by_key(|early| (early.rank, !early.is_far, early.witness));
    found.dedup_by_key(|early| early.rank);
    found
}

fn by_collective<'a>(
    job: &'a Job,
    dump: &Dump,
    witness: &'a Dump,
    group: GroupId,
    issued: u32,
) -> Outdated<'a> {
    let entry = job.collective(witness, group, issued + 1);
    let calls = witness.issued(group).unwrap_or(issued) - issued;
    let is_far = entry.map_or(calls > MOST_CALLS.min(issued / 4), is_long_ago);
    Outdated { rank: dump.rank, witness: witness.rank, entry, is_far, is_blank: is_blank(dump) }
}

fn is_blank(dump: &Dump) -> bool {
    dump.len() == 0 && dump.tracks.is_empty()
}

/// By the clock of the entry's own rank.
fn is_long_ago(entry: Entry) -> bool {
    let last = entry.job.entry(entry.dump, entry.dump.len() - 1);
    let limit = entry.timeout().map_or(LONGEST_SPREAD, |timeout| timeout.min(LONGEST_SPREAD));
    last.created().saturating_sub(entry.created()) >= limit
}
