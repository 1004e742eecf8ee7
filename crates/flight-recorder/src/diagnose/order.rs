//! Which ranks of a deadlock chose the wrong order, where there is a precedent.

use rustc_hash::FxHashMap;

use super::habit;
use super::knots::Knot;
use super::twins::{Conduct, Twins};
use super::waits::{Wait, Waits};
use crate::{Entry, Job, Rank};

type Rule<'a> = &'a dyn Fn() -> Option<Vec<Rank>>;

/// `ranks` are the knot's. Returns those at fault, and the reason as a sentence.
pub(super) fn wrong_ranks(
    job: &Job,
    waits: &Waits,
    twins: &Twins,
    knot: &Knot,
    ranks: &[Rank],
) -> Option<(Vec<Rank>, &'static str)> {
    let rules: [(Rule, &str); 5] = [
        (&|| minority(&knot.waits), "Most of the same ranks chose the other order."),
        (
            &|| by_twins(knot, ranks, twins),
            "The culprit alone departs from the other ranks that run the same program.",
        ),
        (
            &|| by_routine(job, waits, knot, twins),
            "The culprit left the order that it kept in earlier steps.",
        ),
        (
            &|| Some(vec![against_the_rest(job, &knot.waits)?]),
            "The other ranks made the same two calls, in the order that the culprit did not keep.",
        ),
        (
            &|| Some(vec![came_early(&knot.waits, twins)?]),
            "The culprit got there in fewer calls than the other ranks that run the same program.",
        ),
    ];
    rules.into_iter().find_map(|(rule, reason)| Some((rule()?, reason)))
}

fn by_twins(knot: &Knot, ranks: &[Rank], twins: &Twins) -> Option<Vec<Rank>> {
    let odd: Vec<Rank> =
        ranks.iter().copied().filter(|&rank| twins.conduct(rank) == Conduct::Deviates).collect();
    // Two twins are outvoted by their own past, if both left a routine that this rank kept.
    let is_vouched_for = |&rank: &Rank| {
        let others = twins.ranks_like(rank).filter(|&twin| twin != rank);
        let others: Vec<Option<Entry>> = others.take(3).map(|twin| knot.place_of(twin)).collect();
        others.len() == 2
            && others.into_iter().all(|own| own.is_some_and(habit::has_left_routine))
            && knot.place_of(rank).is_some_and(habit::is_routine)
    };
    (odd.len() == 1 && !is_vouched_for(&odd[0])).then_some(odd)
}

fn by_routine(job: &Job, waits: &Waits, knot: &Knot, twins: &Twins) -> Option<Vec<Rank>> {
    let newest = |&position: &usize| {
        waits.blockers[position].iter().map(|blocker| blocker.entry).max_by_key(|entry| entry.index)
    };
    let odd =
        habit::deviants(job, &Vec::from_iter(knot.positions.iter().filter_map(newest)), twins);
    // Ranks that go on to something new together may be following the program.
    let is_known = |rank: &Rank| {
        knot.place_of(*rank).is_some_and(|own| {
            let is_alike = |entry: Entry| {
                entry.site().group == own.site().group
                    && entry.call().operation() == own.call().operation()
            };
            job.entries(*rank).take(own.index).any(is_alike)
        })
    };
    let is_few =
        odd.len() == 1 || (odd.len() == 2 && knot.positions.len() >= 4 && odd.iter().all(is_known));
    let is_cleared = |&rank: &Rank| {
        job.entries(rank)
            .next_back()
            .is_some_and(|last| twins.conduct_at(last) == Conduct::Conforms)
    };
    // In a first step, loops pass for routines. Then what the rank is wanted in is new too.
    let is_missed = |rank: &Rank| knot.wait_for(*rank).is_some_and(habit::is_routine);
    (is_few && !odd.iter().any(is_cleared) && odd.iter().all(is_missed)).then_some(odd)
}

/// If all the collectives are among the same ranks: those outside the one that most of them are in.
fn minority(inner: &[&Wait]) -> Option<Vec<Rank>> {
    let members = &inner[0].entry.group().members;
    let largest = inner.iter().max_by_key(|wait| wait.waiters.len())?;
    let is_like_for_like = inner
        .iter()
        .all(|wait| wait.entry.is_collective() && wait.entry.group().members == *members);
    (is_like_for_like && largest.waiters.len() * 2 > members.len() && !largest.absent.is_empty())
        .then(|| largest.absent.clone())
}

/// Two collectives that each lack one rank. If the members of the larger have all made the smaller
/// one's call before it, in their own groups, then the rank that did not is at fault.
fn against_the_rest(job: &Job, inner: &[&Wait]) -> Option<Rank> {
    let [a, b] = inner else { return None };
    let (small, large) = if a.waiters.len() < b.waiters.len() { (a, b) } else { (b, a) };
    let ([odd], true) =
        (&small.absent[..], small.entry.is_collective() && large.entry.is_collective())
    else {
        return None;
    };
    let wanted = habit::step_key(small.entry);
    let has_made_it = |later: &Entry| {
        let keys = habit::step_keys(job, later.dump);
        job.entries(later.rank()).take(later.index).any(|entry| {
            keys[entry.record().site as usize] == wanted && entry.seq() == small.entry.seq()
        })
    };
    let mut others = large.entries.iter().filter(|entry| entry.rank() != *odd);
    (large.waiters.len() > 2 && large.waiters.contains(odd) && others.all(has_made_it))
        .then_some(*odd)
}

/// The one rank that reached a collective a call sooner than its twins, and is waited for in that call.
fn came_early(inner: &[&Wait], twins: &Twins) -> Option<Rank> {
    let mut lacking: FxHashMap<Rank, Vec<&Wait>> = FxHashMap::default();
    for &wait in inner.iter().filter(|wait| wait.absent.len() == 1) {
        lacking.entry(wait.absent[0]).or_default().push(wait);
    }
    let is_early = |wait: &Wait, own: &Entry| {
        let is_twin = |entry: &&Entry| twins.stage(entry.rank()) == twins.stage(own.rank());
        let skipped = lacking
            .get(&own.rank())
            .into_iter()
            .flatten()
            .find(|other| is_twin(&&other.entry) && other.entry.record_id() == own.record_id());
        let Some(skipped) = skipped else { return false };
        let others = wait.entries.iter().filter(is_twin).filter(|entry| entry.rank() != own.rank());
        let leads: Vec<u32> =
            others.map(|entry| entry.record_id().wrapping_sub(own.record_id())).collect();
        let later = leads.iter().filter(|&&lead| lead == 1).count();
        // Stages may pass for twins. Then the call's number must show that it comes in every step.
        let is_routine = own.seq() > 1
            && skipped.entry.is_collective()
            && skipped.entry.seq().is_multiple_of(own.seq());
        later >= 2 && (later == leads.len() || (is_routine && !leads.contains(&0)))
    };
    let mut early =
        inner.iter().flat_map(|wait| wait.entries.iter().filter(|own| is_early(wait, own)));
    early.next().filter(|_| early.next().is_none()).map(|entry| entry.rank())
}
