//! Ranks that are waited for and are in no recorded operation. They may be stuck, finished, or
//! waiting in something that is not recorded.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::scene::Scene;
use super::suspicion::{Case, Doubt, Suspicion};
use super::{motion, unseen};
use crate::graph::{Root, Wait};
use crate::model::Rank;
use crate::program::Routine;

/// This many ranks do not all make a call too many.
const CLEAR_MAJORITY: usize = 3;

/// Idle ranks are weighed together, since each may explain another.
pub(super) fn suspect<'a, 'b>(scene: &Scene<'a, 'b>) -> Vec<Suspicion<'a, 'b>> {
    let awaited = awaited_ranks(scene);
    let Some(&first_wait) = awaited.values().next() else { return Vec::new() };
    let may_be_in_own_code = |rank: &Rank| scene.is_communicating(*rank) != Some(true);
    let idle: Vec<Rank> = scene.graph.idle.iter().copied().filter(may_be_in_own_code).collect();
    let suspects: Vec<Rank> = awaited.keys().copied().filter(may_be_in_own_code).collect();
    let Some(first) = suspects.first() else {
        let suspicion = behind_tracebacks(scene, &scene.graph.waits[first_wait], &idle);
        let others = suspicion.doubt.map(|_| awaited.keys().copied());
        return vec![Suspicion { others: others.into_iter().flatten().collect(), ..suspicion }];
    };

    let together = weigh(scene, &scene.graph.waits[awaited[first]], suspects, &idle);
    if !matches!(together.case, Case::Idle(_)) {
        return vec![together];
    }
    // Ranks that the same operation lacks make one finding.
    let mut by_wait: BTreeMap<usize, Vec<Rank>> = BTreeMap::new();
    for rank in &together.ranks {
        by_wait.entry(awaited[rank]).or_default().push(*rank);
    }
    let mut suspicions = Vec::new();
    for (place, ranks) in by_wait {
        let wait = &scene.graph.waits[place];
        let is_proven = wait.is_sure() && wait.absent.binary_search(&ranks[0]).is_ok();
        let mut suspicion = Suspicion::new(Case::Idle(wait), ranks);
        suspicion.doubt = together.doubt.or((!is_proven).then_some(Doubt::UnknownPeer));
        suspicion.may_be_running = together.may_be_running;
        suspicions.push(suspicion);
    }
    suspicions.sort_by_key(|suspicion| suspicion.ranks[0]);
    suspicions[0].others = together.others;
    suspicions
}

/// Each idle rank that is waited for, with the place of the wait that shows this best.
fn awaited_ranks(scene: &Scene) -> BTreeMap<Rank, usize> {
    let mut best = BTreeMap::new();
    for root in &scene.graph.roots {
        if let Root::Idle(rank) = root {
            best.insert(*rank, None);
        }
    }
    let mut seen_lists = FxHashSet::default();
    for (place, wait) in scene.graph.waits.iter().enumerate() {
        let is_queued = !wait.blocked.iter().any(|(_, blocker)| blocker.is_first);
        let weaknesses =
            (wait.absent.is_empty(), !wait.is_sure(), is_queued, !wait.entry.is_collective());
        // Of many receives from any source, the first says as much as the rest.
        let is_new = seen_lists.insert((wait.possible.as_ptr(), weaknesses));
        for rank in wait.absent.iter().chain(if is_new { &wait.possible[..] } else { &[] }) {
            let Some(known) = best.get_mut(rank) else { continue };
            let size = wait.entry.group().members.len();
            let own = Some((weaknesses, !is_next_call(scene, wait, *rank), size, place));
            if known.is_none() || own < *known {
                *known = own;
            }
        }
    }
    best.into_iter().filter_map(|(rank, known)| Some((rank, known?.3))).collect()
}

/// Whether the waiter came to its call from the one that `rank` made last.
fn is_next_call(scene: &Scene, wait: &Wait, rank: Rank) -> bool {
    let (Some(index), Some(last)) =
        (wait.entry.index.checked_sub(1), scene.job.entries(rank).next_back())
    else {
        return false;
    };
    let before = scene.job.entry(wait.entry.dump, index);
    before.site().stack == last.site().stack && before.site().call == last.site().call
}

