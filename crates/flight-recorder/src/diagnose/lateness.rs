//! How late a rank comes to a collective, for dumps that have no completion times.
//!
//! All members leave a collective together. So a rank's time from one to the next is what it
//! waited in the first plus its own work, and needs no other rank's clock. A straggler never
//! waits, and stands out as the one rank that is slower than the rest to reach some step.

use rustc_hash::FxHashMap;

use crate::model::GroupId;
use crate::{Entry, Job};

/// For each dump and entry: by how many nanoseconds its span is longer than the group's median.
pub(super) fn of_each_entry(job: &Job) -> Vec<Vec<Option<f64>>> {
    let spans: Vec<Vec<Option<f64>>> =
        job.dumps.iter().map(|dump| spans(job.entries(dump.rank))).collect();
    let place = |entry: Entry| (entry.site().group, entry.seq());
    let mut by_collective: FxHashMap<(GroupId, u32), Vec<f64>> = FxHashMap::default();
    for (dump, spans) in job.dumps.iter().zip(&spans) {
        for (entry, span) in job.entries(dump.rank).zip(spans) {
            by_collective.entry(place(entry)).or_default().extend(span);
        }
    }
    by_collective.values_mut().for_each(|spans| spans.sort_by(f64::total_cmp));

    let of_dump = |(dump, spans): (&crate::Dump, Vec<Option<f64>>)| {
        let mut next_excess: FxHashMap<GroupId, f64> = FxHashMap::default();
        let late = job.entries(dump.rank).zip(spans).rev().map(|(entry, span)| {
            // With two members, one's lateness at a step is the other's at the next.
            let all = Some(&by_collective[&place(entry)]).filter(|all| all.len() > 2)?;
            let excess = span? - all[(all.len() - 1) / 2];
            // A late rank then waits less than the rest. One that had merely been early does not.
            Some(excess.min(-next_excess.insert(entry.site().group, excess)?).max(0.0))
        });
        let mut late: Vec<_> = late.collect();
        late.reverse();
        late
    };
    job.dumps.iter().zip(spans).map(of_dump).collect()
}

/// For each collective, the time since the rank issued the one before it in the same group.
fn spans<'a>(entries: impl Iterator<Item = Entry<'a>>) -> Vec<Option<f64>> {
    let mut previous: FxHashMap<GroupId, i64> = FxHashMap::default();
    let spans = entries.map(|entry| {
        let created = Some(entry.record().created).filter(|_| entry.is_collective())?;
        Some(created.saturating_sub(previous.insert(entry.site().group, created)?) as f64)
    });
    spans.collect()
}
