//! Training repeats itself, so a rank's own past says what it should do next.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::repeats::{Repeat, repeats};
use super::twins::Twins;
use crate::model::Site;
use crate::{Dump, Entry, Job, Rank};

/// A number that is equal for the same step of the program on any rank.
pub(super) fn step_key(entry: Entry) -> u64 {
    key_of(entry.job, entry.site())
}

/// Likewise for each of a dump's sites.
pub(super) fn step_keys(job: &Job, dump: &Dump) -> Vec<u64> {
    dump.sites.iter().map(|site| key_of(job, site)).collect()
}

fn key_of(job: &Job, site: &Site) -> u64 {
    // Shapes may change from step to step, so they stand in only where there is no stack.
    let sizes = site.call.signature.sizes.filter(|_| site.stack.is_empty());
    FxBuildHasher.hash_one((&job.group(site.group).desc, site.call.operation(), &site.stack, sizes))
}

/// A rank's entries as steps, with the longest earlier repeat of what leads up to each.
pub(super) struct History {
    pub(super) steps: Vec<u64>,
    repeats: Vec<Repeat>,
}

/// An entry that broke a long repeat, in a way that never came again.
#[derive(Clone, Copy)]
pub(super) struct Departure {
    pub(super) index: usize,
    /// The earlier entry that it should have been like.
    pub(super) usual: usize,
}

impl History {
    pub(super) fn of(job: &Job, dump: &Dump) -> Self {
        let keys = step_keys(job, dump);
        // With gaps, neighbours in the dump were not neighbours in the program.
        // Pending entries alone are less than one step.
        let has_past = dump.is_unbroken && dump.pending.len() < dump.len();
        let records = if has_past { &dump.records[..] } else { &[] };
        let steps: Vec<u64> = records.iter().map(|record| keys[record.site as usize]).collect();
        Self { repeats: repeats(&steps), steps }
    }

    /// The earlier entry at the same point of the program as the last one.
    pub(super) fn last_time(&self) -> Option<usize> {
        self.repeats.last().filter(|repeat| repeat.length > 0).map(|repeat| repeat.end)
    }

    /// Whether it went on with something that usually comes later.
    pub(super) fn is_jump(&self, Departure { index, usual }: Departure) -> bool {
        self.steps[usual..index].contains(&self.steps[index])
    }

    pub(super) fn departures(&self) -> Vec<Departure> {
        let mut recurs = vec![0; self.steps.len()];
        for repeat in self.repeats.iter().filter(|repeat| repeat.length > 0) {
            recurs[repeat.end] = recurs[repeat.end].max(repeat.length);
        }
        let departures = (1..self.steps.len()).filter_map(|index| {
            let Repeat { length, end } = self.repeats[index - 1];
            let period = index - 1 - end;
            // A loop within one step also repeats, but does not fill the window.
            let is_habit = length >= period.clamp(2, 8) && 2 * (length + period) >= index;
            let is_broken = self.repeats[index].length <= length && recurs[index] <= length;
            (is_habit && is_broken).then_some(Departure { index, usual: end + 1 })
        });
        departures.collect()
    }
}

/// Whether an entry is the first of its kind on its rank, and broke a routine.
pub(super) fn is_new(entry: Entry) -> bool {
    let history = History::of(entry.job, entry.dump);
    history.departures().iter().any(|departure| departure.index == entry.index)
        && !history.steps[..entry.index].contains(&history.steps[entry.index])
}

/// Whether the rank has come to this entry by the same steps before. Having no past is not enough.
pub(super) fn is_routine(entry: Entry) -> bool {
    let history = History::of(entry.job, entry.dump);
    history.repeats.get(entry.index).is_some_and(|repeat| repeat.length >= 3)
}

/// Whether a rank broke its routine at this entry, or jumped to another part of it in its last two steps.
pub(super) fn has_left_routine(entry: Entry) -> bool {
    let history = History::of(entry.job, entry.dump);
    history.departures().into_iter().any(|departure @ Departure { index, usual }| {
        index == entry.index
            || (history.steps.len() - index <= 2 * (index - usual) && history.is_jump(departure))
    })
}

/// The ranks that left their own routine on the way to these entries, as most of their twins did not.
pub(super) fn deviants(job: &Job, entries: &[Entry], twins: &Twins) -> Vec<Rank> {
    let recent = |entry: &Entry| {
        let history = History::of(job, entry.dump);
        // What a host queued after the entry cannot have led to it.
        let is_recent = |&Departure { index, usual }: &Departure| {
            index <= entry.index && history.steps.len() - index <= 2 * (index - usual) + 8
        };
        let turns = history.departures().into_iter().filter(is_recent).map(
            |departure @ Departure { index, .. }| {
                let turn = [history.steps[index - 1], history.steps[index]];
                let is_jump = history.is_jump(departure);
                (turn, history.steps[..index].windows(2).any(|pair| pair == turn), is_jump)
            },
        );
        (entry.rank(), turns.collect::<Vec<_>>())
    };
    let departed: Vec<_> = entries.par_iter().map(recent).collect();
    let mut verdicts = FxHashMap::default();
    let mut is_odd = |rank: Rank, &(turn, is_familiar, is_jump): &([u64; 2], bool, bool)| {
        if is_familiar {
            return true;
        }
        let (taken, passed) = *verdicts.entry((twins.stage(rank), turn)).or_insert_with(|| {
            let own_stage = takers(job, Vec::from_iter(twins.ranks_like(rank)), turn);
            // Other stages may turn elsewhere, so they count only where no twin can.
            let all = || job.dumps.iter().map(|dump| dump.rank).collect();
            if own_stage.1 > 1 { own_stage } else { takers(job, all(), turn) }
        });
        // A rank that runs a program of its own does not vouch for its own jump.
        taken * 2 <= passed || (passed == 1 && is_jump)
    };
    departed
        .into_iter()
        .filter(|(rank, turns)| turns.iter().any(|turn| is_odd(*rank, turn)))
        .map(|(rank, _)| rank)
        .collect()
}

/// How many ranks have at some time gone from one step to the other, and how many past the first.
fn takers(job: &Job, ranks: Vec<Rank>, [from, to]: [u64; 2]) -> (usize, usize) {
    let votes = ranks.into_par_iter().filter_map(|rank| job.dump(rank)).map(|dump| {
        let keys = step_keys(job, dump);
        let mut onward =
            dump.records.windows(2).filter(|pair| keys[pair[0].site as usize] == from).peekable();
        let has_passed = onward.peek().is_some();
        (usize::from(onward.any(|pair| keys[pair[1].site as usize] == to)), usize::from(has_passed))
    });
    votes.reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1))
}

#[cfg(test)]
#[test]
fn a_departure_is_a_break_in_a_long_repeat_that_does_not_recur() {
    let departures = |text: &str| {
        let steps: Vec<u64> = text.bytes().map(u64::from).collect();
        let found = History { repeats: repeats(&steps), steps }.departures();
        found
            .iter()
            .map(|departure| (departure.index, text.as_bytes()[departure.usual] as char))
            .collect::<Vec<_>>()
    };
    assert_eq!(departures("abcabcabcac"), [(10, 'b')]);
    assert_eq!(departures("aaaabaaaabaaab"), [(13, 'a')]);
    assert_eq!(departures("xyabababcabababcabab"), []);
    assert_eq!(departures("abcdefg"), []);
}