/// By their tracebacks, all the awaited ranks are themselves waiting. `idle` are those that are not.
fn behind_tracebacks<'a, 'b>(
    scene: &Scene<'a, 'b>,
    wait: &'b Wait<'a>,
    idle: &[Rank],
) -> Suspicion<'a, 'b> {
    let suspects = if idle.is_empty() { &wait.absent } else { idle };
    let suspicion = Suspicion::new(Case::Idle(wait), suspects.iter().copied());
    let is_only_reading = matches!(idle, &[only] if scene.is_communicating(only) == Some(false))
        && scene.job.missing.is_empty()
        && !scene.graph.roots.iter().any(|root| unseen::is_other_fault(scene, root));
    if is_only_reading { suspicion } else { suspicion.doubted(Doubt::UnseenWait, []) }
}

/// `wait` is one that the first of the suspects has not reached.
fn weigh<'a, 'b>(
    scene: &Scene<'a, 'b>,
    wait: &'b Wait<'a>,
    suspects: Vec<Rank>,
    idle: &[Rank],
) -> Suspicion<'a, 'b> {
    let mut suspicion = Suspicion::new(Case::Idle(wait), suspects.iter().copied());
    let idle_ranks = || idle.iter().copied();
    let waiters = || wait.waiters.iter().copied();
    let are_seen_in_own_code =
        suspects.iter().all(|&rank| scene.is_communicating(rank) == Some(false));

    // The idle ranks may have finished, and the waiters have made a call too many.
    let blocked = scene.blocked_ranks();
    let is_outvoted = suspects.len() == 1
        && wait.waiters.len() >= CLEAR_MAJORITY
        && wait.waiters.len() + 1 == wait.entry.group().members.len();
    let are_most_idle = idle.len() >= blocked.len() && idle.len() > 1 && !is_outvoted;
    if is_new_to_a_lone_caller(scene, wait, suspects[0]) {
        if are_most_idle {
            let caller = Suspicion::new(Case::Unanswered(wait), waiters());
            return caller.doubted(Doubt::MostAreIdle, suspects.into_iter().chain(idle_ranks()));
        }
        suspicion = suspicion.doubted(Doubt::Tie, waiters());
    }
    if are_most_idle && !(are_seen_in_own_code && suspects.len() == 1) {
        let lacking = scene
            .graph
            .waits
            .iter()
            .filter(|wait| wait.absent.iter().any(|rank| suspects.binary_search(rank).is_ok()));
        let callers = lacking.flat_map(|wait| wait.waiters.iter().copied());
        suspicion =
            suspicion.doubted(Doubt::MostAreIdle, waiters().chain(callers).chain(idle_ranks()));
    }
    if wait.absent.is_empty() || !wait.is_sure() {
        suspicion = suspicion
            .doubted(Doubt::UnknownPeer, idle_ranks().chain(scene.job.missing.iter().copied()));
    }
    if motion::is_usual_wait(scene, wait) {
        suspicion = suspicion.doubted(Doubt::EarlyDump, []);
    }
    if are_seen_in_own_code {
        return suspicion;
    }
    // A look at a running job finds idle ranks here and there.
    let are_scattered = idle.chunk_by(|a, b| b.0 == a.0 + 1).count() > 2;
    if are_scattered && suspects.len() > 2 {
        suspicion = suspicion.doubted(Doubt::MostAreIdle, idle_ranks());
    }
    unseen::weigh(scene, suspicion, idle)
}

/// Whether one rank alone waits for `absent`, in a call that no rank has made before.
fn is_new_to_a_lone_caller(scene: &Scene, wait: &Wait, absent: Rank) -> bool {
    wait.waiters.len() == 1
        && wait.behind.is_empty()
        && scene.graph.waits_for(absent).all(|other| other.waiters == wait.waiters)
        && scene.precedent.is_new(wait.entry)
        && scene.precedent.routine(wait.entry) == Routine::Left
}
