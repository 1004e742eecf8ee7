//! Which side of a disagreement is the odd one.

use super::suspicion::{Case, Doubt, Suspicion};
use crate::model::{Entry, Rank};
use crate::program::{Disagreement, Precedent, Routine, Subject};

/// A side of this many ranks needs no precedent to outvote one of half its size.
const CLEAR_MAJORITY: usize = 3;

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
    if most >= CLEAR_MAJORITY && most >= 2 * rest.len() {
        return outvoted;
    }
    let routines: Vec<Routine> =
        sides.iter().take(2).map(|side| precedent.routine(side[0])).collect();
    if most > rest.len() {
        let is_backed = routines[0] == Routine::Kept && routines[1] == Routine::Left;
        let is_contradicted = precedent.own_routine(sides[0][0]) == Routine::Left
            && precedent.own_routine(sides[1][0]) != Routine::Left;
        let is_decided = !is_contradicted && (is_backed || most >= 2 * rest.len());
        return if is_decided {
            outvoted
        } else {
            outvoted.doubted(Doubt::Tie, ranks(&sides[..1]))
        };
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
