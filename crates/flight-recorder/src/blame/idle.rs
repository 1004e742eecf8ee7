//! Ranks that are waited for and are in no recorded operation. They may be stuck, finished, or
//! waiting in something that is not recorded.

use super::scene::Scene;
use super::suspicion::{Case, Doubt, Suspicion};
use crate::graph::{Root, Wait};
use crate::model::{Dump, GroupId, Rank, Record, Role, Unseen};
use crate::program::Routine;

/// A group or a route that was first used within this many calls may still be in set-up elsewhere.
const RECENT_CALLS: usize = 32;

/// This many ranks do not all make a call too many.
const CLEAR_MAJORITY: usize = 3;

pub(super) fn suspect<'a, 'b>(scene: &Scene<'a, 'b>) -> Vec<Suspicion<'a, 'b>> {
    let graph = scene.graph;
    let mut awaited = Vec::new();
    for root in &graph.roots {
        if let &Root::Idle(rank) = root {
            awaited.push(rank);
        }
    }
    let in_own_code = |rank: &Rank| scene.is_communicating(*rank) != Some(true);
    let idle: Vec<Rank> = graph.idle.iter().copied().filter(in_own_code).collect();
    let mut suspects: Vec<Rank> = awaited.iter().copied().filter(in_own_code).collect();
    let are_all_communicating = suspects.is_empty();
    if are_all_communicating {
        suspects =
            if idle.is_empty() || awaited.is_empty() { awaited.clone() } else { idle.clone() };
    }

    let context = Context {
        awaited: awaited.len(),
        blocked: scene.blocked_ranks(),
        has_other_root: graph.roots.iter().any(|root| is_other_fault(scene, root)),
        is_setting_up: scene.job.dumps.iter().any(has_just_set_up),
        idle,
    };
    // Ranks that the same operation lacks make one finding.
    let mut by_wait: Vec<(&Wait, Vec<Rank>)> = Vec::new();
    for rank in suspects {
        let Some(wait) = first_wait_for(scene, rank).or_else(|| first_wait_for(scene, awaited[0]))
        else {
            continue;
        };
        match by_wait.iter_mut().find(|(known, _)| std::ptr::eq(*known, wait)) {
            Some((_, ranks)) => ranks.push(rank),
            None => by_wait.push((wait, vec![rank])),
        }
    }
    let suspicion = |(wait, ranks): (&'b Wait<'a>, Vec<Rank>)| {
        if are_all_communicating {
            let suspicion = Suspicion::new(Case::Idle(wait), ranks);
            let is_only_reading = context.idle.len() == 1
                && scene.job.missing.is_empty()
                && !context.has_other_root
                && scene.is_communicating(context.idle[0]) == Some(false);
            if is_only_reading {
                suspicion
            } else {
                suspicion.doubted(Doubt::UnseenWait, awaited.iter().copied())
            }
        } else {
            weigh(scene, &context, wait, ranks)
        }
    };
    by_wait.into_iter().map(suspicion).collect()
}

struct Context {
    /// All idle ranks, whether or not they are waited for.
    idle: Vec<Rank>,
    /// How many of them are.
    awaited: usize,
    blocked: Vec<Rank>,
    has_other_root: bool,
    is_setting_up: bool,
}

/// Whether a root holds ranks up with no help from an idle or an undumped rank.
fn is_other_fault(scene: &Scene, root: &Root) -> bool {
    match root {
        Root::Idle(_) => false,
        Root::Stalled(waits) => {
            waits.iter().all(|&wait| scene.graph.waits[wait].undumped.is_empty())
        }
        Root::Cycle { .. } => true,
    }
}

/// Preferably the one that the rank would have made next, or else the most direct.
fn first_wait_for<'a, 'b>(scene: &Scene<'a, 'b>, rank: Rank) -> Option<&'b Wait<'a>> {
    let graph = scene.graph;
    let last_call = scene.job.entries(rank).next_back();
    let follows_last_call = |wait: &Wait| {
        let before =
            wait.entry.index.checked_sub(1).map(|index| scene.job.entry(wait.entry.dump, index));
        before.zip(last_call).is_some_and(|(before, last)| {
            before.site().stack == last.site().stack && before.site().call == last.site().call
        })
    };
    let order = |wait: &&Wait| {
        let is_running = wait.blocked.iter().any(|(_, blocker)| blocker.is_first);
        let size = wait.entry.is_collective().then(|| wait.entry.group().members.len());
        (!wait.is_sure(), !is_running, !follows_last_call(wait), size)
    };
    let possible =
        || graph.waits.iter().filter(|wait| wait.possible.contains(&rank)).min_by_key(order);
    graph.waits_for(rank).min_by_key(order).or_else(possible)
}

