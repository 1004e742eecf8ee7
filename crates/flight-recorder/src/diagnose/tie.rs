//! Which side of an evenly split collective is right, where there is a precedent.

use super::habit;
use super::twins::{Conduct, Twins};
use crate::model::Site;
use crate::{Entry, Job};

/// Returns the side's index, and the reason as a sentence.
pub(super) fn right_side(
    job: &Job,
    sides: &[Vec<Entry>],
    twins: &Twins,
) -> Option<(usize, &'static str)> {
    let rules: [(&dyn Fn() -> Option<usize>, &str); 4] = [
        (
            &|| by_twins(sides, twins),
            " Other ranks at the same point of the same program agree with the innocent side.",
        ),
        (
            &|| by_precedent(job, sides),
            " Every other call from that line agrees with the innocent side.",
        ),
        (
            &|| by_routine(job, sides, twins),
            " The culprit left its own routine, and the others kept theirs.",
        ),
        (
            &|| by_rarity(job, sides),
            " The culprit's operation is called nowhere else in the job, and both sides go on alike.",
        ),
    ];
    rules.into_iter().find_map(|(rule, reason)| Some((rule()?, reason)))
}

fn the_only(sides: &[Vec<Entry>], is_right: impl Fn(&[Entry]) -> bool) -> Option<usize> {
    let mut right = (0..sides.len()).filter(|&side| is_right(&sides[side]));
    right.next().filter(|_| right.next().is_none())
}

/// The same line of code, with tensors that are the same everywhere else in the job.
pub(super) fn by_precedent(job: &Job, sides: &[Vec<Entry>]) -> Option<usize> {
    let first = sides[0][0];
    let is_same_line = |site: &Site| {
        job.group(site.group).desc == first.group().desc
            && site.stack == first.site().stack
            && site.call.signature.operation == first.call().signature.operation
    };
    if !sides.iter().flatten().all(|entry| is_same_line(entry.site())) {
        return None;
    }
    let calls = |entries: &mut dyn Iterator<Item = Entry>| -> Vec<_> {
        entries
            .filter(|entry| is_same_line(entry.site()))
            .map(|entry| entry.call().signature)
            .collect()
    };
    let earlier = calls(
        &mut sides
            .iter()
            .map(|side| side[0])
            .flat_map(|entry| job.entries(entry.rank()).take(entry.index)),
    );
    let later = calls(
        &mut sides
            .iter()
            .map(|side| side[0])
            .flat_map(|entry| job.entries(entry.rank()).skip(entry.index + 1)),
    );
    let outsiders =
        job.dumps.iter().filter(|dump| first.group().members.binary_search(&dump.rank).is_err());
    let elsewhere = outsiders
        .flat_map(|dump| &dump.sites)
        .filter(|site| is_same_line(site))
        .map(|site| site.call.signature)
        .collect();
    // The first that has anything to say decides.
    let precedents = [earlier, later, elsewhere].into_iter().find(|calls| calls.len() >= 2)?;
    the_only(sides, |side| precedents.iter().all(|&call| call == side[0].call().signature))
}

fn by_routine(job: &Job, sides: &[Vec<Entry>], twins: &Twins) -> Option<usize> {
    // A routine is one of steps. It knows nothing of sizes and types.
    if sides[0][0].call().signature.operation == sides[1][0].call().signature.operation {
        return None;
    }
    let entries = sides.concat();
    let deviants = habit::deviants(job, &entries, twins);
    let count =
        |side: &[Entry]| side.iter().filter(|entry| deviants.contains(&entry.rank())).count();
    the_only(sides, |side| {
        count(side) == 0
            && deviants.len() == entries.len() - side.len()
            && habit::is_routine(side[0])
    })
}

/// One operation in place of another. Where a call was added or left out, the sides go on
/// differently, and a rare call may well be the right one.
fn by_rarity(job: &Job, sides: &[Vec<Entry>]) -> Option<usize> {
    let [a, b] = sides else { return None };
    let operation = |entry: &Entry| entry.call().signature.operation;
    let rest = |entry: &Entry| -> Vec<_> {
        let later = job.entries(entry.rank()).skip(entry.index + 1);
        later.map(|entry| (entry.seq(), operation(&entry))).collect()
    };
    let (ours, theirs) = (rest(&a[0]), rest(&b[0]));
    let goes_on_alike = !ours.is_empty() && ours == theirs;
    if operation(&a[0]) == operation(&b[0]) || !goes_on_alike {
        return None;
    }
    the_only(sides, |side| {
        let entries = job.dumps.iter().flat_map(|dump| job.entries(dump.rank));
        entries.filter(|entry| operation(entry) == operation(&side[0])).nth(side.len()).is_some()
    })
}

fn by_twins(sides: &[Vec<Entry>], twins: &Twins) -> Option<usize> {
    let all_are =
        |side: &[Entry], conduct| side.iter().all(|entry| twins.conduct(entry.rank()) == conduct);
    let right = the_only(sides, |side| {
        !side.iter().any(|entry| twins.conduct(entry.rank()) == Conduct::Deviates)
    })?;
    let is_clear = (0..sides.len()).all(|side| {
        all_are(&sides[side], if side == right { Conduct::Conforms } else { Conduct::Deviates })
    });
    is_clear.then_some(right)
}
