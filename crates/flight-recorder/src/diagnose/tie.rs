//! Which side of an evenly split collective is right, where there is a precedent.

use super::habit;
use crate::{Entry, Job, Rank};

/// Returns the side's index, and the reason as a sentence.
pub(super) fn right_side(job: &Job, sides: &[Vec<Entry>]) -> Option<(usize, &'static str)> {
    type Rule = fn(&Job, &[Vec<Entry>]) -> Option<usize>;
    let rules: [(Rule, _); 3] = [
        (by_precedent, " The culprit made the other call from the same line every time before."),
        (by_routine, " The culprit left its own routine, and the others kept theirs."),
        (by_siblings, " Other groups of the same kind agree with the innocent side."),
    ];
    rules.into_iter().find_map(|(rule, reason)| Some((rule(job, sides)?, reason)))
}

fn the_only(sides: &[Vec<Entry>], is_right: impl Fn(&[Entry]) -> bool) -> Option<usize> {
    let mut right = (0..sides.len()).filter(|&side| is_right(&sides[side]));
    right.next().filter(|_| right.next().is_none())
}

/// The same line of code, and tensors that were always the same until now.
fn by_precedent(job: &Job, sides: &[Vec<Entry>]) -> Option<usize> {
    let first = sides[0][0].site();
    let is_same_line = |entry: &Entry| {
        let site = entry.site();
        site.group == first.group
            && site.stack == first.stack
            && site.call.signature.operation == first.call.signature.operation
    };
    if !sides.iter().flatten().all(is_same_line) {
        return None;
    }
    let earlier = || {
        sides
            .iter()
            .flat_map(|side| job.entries(side[0].rank()).take(side[0].index))
            .filter(is_same_line)
    };
    the_only(sides, |side| {
        earlier().count() >= 4
            && earlier().all(|entry| entry.call().signature == side[0].call().signature)
    })
}

fn by_routine(job: &Job, sides: &[Vec<Entry>]) -> Option<usize> {
    let ranks: Vec<Rank> = sides.iter().flatten().map(|entry| entry.rank()).collect();
    let deviants = habit::deviants(job, &ranks);
    let count =
        |side: &[Entry]| side.iter().filter(|entry| deviants.contains(&entry.rank())).count();
    the_only(sides, |side| count(side) == 0 && deviants.len() == ranks.len() - side.len())
}

/// Groups with the same purpose that made the same calls just before.
fn by_siblings(job: &Job, sides: &[Vec<Entry>]) -> Option<usize> {
    let entry = sides[0][0];
    let (own, later) = (entry.group(), entry.record().later_in_batch);
    let call_at = |rank, group, seq| {
        job.collective(rank, group, seq, later).map(|entry| entry.call().signature)
    };
    let before =
        entry.seq().checked_sub(1).and_then(|seq| call_at(entry.rank(), entry.site().group, seq));
    let siblings = (0..).map(crate::model::GroupId).zip(&job.groups).filter(|(_, group)| {
        *group != own
            && group.desc == own.desc
            && !["", "undefined"].contains(&own.desc.as_str())
            && group.members.len() == own.members.len()
    });
    let votes: Vec<_> = siblings
        .flat_map(|(id, group)| group.members.iter().take(2).map(move |&rank| (id, rank)))
        .filter(|&(id, rank)| before.is_none() || call_at(rank, id, entry.seq() - 1) == before)
        .filter_map(|(id, rank)| call_at(rank, id, entry.seq()))
        .collect();
    the_only(sides, |side| {
        votes.len() >= 2 && votes.iter().all(|&vote| vote == side[0].call().signature)
    })
}
