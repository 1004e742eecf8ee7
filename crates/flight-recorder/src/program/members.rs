//! The finished collectives that all dumped members of a group have, side by side.

use super::agreement::operations;
use crate::model::{Dump, GroupId, Job, Record};

pub(super) struct Member<'a> {
    pub(super) dump: &'a Dump,
    /// Its dump's place in the job.
    pub(super) position: usize,
    pub(super) indexes: Vec<usize>,
    pub(super) records: Vec<&'a Record>,
}

/// `None` unless at least two members share at least two collectives.
pub(super) fn of(job: &Job, group: GroupId) -> Option<Vec<Member<'_>>> {
    let mut members = Vec::new();
    for dump in job.members(group) {
        let firsts = operations(dump, group).map(|members| members[0] as usize);
        let indexes =
            firsts.take_while(|&index| !dump.records[index].state.is_unfinished()).collect();
        members.push(Member {
            dump,
            position: job.position(dump.rank)?,
            indexes,
            records: Vec::new(),
        });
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
    /// Whether the rank's very next call is this group's next collective, from the same line.
    pub(super) fn is_repeated(&self, turn: usize) -> bool {
        if self.indexes.get(turn + 1) != Some(&(self.indexes[turn] + 1)) {
            return false;
        }
        let own = self.dump.site(self.records[turn]);
        let next = self.dump.site(self.records[turn + 1]);
        own.stack == next.stack && own.call.signature.operation == next.call.signature.operation
    }

    /// The nanoseconds since the rank's call before this one, in any group.
    pub(super) fn pause_before(&self, turn: usize) -> f64 {
        let before = &self.dump.records[self.indexes[turn].saturating_sub(1)];
        self.records[turn].created.saturating_sub(before.created).max(0) as f64
    }

    /// Likewise until its next call.
    pub(super) fn pause_after(&self, turn: usize) -> f64 {
        match self.dump.records.get(self.indexes[turn] + 1) {
            Some(next) => next.created.saturating_sub(self.records[turn].created).max(0) as f64,
            None => f64::INFINITY,
        }
    }
}
