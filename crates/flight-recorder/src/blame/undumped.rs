//! Operations that lack only ranks without a dump. Those may be dead, or victims whose dumps are lost.

use rustc_hash::{FxHashMap, FxHashSet};

use super::scene::Scene;
use super::suspicion::{Case, Doubt, Suspicion};
use crate::graph::Wait;
use crate::model::{Blocker, Direction, Dump, Rank};
use crate::program::Routine;

/// Only so many absent members of each operation are looked at, to keep large jobs quick.
const MOST_ABSENT: usize = 16;

pub(super) fn suspect<'a, 'b>(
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
        waits.iter().filter_map(|wait| wait.entry.site().call.direction).collect();
    let is_lacked_alike = |rank: &Rank| {
        let own = waits.iter().filter(|wait| wait.undumped == [*rank]);
        own.filter_map(|wait| wait.entry.site().call.direction).collect::<FxHashSet<_>>()
            == directions
    };
    let is_one_host = is_like_a_host(&job.missing)
        && !directions.is_empty()
        && job.missing.iter().all(is_lacked_alike);
    // A host's dumps may not have been collected, but its ranks were all asked.
    let is_silent_host = job.live.is_some() && job.whole_host(&job.missing).is_some();
    if job.missing.len() > 1 && !is_one_host && !is_silent_host {
        suspicion = suspicion.doubted(Doubt::MissingDumps, missing());
    }
    let mut may_be_idle = scene.graph.idle.clone();
    // Neighbours that all lack a dump are reason enough for a send to be left over.
    if job.missing.len() == 1 {
        let senders = job.dumps.iter().filter(|dump| is_only_sending(dump));
        may_be_idle.extend(senders.map(|dump| dump.rank));
    }
    if !may_be_idle.is_empty() {
        suspicion = suspicion.doubted(Doubt::OtherFault, may_be_idle);
    }
    if !wait.is_sure() {
        suspicion = suspicion.doubted(Doubt::MissingDumps, []);
    }
    // A rank that left its routine may have caused a deadlock that holds the missing rank too.
    let waiters: Vec<Rank> = waits.iter().flat_map(|wait| wait.waiters.iter().copied()).collect();
    let mut strayed = scene.out_of_routine(&waiters);
    strayed.extend(scene.out_of_routine(&in_mutual_waits(scene)));
    strayed.extend(lone_unproven_waiter(scene, waits));
    if !strayed.is_empty() {
        suspicion = suspicion.doubted(Doubt::OtherFault, strayed);
    }
    Some(suspicion)
}

/// The ranks that are in one operation, and have not reached another that one of its absent
/// members is in. No third rank can explain that.
fn in_mutual_waits(scene: &Scene) -> Vec<Rank> {
    let mut running: FxHashMap<Rank, &Wait> = FxHashMap::default();
    for wait in &scene.graph.waits {
        let first = wait.blocked.iter().filter(|(_, blocker)| blocker.is_first && blocker.is_sure);
        running.extend(first.map(|(entry, _)| (entry.rank(), wait)));
    }
    let mut ranks = Vec::new();
    for (&rank, wait) in &running {
        // The smaller operation of the two finds the pair.
        for other in wait.absent.iter().take(MOST_ABSENT) {
            if running.get(other).is_some_and(|theirs| theirs.absent.binary_search(&rank).is_ok()) {
                ranks.extend([rank, *other]);
            }
        }
    }
    ranks.sort_unstable();
    ranks.dedup();
    ranks
}

/// If one rank alone waits for a message, it may be that rank which made a wrong call, unless
/// precedent shows that it did not.
fn lone_unproven_waiter(scene: &Scene, waits: &[&Wait]) -> Option<Rank> {
    let blocked = waits.iter().flat_map(|wait| &wait.blocked);
    let mut running = blocked.filter(|(_, blocker)| blocker.is_first).map(|(entry, _)| *entry);
    let entry = running.next()?;
    let is_alone = running.all(|other| other.rank() == entry.rank());
    let is_unproven = !entry.is_collective() && scene.precedent.routine(entry) != Routine::Kept;
    (is_alone && is_unproven).then_some(entry.rank())
}

/// A host need not wait for its sends, so with nothing else pending it may be in its own code.
fn is_only_sending(dump: &Dump) -> bool {
    let is_loose_send = |blocker: &Blocker| {
        let record = &dump.records[blocker.index];
        let call = &dump.site(record).call;
        record.state.is_pending() && call.is_on_host() && call.direction == Some(Direction::Send)
    };
    !dump.blockers.is_empty() && dump.blockers.iter().all(is_loose_send)
}

/// Hosts have equally many ranks, which are numbered in a row.
fn is_like_a_host(ranks: &[Rank]) -> bool {
    let (Some(first), Some(last)) = (ranks.first(), ranks.last()) else { return false };
    let count = ranks.len() as u32;
    last.0 - first.0 + 1 == count && first.0 % count == 0 && count <= 16
}
