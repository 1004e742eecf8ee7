//! A call that one side left out, or added, shows as the same calls at shifted numbers.
//!
//! Such calls can go on pairing with the wrong ones for long, if their sizes happen to agree.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::agreement::{Disagreement, Subject, number_of, operations};
use super::keys;
use crate::model::{Dump, GroupId, Job};

/// The most calls that are looked for as one gap.
const LONGEST_GAP: usize = 32;
/// In a job that has not stopped, it takes this many shifted calls to rule out chance.
const LEAST_WITHOUT_A_STOP: usize = 6;
const MOST_CLASSES: usize = 16;

/// One rank's calls in the group, from the first number that all dumps still have.
struct Calls<'a> {
    dump: &'a Dump,
    indexes: Vec<u32>,
    keys: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Gap {
    /// Where the two sequences part.
    start: usize,
    calls: usize,
    /// Whether the odd ranks lack the calls. If not, they added them.
    is_lacking: bool,
}

/// `until` is the first number at which the calls cannot pair. A gap must start by then.
pub(super) fn find(job: &Job, group: GroupId, until: Option<u32>) -> Option<Disagreement<'_>> {
    let classes = classes(job, group)?;
    shift(job, &classes, until).or_else(|| swap(job, &classes).filter(|_| until.is_none()))
}

fn shift<'a>(
    job: &'a Job,
    classes: &[Vec<Calls<'a>>],
    until: Option<u32>,
) -> Option<Disagreement<'a>> {
    let usual = &classes[0][0];
    let has_stopped = until.is_some() || job.dumps.iter().any(|dump| !dump.blockers.is_empty());
    let (gap, odd) = (classes[1..].iter())
        .filter_map(|class| Some((find_gap(&class[0].keys, &usual.keys)?, &class[0])))
        .min_by_key(|(gap, _)| gap.start)?;

    let number = usual.dump.records[usual.indexes[gap.start] as usize].number;
    // A gap of a whole turn of the loop, or one call from another line, leaves the rest in step.
    let after = |calls: &Calls| calls.keys.len().saturating_sub(gap.start + gap.calls);
    let pairs = odd.keys.iter().zip(&usual.keys).skip(gap.start + gap.calls);
    let out_of_step = pairs.filter(|(ours, theirs)| ours != theirs).count();
    let is_long = gap.start >= LEAST_WITHOUT_A_STOP
        && out_of_step >= LEAST_WITHOUT_A_STOP
        && after(odd).min(after(usual)) >= 2 * gap.calls
        && classes.len() == 2;
    // The side that lacks calls ends early, or the two meet in calls that cannot pair.
    let has_ended_early = match gap.is_lacking {
        true => odd.keys.len() < usual.keys.len(),
        false => odd.keys.len() > usual.keys.len(),
    };
    let explains_the_stop =
        has_stopped && (has_ended_early || (until.is_some() && out_of_step > 0));
    if until.is_some_and(|until| number > until) || !(explains_the_stop || is_long) {
        return None;
    }

    let side = |like: &Calls<'a>| {
        let all = classes.iter().flatten();
        let alike = all.filter(|calls| calls.keys.get(gap.start) == like.keys.get(gap.start));
        alike
            .map(|calls| job.entry(calls.dump, calls.indexes[gap.start] as usize))
            .collect::<Vec<_>>()
    };
    let mut sides = vec![side(usual), side(odd)];
    let mut lacking_side = usize::from(gap.is_lacking);
    if sides[1].len() > sides[0].len() {
        sides.reverse();
        lacking_side = 1 - lacking_side;
    }
    let subject = Subject::Shift { lacking_side, calls: gap.calls };
    Some(Disagreement { subject, sides, is_live: explains_the_stop })
}

