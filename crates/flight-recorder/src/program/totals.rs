//! In an all-to-all each member's sizes are its own affair, but all that is sent must be expected.

use rayon::prelude::*;

use super::agreement::{Disagreement, Subject, number_of, operations};
use crate::model::{CallReader, Dump, Entry, GroupId, Job};

/// Of one collective, over the members that have it.
#[derive(Clone, Copy, Default)]
struct Totals {
    members: usize,
    sent: i64,
    expected: i64,
}

pub(super) fn unbalanced_all_to_all(job: &Job, group: GroupId) -> Option<Disagreement<'_>> {
    let first = job.members(group).next()?;
    if !job.group(group).members_are_known
        || !first.sites.iter().any(|site| site.call.is_all_to_all)
    {
        return None;
    }
    let is_all_to_all =
        |members: &&[u32]| first.site(&first.records[members[0] as usize]).call.is_all_to_all;
    let numbers = Vec::from_iter(
        operations(first, group).filter(is_all_to_all).map(|members| number_of(first, members)),
    );
    let none = || vec![Totals::default(); numbers.len()];
    let dumps = Vec::from_iter(job.members(group));
    let totals =
        dumps.par_iter().fold(none, |totals, dump| with_dump(totals, &numbers, dump, group));
    let totals = totals.reduce(none, |a, b| a.into_iter().zip(b).map(|(a, b)| a.plus(b)).collect());

    let size = job.group(group).members.len();
    let recorded = numbers
        .iter()
        .zip(totals)
        .filter(|(_, it)| it.members == size && it.sent > 0 && it.expected > 0);
    let (balanced, unbalanced): (Vec<_>, Vec<_>) =
        recorded.partition(|(_, it)| it.sent == it.expected);
    let &(&number, Totals { sent, expected, .. }) = unbalanced.first()?;
    let entries: Vec<Entry> =
        dumps.iter().filter_map(|dump| job.collective(dump, group, number)).collect();
    // Some versions record only the first tensor of a list, and then finished calls do not add up.
    let is_exception = unbalanced.len() == 1 && !balanced.is_empty();
    let is_live = entries.iter().any(|entry| entry.state().is_unfinished());
    let subject = Subject::Totals { sent, expected };
    (is_live || is_exception).then(|| Disagreement { subject, sides: vec![entries], is_live })
}

/// `numbers` rise, as the dump's own do.
fn with_dump(mut totals: Vec<Totals>, numbers: &[u32], dump: &Dump, group: GroupId) -> Vec<Totals> {
    let mut calls = CallReader::default();
    let mut own = dump.collectives(group).iter().map(|&index| index as usize).peekable();
    for (total, &number) in totals.iter_mut().zip(numbers) {
        while own.next_if(|&index| dump.records[index].number < number).is_some() {}
        if let Some(index) = own.next_if(|&index| dump.records[index].number == number) {
            let call = calls.call(dump, index);
            *total = total.plus(Totals {
                members: 1,
                sent: call.inputs().elements(),
                expected: call.outputs().elements(),
            });
        }
    }
    totals
}

impl Totals {
    fn plus(self, other: Self) -> Self {
        Self {
            members: self.members + other.members,
            sent: self.sent.saturating_add(other.sent),
            expected: self.expected.saturating_add(other.expected),
        }
    }
}
