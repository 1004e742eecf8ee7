//! Operations that no dumped rank is absent from: a dead rank, a bad device, or the network.

use rustc_hash::FxHashSet;

use super::scene::Scene;
use super::suspicion::{Case, Doubt, Suspicion};
use crate::graph::{Root, Wait};
use crate::model::{Rank, State};

pub(super) fn suspect<'a, 'b>(scene: &Scene<'a, 'b>) -> Vec<Suspicion<'a, 'b>> {
    let mut suspicions = Vec::new();
    let mut lacking_dumps: Vec<&Wait> = Vec::new();
    let mut has_other_root = false;
    for root in &scene.graph.roots {
        let Root::Stalled(places) = root else {
            has_other_root = true;
            continue;
        };
        let waits: Vec<&Wait> = places.iter().map(|&place| &scene.graph.waits[place]).collect();
        if waits.iter().any(|wait| !wait.undumped.is_empty()) {
            lacking_dumps.extend(waits.into_iter().filter(|wait| !wait.undumped.is_empty()));
        } else {
            has_other_root = true;
            suspicions.push(scene.doubted_if_stale(stalled(scene, &waits)));
        }
    }
    suspicions.extend(undumped(scene, &lacking_dumps, has_other_root));
    suspicions
}

/// `waits` are one operation, or the members of batches that hang together.
fn stalled<'a, 'b>(scene: &Scene, waits: &[&'b Wait<'a>]) -> Suspicion<'a, 'b> {
    let wait = waits.iter().copied().find(|wait| !wait.finished.is_empty()).unwrap_or(waits[0]);
    let waiters = || waits.iter().flat_map(|wait| wait.waiters.iter().copied());
    let in_state = |state: State| -> Vec<Rank> {
        let blocked = waits.iter().flat_map(|wait| &wait.blocked);
        blocked.filter(|(entry, _)| entry.state() == state).map(|(entry, _)| entry.rank()).collect()
    };
    let (started, scheduled) = (in_state(State::Started), in_state(State::Scheduled));
    let is_on_device = !wait.entry.call().is_on_host();

    if !wait.entry.group().members_are_known {
        // Ranks may have given one name to different groups.
        let members = wait.entry.group().members.iter().copied();
        Suspicion::new(Case::Stalled(wait), waiters().chain(members))
            .doubted(Doubt::UnknownPeer, [])
    } else if is_on_device && !started.is_empty() && !scheduled.is_empty() {
        // What holds a device back may be unrecorded work with other ranks, as in a CUDA graph.
        let is_alone =
            scheduled.len() == 1 && scene.graph.roots.len() == 1 && scene.job.missing.is_empty();
        let suspicion = Suspicion::new(Case::Unfinished(wait), scheduled);
        if is_alone {
            suspicion
        } else {
            suspicion.doubted(Doubt::OtherFault, scene.job.missing.iter().copied())
        }
    } else if wait.finished.is_empty() {
        Suspicion::new(Case::Stalled(wait), waiters()).doubted(Doubt::AnyMember, [])
    } else {
        let suspicion = Suspicion::new(Case::Unfinished(wait), waiters());
        // Peers can finish a message or a broadcast whose data the network then loses.
        let has_done_its_part = wait.entry.call().synchronises && wait.entry.state().is_pending();
        if suspicion.ranks.len() == 1 && is_on_device && has_done_its_part {
            suspicion
        } else {
            suspicion.doubted(Doubt::AnyMember, wait.finished.iter().copied())
        }
    }
}

fn undumped<'a, 'b>(
    scene: &Scene<'a, 'b>,
    waits: &[&'b Wait<'a>],
    has_other_root: bool,
) -> Option<Suspicion<'a, 'b>> {
    let job = scene.job;
    let wait = waits.iter().copied().min_by_key(|wait| (!wait.is_sure(), wait.undumped.len()))?;
    let lacking = waits.iter().flat_map(|wait| wait.undumped.iter().copied());
    let mut suspicion = Suspicion::new(Case::Undumped(wait), lacking);
    let missing = || job.missing.iter().copied();
    if has_other_root {
        return Some(suspicion.doubted(Doubt::OtherFault, []));
    }
    if suspicion.ranks.iter().any(|rank| job.damaged.contains(rank)) {
        suspicion = suspicion.doubted(Doubt::Unreadable, missing());
    }
    // A rank without a dump may itself be waiting, for any rank that shows no wait of its own.
    // Ranks that die together are lacked in the same way.
    let directions: FxHashSet<_> =
        waits.iter().filter_map(|wait| wait.entry.call().direction).collect();
    let is_lacked_alike = |rank: &Rank| {
        let own = waits.iter().filter(|wait| wait.undumped == [*rank]);
        own.filter_map(|wait| wait.entry.call().direction).collect::<FxHashSet<_>>() == directions
    };
    let is_one_host = is_like_a_host(&job.missing)
        && !directions.is_empty()
        && job.missing.iter().all(is_lacked_alike);
    if job.missing.len() > 1 && !is_one_host {
        suspicion = suspicion.doubted(Doubt::MissingDumps, missing());
    }
    if !scene.graph.idle.is_empty() {
        suspicion = suspicion.doubted(Doubt::OtherFault, scene.graph.idle.iter().copied());
    }
    if !wait.is_sure() {
        suspicion = suspicion.doubted(Doubt::UnknownPeer, []);
    }
    // A waiter that left its routine may be in a deadlock with it.
    let waiters: Vec<Rank> = waits.iter().flat_map(|wait| wait.waiters.iter().copied()).collect();
    let out_of_routine = scene.out_of_routine(&waiters);
    if !out_of_routine.is_empty() {
        suspicion = suspicion.doubted(Doubt::OtherFault, out_of_routine);
    }
    Some(suspicion)
}

/// Hosts have equally many ranks, which are numbered in a row.
fn is_like_a_host(ranks: &[Rank]) -> bool {
    let (Some(first), Some(last)) = (ranks.first(), ranks.last()) else { return false };
    let count = ranks.len() as u32;
    last.0 - first.0 + 1 == count && first.0 % count == 0 && count <= 16
}
