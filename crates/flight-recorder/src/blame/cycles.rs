//! Ranks that wait for each other. The one at fault is the one that left its routine.

use super::scene::Scene;
use super::suspicion::{Case, Doubt, Suspicion};
use crate::graph::{Root, Wait};
use crate::model::Rank;
use crate::program::Routine;

pub(super) fn suspect<'a, 'b>(scene: &Scene<'a, 'b>) -> Vec<Suspicion<'a, 'b>> {
    let mut suspicions = Vec::new();
    for root in &scene.graph.roots {
        if let Root::Cycle { ranks, waits } = root {
            let waits = waits.iter().map(|&place| &scene.graph.waits[place]).collect();
            suspicions.push(weigh(scene, ranks, waits));
        }
    }
    suspicions
}

fn weigh<'a, 'b>(
    scene: &Scene<'a, 'b>,
    ranks: &[Rank],
    mut waits: Vec<&'b Wait<'a>>,
) -> Suspicion<'a, 'b> {
    let job = scene.job;
    let is_running = |wait: &Wait| wait.blocked.iter().any(|(_, blocker)| blocker.is_first);
    waits.sort_by_key(|wait| {
        (!wait.is_sure(), !is_running(wait), wait.absent.is_empty(), wait.absent.len())
    });
    let everyone = || ranks.iter().chain(&job.missing).copied();
    let wait_for = |rank: Rank| waits.iter().copied().find(|wait| wait.absent.contains(&rank));

    // A rank with no sure wait may be in its own code, which breaks the cycle.
    let is_unsure = |rank: &Rank| {
        job.dump(*rank).is_some_and(|dump| dump.blockers.iter().all(|blocker| !blocker.is_sure))
    };
    let unsure: Vec<Rank> = ranks.iter().copied().filter(is_unsure).collect();
    if let Some(wait) = unsure.iter().find_map(|&rank| wait_for(rank)) {
        let suspicion = Suspicion::new(Case::Idle(wait), unsure.iter().copied());
        let is_only_reading = unsure.len() == 1 && scene.out_of_routine(ranks).is_empty();
        return if is_only_reading {
            suspicion
        } else {
            suspicion.doubted(Doubt::UnseenWait, everyone())
        };
    }

    let on_side_thread = |wait: &&Wait| wait.entry.site().is_on_side_thread;
    if waits.iter().any(on_side_thread) && !waits.iter().all(on_side_thread) {
        let absent = waits.iter().flat_map(|wait| wait.absent.iter().copied());
        return Suspicion::new(Case::Idle(waits[0]), absent).doubted(Doubt::Threads, everyone());
    }

    let routines = scene.routines(ranks);
    let left: Vec<_> = routines.iter().filter(|(_, routine)| *routine == Routine::Left).collect();
    let have_others_kept = routines.iter().all(|(_, routine)| *routine != Routine::Unknown);
    let is_proven = waits.iter().any(|wait| !wait.absent.is_empty() || !wait.behind.is_empty());
    let Some(&&(entry, _)) = left.first() else {
        let doubt = if is_proven { Doubt::Tie } else { Doubt::UnknownPeer };
        let case =
            if is_proven { Case::Cycle { waits, found: None } } else { Case::Stalled(waits[0]) };
        // Those with fewest fellow waiters are the likeliest.
        let mut suspicion = Suspicion::new(case, ranks.iter().copied()).doubted(doubt, everyone());
        suspicion.likeliest = routines.iter().map(|(entry, _)| entry.rank()).collect();
        return suspicion;
    };
    if let Some(place) = waits.iter().position(|wait| wait.absent.contains(&entry.rank())) {
        waits[..=place].rotate_right(1);
    }
    let lacks_a_dump = waits.iter().any(|wait| !wait.undumped.is_empty() && wait.absent.is_empty());
    let suspects = left.iter().map(|(entry, _)| entry.rank());
    let suspicion =
        Suspicion::new(Case::Cycle { waits, found: (left.len() == 1).then_some(entry) }, suspects);
    if left.len() == 1 && have_others_kept && !lacks_a_dump {
        suspicion
    } else {
        suspicion.doubted(Doubt::Tie, everyone())
    }
}
