//! How long each rank waits for the others in a group's collectives, and how late it comes.

use super::agreement::operations;
use super::clocks::{self, median};
use crate::model::{Dump, GroupId, Job, Record};

/// Lateness below this many nanoseconds is jitter.
const LEAST_LATENESS: f64 = 2e6;

/// One member's part, in nanoseconds.
pub(super) struct Share {
    pub(super) position: usize,
    pub(super) group: GroupId,
    pub(super) waited: f64,
    /// Each time that it came later than most, with its entry.
    pub(super) late: Vec<(f64, usize)>,
    /// When the first and the last collective that all dumps have were issued.
    pub(super) span: (i64, i64),
    /// Whether these are the device's times, and not the host's.
    pub(super) is_timed: bool,
}

struct Member<'a> {
    dump: &'a Dump,
    indexes: Vec<usize>,
    records: Vec<&'a Record>,
}

pub(super) fn in_group(job: &Job, group: GroupId) -> Vec<Share> {
    let Some(members) = members(job, group) else { return Vec::new() };
    let has_durations =
        |member: &Member| member.records.iter().all(|record| !record.duration.is_nan());
    let is_timed = members.iter().all(has_durations);
    let arrivals: Vec<Vec<f64>> =
        members.iter().map(|member| arrivals(member, &members[0], is_timed)).collect();

    let count = members[0].records.len();
    let (mut last, mut usual) = (Vec::new(), Vec::new());
    let mut column = Vec::new();
    for turn in 0..count {
        column.clear();
        column.extend(arrivals.iter().map(|own| own[turn]));
        last.push(column.iter().copied().fold(f64::MIN, f64::max));
        usual.push(median(&mut column));
    }

    let share = |(member, arrivals): (&Member, &Vec<f64>)| {
        let span = (member.records[0].created, member.records[count - 1].created);
        let position = job.position(member.dump.rank).unwrap_or_default();
        let mut share = Share { position, group, waited: 0.0, late: Vec::new(), span, is_timed };
        // The first may include start-up.
        for turn in 1..count {
            let mut waited = last[turn] - arrivals[turn];
            let mut late = arrivals[turn] - usual[turn];
            if !is_timed && member.is_repeated(turn) {
                // Calls from one line are often queued together, and then one delay shows in each.
                waited -= last[turn + 1] - arrivals[turn + 1];
                late -= (arrivals[turn + 1] - usual[turn + 1]).max(0.0);
            }
            share.waited +=
                if is_timed { waited } else { waited.clamp(0.0, member.pause_after(turn)) };
            if late >= LEAST_LATENESS {
                share.late.push((late, member.indexes[turn]));
            }
        }
        share
    };
    members.iter().zip(&arrivals).map(share).collect()
}

/// When a member came to each collective, on a scale that all members share.
fn arrivals(member: &Member, reference: &Member, is_timed: bool) -> Vec<f64> {
    if is_timed {
        // All leave together, so the one with the shortest duration came last.
        return member.records.iter().map(|record| -f64::from(record.duration)).collect();
    }
    let is_on_host = member.dump.site(member.records[0]).call.is_on_host();
    let offset = clocks::offset(&member.records, &reference.records, is_on_host);
    let origin = reference.records[0].created;
    member
        .records
        .iter()
        .map(|record| record.created.saturating_sub(origin) as f64 - offset)
        .collect()
}

/// The finished collectives that every dumped member has.
fn members(job: &Job, group: GroupId) -> Option<Vec<Member<'_>>> {
    let mut members = Vec::new();
    for dump in job.members(group) {
        let firsts = operations(dump, group).map(|members| members[0] as usize);
        let indexes =
            firsts.take_while(|&index| !dump.records[index].state.is_unfinished()).collect();
        members.push(Member { dump, indexes, records: Vec::new() });
    }
    let number = |member: &Member, index: Option<&usize>| {
        index.map(|&index| member.dump.records[index].number)
    };
    let from = members.iter().map(|member| number(member, member.indexes.first())).max()??;
    let to = members.iter().map(|member| number(member, member.indexes.last())).min()??;
    for member in &mut members {
        let records = &member.dump.records;
        member.indexes.retain(|&index| (from..=to).contains(&records[index].number));
        member.records = member.indexes.iter().map(|&index| &records[index]).collect();
    }
    let count = members[0].records.len();
    let are_aligned = members.iter().all(|member| member.records.len() == count);
    (members.len() > 1 && count > 1 && are_aligned).then_some(members)
}

impl Member<'_> {
    /// Whether the next collective comes from the same line.
    fn is_repeated(&self, turn: usize) -> bool {
        let Some(next) = self.records.get(turn + 1) else { return false };
        let (own, next) = (self.dump.site(self.records[turn]), self.dump.site(next));
        own.stack == next.stack && own.call.signature.operation == next.call.signature.operation
    }

    /// A rank cannot have waited for longer than until its next call.
    fn pause_after(&self, turn: usize) -> f64 {
        match self.dump.records.get(self.indexes[turn] + 1) {
            Some(next) => next.created.saturating_sub(self.records[turn].created).max(0) as f64,
            None => f64::INFINITY,
        }
    }
}
