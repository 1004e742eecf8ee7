//! A disagreement in words.

use display_text::counted;

use super::Kind;
use super::evidence::Account;
use super::words::capitalised;
use crate::model::{Difference, Entry, Rank, name_ranks};
use crate::program::{Disagreement, Subject};

const SIDES_SHOWN: usize = 3;

pub(super) fn account<'a>(
    found: &Disagreement<'a>,
    odd_side: Option<usize>,
    by_routine: bool,
) -> Account<'a> {
    let sides = &found.sides;
    let odd = odd_side.unwrap_or(sides.len() - 1);
    let usual = usize::from(odd == 0).min(sides.len() - 1);
    let (own, expected) = (sides[odd][0], sides[usual][0]);
    let place = format!("collective #{} of {}", expected.seq(), expected.group());

    let (kind, mut evidence) = match found.subject {
        Subject::Collective(difference) => {
            let calls = sides
                .iter()
                .take(SIDES_SHOWN)
                .map(|side| format!("{} called {}", names(side), in_full(side[0], sides)));
            let mut evidence = format!("As {place}, {}.", calls.collect::<Vec<_>>().join(", and "));
            if odd_side.is_some() && is_repeated(own, expected) {
                evidence += " The odd call repeats the one before it, which the others did not do.";
                (Kind::ExtraCollective, evidence)
            } else {
                (kind_of(difference), evidence)
            }
        }
        Subject::Message(difference) => {
            let (send, receive) = (sides[0][0], sides[1][0]);
            let evidence = format!(
                "In {}, rank {}'s {} pairs with rank {}'s {}.",
                send.group(),
                send.rank(),
                send.call(),
                receive.rank(),
                receive.call()
            );
            (kind_of(difference), evidence)
        }
        Subject::Totals { sent, expected } => {
            let evidence = format!(
                "In {place}, the members send {sent} elements in all, and expect {expected}."
            );
            (Kind::SizeMismatch, evidence)
        }
        Subject::Swap => {
            let evidence = format!(
                "At {place}, {} made two calls in the opposite order to {}. Their sizes agree, so each paired with the wrong one.",
                names(&sides[odd]),
                names(&sides[usual])
            );
            (Kind::OperationMismatch, evidence)
        }
        Subject::Shift { lacking_side, calls } => {
            let (kind, verb, other_verb) = if lacking_side == odd {
                (Kind::SkippedCollective, "left out", "made")
            } else {
                (Kind::ExtraCollective, "made", "did not make")
            };
            let evidence = format!(
                "At {place}, {} {verb} {} that {} {other_verb}. The calls after that are the same on both sides, and pair with the wrong ones.",
                names(&sides[odd]),
                counted(calls, "call"),
                names(&sides[usual])
            );
            (kind, evidence)
        }
    };
    if by_routine {
        evidence += &format!(
            " {} broke from the usual order of calls there.",
            capitalised(&names(&sides[odd]))
        );
    }
    if !sides.iter().flatten().any(|entry| entry.state().is_unfinished()) && !found.is_live {
        evidence += " The job went on, so its results may be wrong from there.";
    }
    Account { kind, expected: Some(expected), found: (sides.len() > 1).then_some(own), evidence }
}

fn kind_of(difference: Difference) -> Kind {
    match difference {
        Difference::Operation => Kind::OperationMismatch,
        Difference::Size => Kind::SizeMismatch,
        Difference::Dtype => Kind::DtypeMismatch,
    }
}

fn names(side: &[Entry]) -> String {
    let mut ranks: Vec<Rank> = side.iter().map(|entry| entry.rank()).collect();
    ranks.sort_unstable();
    name_ranks(&ranks)
}

/// A call is shown by its inputs. Where the sides differ only in their outputs, those are added.
fn in_full(entry: Entry, sides: &[Vec<Entry>]) -> String {
    let call = entry.call();
    let alike = sides.iter().filter(|side| side[0].call().to_string() == call.to_string());
    if alike.count() > 1 { format!("{call} into {}", call.outputs()) } else { call.to_string() }
}

/// Whether a rank made its last call once more, where the others moved on to another line.
fn is_repeated(own: Entry, expected: Entry) -> bool {
    let before =
        own.job.collective(own.dump, own.site().group, own.record().number.wrapping_sub(1));
    before.is_some_and(|before| before.record().site == own.record().site)
        && own.site().stack != expected.site().stack
}
