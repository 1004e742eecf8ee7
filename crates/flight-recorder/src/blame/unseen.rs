//! Whether ranks that look idle may be waiting in something that is not recorded.

use super::scene::Scene;
use super::suspicion::{Doubt, Suspicion};
use crate::graph::{Root, Wait};
use crate::model::{Dump, GroupId, Rank, Record, Role, Unseen};

/// A group or a route that was first used within this many calls may still be in set-up elsewhere.
const RECENT_CALLS: usize = 32;

/// The suspects are idle and waited for. `idle` are all idle ranks, whether waited for or not.
pub(super) fn weigh<'a, 'b>(
    scene: &Scene<'a, 'b>,
    mut suspicion: Suspicion<'a, 'b>,
    idle: &[Rank],
) -> Suspicion<'a, 'b> {
    let (job, graph) = (scene.job, scene.graph);
    let dumps: Vec<&Dump> = suspicion.ranks.iter().filter_map(|&rank| job.dump(rank)).collect();
    let has_signs = dumps.iter().any(|dump| dump.unseen != Unseen::NoSign);
    let has_more_to_set_up =
        job.groups.len() > 1 || graph.waits.iter().any(|wait| !wait.entry.is_collective());
    let is_setting_up = (has_more_to_set_up && job.dumps.iter().any(has_just_set_up))
        || graph.waits.iter().any(is_in_new_group);
    let missing = || job.missing.iter().copied();

    if idle.len() > 1 {
        if has_signs || is_setting_up || fill_a_group(scene, &suspicion.ranks) {
            suspicion = suspicion.doubted(Doubt::UnseenWait, idle.iter().copied());
        }
        if !job.missing.is_empty() {
            suspicion = suspicion.doubted(Doubt::MissingDumps, missing());
        }
        return scene.doubted_if_stale(suspicion);
    }

    // One idle rank can be the victim only of a second fault or a missing rank, so that takes more.
    let may_wait_unseen =
        has_signs || (is_setting_up && dumps.iter().any(|dump| is_at_first_use(scene, dump)));
    if !may_wait_unseen {
        return suspicion;
    }
    if !job.missing.is_empty() {
        suspicion = suspicion.doubted(Doubt::MissingDumps, missing());
    }
    let others = other_suspects(scene);
    if !others.is_empty() || graph.roots.iter().any(|root| is_other_fault(scene, root)) {
        suspicion = suspicion.doubted(Doubt::UnseenWait, others);
    }
    suspicion
}

/// The blocked ranks that an idle one might be waiting for.
fn other_suspects(scene: &Scene) -> Vec<Rank> {
    let mut others = scene.out_of_routine(&scene.blocked_ranks());
    for wait in &scene.graph.waits {
        if is_in_new_group(wait) && wait.absent.is_empty() {
            others.extend(&wait.waiters);
        }
        // A rank that seems to have timed out may instead have finished, and be idle too.
        let assumed = wait.blocked.iter().filter(|(entry, _)| entry.is_assumed_unfinished());
        others.extend(assumed.map(|(entry, _)| entry.rank()));
    }
    others
}

/// Whether a root holds ranks up with no help from an idle or an undumped rank.
pub(super) fn is_other_fault(scene: &Scene, root: &Root) -> bool {
    match root {
        Root::Idle(_) => false,
        Root::Stalled(waits) => {
            waits.iter().all(|&wait| scene.graph.waits[wait].undumped.is_empty())
        }
        Root::Cycle { .. } => true,
    }
}

/// Gloo makes its connections in `new_group`, where a peer may still be.
fn is_in_new_group(wait: &Wait) -> bool {
    let entry = wait.entry;
    entry.is_first_of_group() && entry.site().call.is_on_host() && !entry.group().members_are_known
}

/// Ranks that work together may wait for each other by other means, such as Gloo beside NCCL.
fn fill_a_group(scene: &Scene, ranks: &[Rank]) -> bool {
    let mut groups = scene.job.groups.iter().filter(|group| group.members.len() > 1);
    groups.any(|group| group.members.iter().all(|rank| ranks.binary_search(rank).is_ok()))
}

/// Whether the rank has never been past its last call, or has a group that it has not used.
fn is_at_first_use(scene: &Scene, dump: &Dump) -> bool {
    let Some((last, earlier)) = dump.records.split_last() else { return true };
    let is_same_line = |record: &Record| {
        dump.site(record).stack == dump.site(last).stack
            && dump.site(record).group == dump.site(last).group
    };
    let is_unused = |id: GroupId| {
        let members = &scene.job.group(id).members;
        members.len() > 1 && members.binary_search(&dump.rank).is_ok() && dump.track(id).is_none()
    };
    let has_unused_group = dump.is_whole && scene.job.comparable_groups().any(is_unused);
    let lacks_a_group = scene.job.dumps.iter().any(|other| other.tracks.len() > dump.tracks.len());
    !earlier.iter().any(is_same_line) || has_unused_group || (lacks_a_group && dump.is_whole)
}

/// A communicator is made before its first entry is recorded, and that waits for every member.
fn has_just_set_up(dump: &Dump) -> bool {
    let is_first_use = |index: usize| {
        let record = &dump.records[index];
        let site = dump.site(record);
        let is_first_message = || {
            let route =
                site.peer.zip(site.call.direction).map(|(peer, way)| (site.group, peer, way));
            dump.is_whole
                && route.is_some_and(|route| dump.messages().on(route).first() == Some(&index))
        };
        match record.role {
            _ if site.call.is_on_host() => false,
            Role::Collective => record.number == 1,
            _ => record.p2p_seq == 1 || is_first_message(),
        }
    };
    let end = dump.blockers.first().map_or(dump.len(), |first| first.index);
    let start = end.saturating_sub(RECENT_CALLS);
    // A call that the rank has since repeated twice is a step or more in the past.
    (start..dump.len()).filter(|&index| is_first_use(index)).any(|index| {
        let site = dump.records[index].site;
        dump.records[index..end.max(index)].iter().filter(|record| record.site == site).count() < 3
    })
}