/// Two calls that a few ranks made in the other order, and that paired since their sizes agree.
fn swap<'a>(job: &'a Job, classes: &[Vec<Calls<'a>>]) -> Option<Disagreement<'a>> {
    let [usual, odd] = classes else { return None };
    // Ranks that take turns as the root of a broadcast look like this, but each in its own way.
    if usual.len() < 3.max(2 * odd.len()) {
        return None;
    }
    let (ours, theirs) = (&odd[0].keys, &usual[0].keys);
    let start = ours.iter().zip(theirs).position(|(own, other)| own != other)?;
    let is_swapped =
        ours.get(start + 1)? == &theirs[start] && theirs.get(start + 1)? == &ours[start];
    let side = |class: &[Calls<'a>]| {
        let entry =
            |calls: &Calls<'a>| Some(job.entry(calls.dump, *calls.indexes.get(start)? as usize));
        class.iter().filter_map(entry).collect()
    };
    is_swapped.then(|| Disagreement {
        subject: Subject::Swap,
        sides: vec![side(usual), side(odd)],
        is_live: false,
    })
}

/// Members whose calls are the same as far as they go, the largest class first. Each class begins
/// with the member that got furthest. `None` if there is only one.
fn classes(job: &Job, group: GroupId) -> Option<Vec<Vec<Calls<'_>>>> {
    let first_number =
        |dump: &Dump| operations(dump, group).next().map(|members| number_of(dump, members));
    if !job.members(group).all(|dump| dump.is_unbroken) {
        return None;
    }
    let from = job.members(group).filter_map(first_number).max()?;
    let dumps: Vec<&Dump> = job.members(group).collect();
    let mut all: Vec<Calls> = dumps.par_iter().map(|dump| calls(dump, group, from)).collect();
    all.sort_by_key(|calls| Reverse(calls.keys.len()));

    let mut classes: Vec<Vec<Calls>> = Vec::new();
    for calls in all.into_iter().filter(|calls| !calls.keys.is_empty()) {
        let fitting = classes.iter_mut().filter(|class| class[0].keys.starts_with(&calls.keys));
        if let Some(class) = fitting.max_by_key(|class| class.len()) {
            class.push(calls);
        } else if classes.len() < MOST_CLASSES {
            classes.push(vec![calls]);
        }
    }
    classes.sort_by_key(|class| Reverse(class.len()));
    (classes.len() > 1).then_some(classes)
}

fn calls(dump: &Dump, group: GroupId, from: u32) -> Calls<'_> {
    let firsts = operations(dump, group).map(|members| members[0]);
    let indexes: Vec<u32> =
        firsts.skip_while(|&index| dump.records[index as usize].number < from).collect();
    Calls { dump, keys: keys::of_entries(dump, &indexes), indexes }
}

/// The earliest and then the shortest gap after which the sequences agree to their end.
fn find_gap(odd: &[u64], usual: &[u64]) -> Option<Gap> {
    let mut gaps = Vec::new();
    for calls in 1..=LONGEST_GAP {
        gaps.extend(start_of_gap(odd, usual, calls).map(|start| Gap {
            start,
            calls,
            is_lacking: true,
        }));
        gaps.extend(start_of_gap(usual, odd, calls).map(|start| Gap {
            start,
            calls,
            is_lacking: false,
        }));
    }
    // In a loop, to lack one call is to add all the others. The side that ends early lacks them.
    let contradicts_lengths = |gap: &Gap| gap.is_lacking == (odd.len() > usual.len());
    gaps.into_iter().min_by_key(|gap| (gap.start, gap.calls, contradicts_lengths(gap)))
}

/// Where `lacking` starts to run `calls` ahead of `full`, having agreed with it just before.
fn start_of_gap(lacking: &[u64], full: &[u64], calls: usize) -> Option<usize> {
    let end = lacking.len().min(full.len().checked_sub(calls)?);
    let shifted = (0..end).rev().take_while(|&index| lacking[index] == full[index + calls]).count();
    let start = (end - shifted..end).find(|&index| lacking[index] != full[index])?;
    (start > 0 && lacking[start - 1] == full[start - 1]).then_some(start)
}
