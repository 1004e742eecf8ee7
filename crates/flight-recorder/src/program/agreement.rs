//! Whether a group's members made the same call as each collective.

use std::ops::RangeInclusive;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{shifts, totals};
use crate::model::{CallReader, Difference, Dump, Entry, GroupId, Job};

/// Ranks that made different calls where they must make the same.
pub(crate) struct Disagreement<'a> {
    pub(crate) subject: Subject,
    /// Each rank's entry, with the ranks that agree together. The largest side is first.
    pub(crate) sides: Vec<Vec<Entry<'a>>>,
    /// Whether the job stopped there, as far as the dumps show.
    pub(crate) is_live: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subject {
    Collective(Difference),
    Message(Difference),
    /// The members of an all-to-all send another number of elements than they expect.
    Totals {
        sent: i64,
        expected: i64,
    },
    /// The smaller side made this call and the next in the other order.
    Swap,
    /// One side lacks this many calls that the other made, so its later ones pair wrongly.
    Shift {
        lacking_side: usize,
        calls: usize,
    },
}

/// A rank that meets a wrong call may still queue this many more before it fails.
const CALLS_AFTER_FAILURE: usize = 2;

pub(super) fn of_collectives(job: &Job) -> Vec<Disagreement<'_>> {
    let groups: Vec<GroupId> = job.comparable_groups().collect();
    let first = |&group: &GroupId| {
        let differing = first_difference(job, group);
        let until = differing.as_ref().map(|found| found.sides[0][0].record().number);
        shifts::find(job, group, until)
            .or(differing)
            .or_else(|| totals::unbalanced_all_to_all(job, group))
    };
    groups.par_iter().filter_map(first).collect()
}

/// A dump's collectives in a group, each as its entry or its batch's members.
pub(super) fn operations(dump: &Dump, group: GroupId) -> impl Iterator<Item = &[u32]> {
    let number = |&index: &u32| dump.records[index as usize].number;
    let all = dump.collectives(group).chunk_by(move |a, b| number(a) == number(b));
    // The start of a batch may have left the buffer.
    all.filter(move |members| {
        if members[0] > 0 || dump.is_whole {
            return true;
        }
        let ends =
            [dump.records.first(), dump.records.get(members[members.len() - 1] as usize + 1)];
        let closes_a_batch = |record| dump.site(record).call.closes_a_batch();
        members.len() == 1 && !ends.into_iter().flatten().any(closes_a_batch)
    })
}

fn first_difference(job: &Job, group: GroupId) -> Option<Disagreement<'_>> {
    let dumps: Vec<&Dump> = job.members(group).collect();
    let models = first_of_each_number(&dumps, group);
    let first_of_dump = |&dump: &&Dump| {
        let mut comparer = Comparer::default();
        let differs = |&members: &&[u32]| {
            let model = models.get(&number_of(dump, members));
            model.is_some_and(|&model| comparer.difference((dump, members), model).is_some())
        };
        operations(dump, group).find(differs).map(|members| number_of(dump, members))
    };
    let first = dumps.par_iter().filter_map(first_of_dump).min()?;
    Some(take_sides(job, group, first))
}

/// Each collective, as the lowest rank that has it issued it.
fn first_of_each_number<'a>(dumps: &[&'a Dump], group: GroupId) -> FxHashMap<u32, Operation<'a>> {
    let mut models = FxHashMap::default();
    // Most dumps hold no number that an earlier one lacks, and need not be read for this.
    let mut unbroken_run = None::<RangeInclusive<u32>>;
    for &dump in dumps {
        let all = dump.collectives(group);
        let Some(last) = all.last() else { continue };
        let ends = [number_of(dump, all), number_of(dump, &[*last])];
        if unbroken_run.as_ref().is_some_and(|run| ends.iter().all(|end| run.contains(end))) {
            continue;
        }
        for members in operations(dump, group) {
            models.entry(number_of(dump, members)).or_insert((dump, members));
        }
        let known = (ends[0]..=ends[1]).rev().take_while(|number| models.contains_key(number));
        unbroken_run = known.last().map(|start| start..=ends[1]);
    }
    models
}

pub(super) fn number_of(dump: &Dump, members: &[u32]) -> u32 {
    dump.records[members[0] as usize].number
}

type Operation<'a> = (&'a Dump, &'a [u32]);

/// Compares two ranks' calls.
#[derive(Default)]
struct Comparer([CallReader; 2]);

impl Comparer {
    /// How they differ, and in which member of a batch.
    fn difference(&mut self, ours: Operation, theirs: Operation) -> Option<(Difference, usize)> {
        for (member, (&own, &other)) in ours.1.iter().zip(theirs.1).enumerate() {
            if let Some(difference) =
                self.of_entries((ours.0, own as usize), (theirs.0, other as usize))
            {
                return Some((difference, member));
            }
        }
        (ours.1.len() != theirs.1.len()).then_some((Difference::Operation, 0))
    }

    fn of_entries(&mut self, ours: (&Dump, usize), theirs: (&Dump, usize)) -> Option<Difference> {
        let [own, other] = [ours, theirs].map(|(dump, index)| dump.site(&dump.records[index]));
        let have_same_sizes = || ours.0.sizes.encoded(ours.1) == theirs.0.sizes.encoded(theirs.1);
        let is_same_site = own.call == other.call && own.sizes_vary == other.sizes_vary;
        if is_same_site && (!own.sizes_vary || !own.call.has_shared_sizes() || have_same_sizes()) {
            return None;
        }
        let [own, other] = &mut self.0;
        own.call(ours.0, ours.1).signature.difference(&other.call(theirs.0, theirs.1).signature)
    }
}

fn take_sides<'a>(job: &'a Job, group: GroupId, number: u32) -> Disagreement<'a> {
    const MOST_SIDES: usize = 64;
    let mut sides: Vec<Vec<Operation>> = Vec::new();
    let mut comparer = Comparer::default();
    for dump in job.members(group) {
        let is_it = |members: &&[u32]| number_of(dump, members) == number;
        let Some(members) = operations(dump, group).find(is_it) else { continue };
        let own = (dump, members);
        match sides.iter().position(|side| comparer.difference(side[0], own).is_none()) {
            Some(side) => sides[side].push(own),
            None if sides.len() < MOST_SIDES => sides.push(vec![own]),
            None => sides[MOST_SIDES - 1].push(own),
        }
    }
    sides.sort_by_key(|side| std::cmp::Reverse(side.len()));
    let differences =
        sides[1..].iter().filter_map(|side| comparer.difference(sides[0][0], side[0]));
    let (difference, member) = differences.min().unwrap_or((Difference::Operation, 0));
    let entry = |&(dump, members): &Operation<'a>| {
        job.entry(dump, members[member.min(members.len() - 1)] as usize)
    };
    let sides: Vec<Vec<Entry>> =
        sides.iter().map(|side| side.iter().map(entry).collect()).collect();
    let is_live = sides.iter().flatten().any(|&entry| stopped_at(entry));
    Disagreement { subject: Subject::Collective(difference), sides, is_live }
}

pub(super) fn stopped_at(entry: Entry) -> bool {
    entry.state().is_unfinished() || entry.dump.len() - entry.index <= CALLS_AFTER_FAILURE + 1
}