fn weigh<'a, 'b>(
    scene: &Scene<'a, 'b>,
    context: &Context,
    wait: &'b Wait<'a>,
    ranks: Vec<Rank>,
) -> Suspicion<'a, 'b> {
    let job = scene.job;
    let mut suspicion = Suspicion::new(Case::Idle(wait), ranks.iter().copied());
    let other_idle = || context.idle.iter().copied();
    let are_seen_in_own_code =
        ranks.iter().all(|&rank| scene.is_communicating(rank) == Some(false));

    // The idle ranks may have finished, and the waiters have made a call too many.
    let members = &wait.entry.group().members;
    let are_most = |idle: usize, blocked: usize| idle > blocked || (idle == blocked && idle > 1);
    let has_group_majority = wait.absent.len() == 1
        && wait.waiters.len() >= CLEAR_MAJORITY
        && members.len() == wait.waiters.len() + 1;
    let are_most_idle = are_most(context.idle.len(), context.blocked.len()) && !has_group_majority;
    let is_lone_caller = wait.waiters.len() == 1 && wait.behind.is_empty();
    let is_behind_others =
        scene.graph.waits_for(ranks[0]).any(|other| other.waiters != wait.waiters);
    let is_unusual = || {
        scene.precedent.is_new(wait.entry) && scene.precedent.routine(wait.entry) == Routine::Left
    };
    if is_lone_caller && !is_behind_others && is_unusual() {
        if are_most_idle {
            let caller = Suspicion::new(Case::Unanswered(wait), wait.waiters.iter().copied());
            return caller.doubted(Doubt::MostAreIdle, ranks.into_iter().chain(other_idle()));
        }
        suspicion = suspicion.doubted(Doubt::Tie, wait.waiters.iter().copied());
    }
    if are_most_idle && !(are_seen_in_own_code && ranks.len() == 1) {
        let others = wait.waiters.iter().copied().chain(other_idle());
        suspicion = suspicion.doubted(Doubt::MostAreIdle, others);
    }
    if !wait.absent.contains(&ranks[0]) || !wait.is_sure() {
        suspicion =
            suspicion.doubted(Doubt::UnknownPeer, other_idle().chain(job.missing.iter().copied()));
    }
    if are_seen_in_own_code {
        return suspicion;
    }
    // A look at a running job finds idle ranks here and there.
    let are_scattered =
        context.idle.windows(2).filter(|pair| pair[1].0 > pair[0].0 + 1).count() > 1;
    if are_scattered && context.awaited > 2 {
        suspicion = suspicion.doubted(Doubt::MostAreIdle, other_idle());
    }

    let dumps: Vec<&Dump> = ranks.iter().filter_map(|&rank| job.dump(rank)).collect();
    let unseen = dumps.iter().map(|dump| dump.unseen).max().unwrap_or(Unseen::NoSign);
    // Gloo makes its connections in `new_group`, and a peer shows that it has just been there.
    let is_new_group = |wait: &Wait| {
        wait.entry.is_first_of_group()
            && wait.entry.call().is_on_host()
            && !wait.entry.group().members_are_known
    };
    let may_be_setting_up = (context.is_setting_up
        && (job.groups.len() > 1 || !wait.entry.is_collective()))
        || scene.graph.waits.iter().any(is_new_group);
    let may_wait_unseen = unseen != Unseen::NoSign || may_be_setting_up;
    if context.idle.len() > 1 && (may_wait_unseen || is_whole_group_awaited(scene, &ranks)) {
        suspicion = suspicion.doubted(Doubt::UnseenWait, other_idle());
    }
    if context.idle.len() > 1 {
        suspicion = scene.doubted_if_stale(suspicion);
    }
    // One idle rank can be a victim only of a second fault, or of a missing rank, so that takes more.
    let may_be_at_first_use =
        may_be_setting_up && dumps.iter().any(|dump| is_at_first_use(scene, dump));
    let may_wait_for_missing =
        unseen != Unseen::NoSign || may_be_at_first_use || context.idle.len() > 1;
    if may_wait_for_missing && !job.missing.is_empty() {
        suspicion = suspicion.doubted(Doubt::MissingDumps, job.missing.iter().copied());
    }
    if unseen != Unseen::NoSign || may_be_at_first_use {
        let mut others = scene.out_of_routine(&context.blocked);
        let in_new_groups =
            scene.graph.waits.iter().filter(|wait| is_new_group(wait) && wait.absent.is_empty());
        others.extend(in_new_groups.flat_map(|wait| &wait.waiters));
        // A rank that seems to have timed out may instead have finished, and be idle too.
        let blocked = scene.graph.waits.iter().flat_map(|wait| &wait.blocked);
        others.extend(
            blocked
                .filter(|(entry, _)| entry.is_assumed_unfinished())
                .map(|(entry, _)| entry.rank()),
        );
        if context.has_other_root || !others.is_empty() {
            suspicion = suspicion.doubted(Doubt::UnseenWait, others);
        }
    }
    suspicion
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

/// Ranks that work together may wait for each other by other means, such as Gloo beside NCCL.
fn is_whole_group_awaited(scene: &Scene, ranks: &[Rank]) -> bool {
    let is_awaited = |rank: &Rank| {
        scene.graph.roots.iter().any(|root| matches!(root, Root::Idle(idle) if idle == rank))
    };
    scene.job.groups.iter().any(|group| {
        group.members.len() > 1
            && ranks.iter().any(|rank| group.members.binary_search(rank).is_ok())
            && group.members.iter().all(is_awaited)
    })
}
