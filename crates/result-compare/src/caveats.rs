use std::collections::BTreeSet;
use std::fmt;

use result_tracker::{Origin, Results, Role};

use crate::Pairing;

/// Something that weakens a whole comparison. It displays as a sentence without its full stop.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Caveat {
    /// The values were not paired.
    Unpaired,
    /// They were not, though the files say that they were measured in turn.
    CouldBePaired,
    /// They were, though the files say that they were measured apart.
    MeasuredApart,
    /// The baseline's file says that it is a candidate's, and the other way round.
    Swapped,
    /// The files name different machines.
    OtherMachines,
    /// This many values were left out for want of their other half.
    Unmatched(usize),
    /// The results hold this many different errors.
    Errors(usize),
    /// Attempts failed and were tried again: this many of the baseline's, and of the candidate's.
    Retried(u64, u64),
    /// The results are not of all the shards.
    SomeShards,
    /// The sides of a runnable ran at the same time on one core.
    Together,
    /// The results say this of how they were measured.
    Noted(String),
}

const NOTES_SHOWN: usize = 8;

impl fmt::Display for Caveat {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Unpaired => "the runs are not paired, so drift of the machine cannot be told from a change",
            Self::CouldBePaired => "these results were measured in pairs, and say more if compared as pairs",
            Self::MeasuredApart => "these results were not measured in turn, so drift of the machine cannot be told from a change",
            Self::Swapped => "the baseline was measured as the candidate, and the candidate as the baseline",
            Self::OtherMachines => "the two sides were measured on different machines",
            Self::SomeShards => "these results lack some shards, so they do not speak for the whole suite",
            Self::Together => "the sides ran together on one core, which lengthens every time; go by the change",
            Self::Noted(note) => note,
            Self::Unmatched(count) => return write!(formatter, "values whose pair has no other half were left out: {count}"),
            Self::Retried(old, new) => return write!(formatter, "attempts failed and were tried again: {old} of the baseline, and {new} of the candidate"),
            Self::Errors(count) => return write!(formatter, "the results hold errors ({count}), so runs or values are lacking"),
        })
    }
}

pub(crate) fn find(
    baseline: &Results,
    candidate: &Results,
    pairing: Pairing,
    unmatched: usize,
    errors: usize,
) -> Vec<Caveat> {
    let sides = [baseline.origins(), candidate.origins()];
    let are_known = sides.iter().all(|origins| !origins.is_empty());
    let is_same_in = |fact: fn(&Origin) -> &str| {
        let [old, new] = sides.map(|origins| BTreeSet::from_iter(origins.iter().map(fact)));
        old == new
    };
    let have_roles = |roles: [Role; 2]| {
        are_known
            && (0..2).all(|side| sides[side].iter().all(|origin| origin.role == Some(roles[side])))
    };
    let is_swapped = have_roles([Role::Candidate, Role::Baseline]);
    let have_sides = sides.iter().copied().flatten().all(|origin| origin.role.is_some());
    let is_in_turn = are_known && have_sides && is_same_in(|origin| &origin.started);
    let is_paired = pairing == Pairing::Paired;
    let ran_together = candidate.runnables().iter().any(|runnable| runnable.ran_together);
    let lacks_shards = [baseline, candidate].iter().any(|side| !side.lacking_shards().is_empty());

    let caveats = [
        (!is_paired, Caveat::Unpaired),
        (!is_paired && is_in_turn, Caveat::CouldBePaired),
        (is_paired && are_known && !is_in_turn, Caveat::MeasuredApart),
        (is_swapped, Caveat::Swapped),
        (are_known && !is_same_in(|origin| &origin.machine.host), Caveat::OtherMachines),
        (unmatched > 0, Caveat::Unmatched(unmatched)),
        (errors > 0, Caveat::Errors(errors)),
        (
            baseline.retries() > 0 || candidate.retries() > 0,
            Caveat::Retried(baseline.retries(), candidate.retries()),
        ),
        (lacks_shards, Caveat::SomeShards),
        (ran_together, Caveat::Together),
    ];
    let caveats = caveats.into_iter().filter_map(|(holds, caveat)| holds.then_some(caveat));
    let notes = BTreeSet::from_iter(baseline.notes().iter().chain(candidate.notes()));
    let notes = display_text::first_few(notes.into_iter(), NOTES_SHOWN);
    caveats.chain(notes.into_iter().map(Caveat::Noted)).collect()
}
