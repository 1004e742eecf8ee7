//! Which side of a disagreement is the odd one.

use super::suspicion::{Case, Doubt, Suspicion};
use crate::model::{Entry, Rank};
use crate::program::{Disagreement, Precedent, Routine, Subject};

/// A side of this many ranks needs no precedent to outvote one of half its size.
const CLEAR_MAJORITY: usize = 3;
/// A side that is this many times as large is the majority, however many dumps are missing.
const OVERWHELMING: usize = 6;

/// `named` are the ranks that other disagreements show to be odd.
pub(super) fn suspect<'a, 'b>(
    found: &'b Disagreement<'a>,
    precedent: &Precedent,
    named: &[Rank],
) -> Suspicion<'a, 'b> {
    let sides = &found.sides;
    let ranks =
        |sides: &[Vec<Entry>]| sides.iter().flatten().map(|entry| entry.rank()).collect::<Vec<_>>();
    let case = |odd_side, by_routine| Case::Disagreement { found, odd_side, by_routine };
    let undecided = || Suspicion::new(case(None, false), ranks(sides)).doubted(Doubt::Tie, []);
    if sides.len() == 1 {
        return undecided();
    }

    let (most, rest) = (sides[0].len(), ranks(&sides[1..]));
    let outvoted = Suspicion::new(case(Some(1), false), rest.iter().copied());
    // Members without a dump may all be on the smaller side, unless the sample is overwhelming.
    let undumped = undumped_members(sides[0][0]).len();
    let may_be_minority = most <= rest.len() + undumped && most < OVERWHELMING * rest.len();
    let is_clear = most >= 2 * rest.len() && !may_be_minority;
    if is_clear && most >= CLEAR_MAJORITY {
        return outvoted;
    }
    let routines: Vec<Routine> =
        sides.iter().take(2).map(|side| precedent.routine(side[0])).collect();
    if most > rest.len() {
        // A side's ranks are each other's precedent, which is worth no more than their number.
        let has_kept = routines[0] == Routine::Kept
            && (!may_be_minority || precedent.own_routine(sides[0][0]) == Routine::Kept);
        let is_backed = has_kept && routines[1] == Routine::Left;
        let is_contradicted = precedent.own_routine(sides[0][0]) == Routine::Left
            && precedent.own_routine(sides[1][0]) != Routine::Left;
        if !is_contradicted && (is_backed || is_clear) {
            return outvoted;
        }
        let doubt = if may_be_minority { Doubt::MissingDumps } else { Doubt::Tie };
        return outvoted.doubted(doubt, ranks(&sides[..1]));
    } else if sides.len() > 2 {
        return undecided();
    }

    let of_side = |side: usize| Suspicion::new(case(Some(side), true), ranks(&sides[side..=side]));
    let is_named = |side: usize| sides[side].iter().all(|entry| named.contains(&entry.rank()));
    for (odd, other) in [(0, 1), (1, 0)] {
        if is_named(odd) && !is_named(other) {
            return of_side(odd);
        }
    }
    for (odd, other) in [(0, 1), (1, 0)] {
        if routines[odd] != Routine::Left || routines[other] == Routine::Left {
            continue;
        }
        let has_gap =
            matches!(found.subject, Subject::Shift { lacking_side, .. } if lacking_side == odd);
        let is_new = |side: usize| precedent.is_new(sides[side][0]);
        let is_decided =
            routines[other] == Routine::Kept || ((has_gap || is_new(odd)) && !is_new(other));
        return if is_decided {
            of_side(odd)
        } else {
            of_side(odd).doubted(Doubt::Tie, ranks(&sides[other..=other]))
        };
    }
    undecided()
}

/// The members of an entry's group that have no readable dump.
pub(super) fn undumped_members(entry: Entry) -> Vec<Rank> {
    let missing = entry.job.missing.iter().copied();
    missing.filter(|rank| entry.group().members.binary_search(rank).is_ok()).collect()
}
