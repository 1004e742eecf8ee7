//! Operations that no dumped rank is absent from: a dead rank, a bad device, or the network.

use super::scene::Scene;
use super::suspicion::{Case, Doubt, Suspicion};
use super::undumped;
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
    suspicions.extend(undumped::suspect(scene, &lacking_dumps, has_other_root));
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
    let is_on_device = !wait.entry.site().call.is_on_host();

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
        let has_done_its_part =
            wait.entry.site().call.synchronises && wait.entry.state().is_pending();
        if suspicion.ranks.len() == 1 && is_on_device && has_done_its_part {
            suspicion
        } else {
            suspicion.doubted(Doubt::AnyMember, wait.finished.iter().copied())
        }
    }
}
