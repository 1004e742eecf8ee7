//! Ranks that timed out in one collective, and had not made the same call.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use job_log::{Attempt, Group, Timeout};
use rustc_hash::FxHashSet;

use super::Logged;
use crate::blame::suspicion::{Case, Doubt, Suspicion};
use crate::model::{Job, Rank};

/// Every member gives these the same number of elements.
const UNIFORM: [&str; 5] =
    ["ALLREDUCE", "BROADCAST", "REDUCE", "_ALLGATHER_BASE", "_REDUCE_SCATTER_BASE"];
/// These are numbered apart from the collectives, or may be.
const MESSAGES: [&str; 4] = ["SEND", "RECV", "RECVANYSOURCE", "COALESCED"];

type Members<'a> = Vec<(Rank, &'a Timeout)>;

pub(super) fn suspect<'a, 'b>(job: &Job, log: &'a Attempt) -> Vec<Suspicion<'a, 'b>> {
    let mut collectives: BTreeMap<(Option<&Group>, u32), Members> = BTreeMap::new();
    for (&rank, own) in &log.ranks {
        for timeout in own.timeouts.iter().filter(|it| !MESSAGES.contains(&it.operation.as_str())) {
            collectives
                .entry((timeout.group.as_ref(), timeout.seq))
                .or_default()
                .push((Rank(rank), timeout));
        }
    }
    let comparable = collectives.into_values().filter(|members| is_one_group(members));
    comparable.filter_map(|members| weigh(job, members)).collect()
}

/// Several groups can go by one name. In the default group, or a copy, each place is the rank.
fn is_one_group(members: &Members) -> bool {
    if members[0].1.group.as_ref().is_none_or(|group| group.is_private) {
        return members.iter().all(|(rank, timeout)| timeout.place == Some(rank.0));
    }
    let mut places = FxHashSet::default();
    members.iter().all(|(_, timeout)| places.insert(timeout.place))
}

fn weigh<'a, 'b>(job: &Job, members: Members<'a>) -> Option<Suspicion<'a, 'b>> {
    let mut by_call: BTreeMap<_, Members> = BTreeMap::new();
    for &(rank, timeout) in &members {
        let size = timeout.elements.filter(|_| UNIFORM.contains(&timeout.operation.as_str()));
        by_call.entry((&timeout.operation, size)).or_default().push((rank, timeout));
    }
    let mut sides = Vec::from_iter(by_call.into_values());
    if sides.len() < 2 {
        return None;
    }
    sides.sort_by_key(|side| Reverse(side.len()));
    let ranks = |sides: &[Members]| Vec::from_iter(sides.iter().flatten().map(|(rank, _)| *rank));
    let (usual, odd) = (ranks(&sides[..1]), ranks(&sides[1..]));
    let unseen = group_size(job, &members).saturating_sub(members.len());
    let is_tie = usual.len() == sides[1].len();
    let is_named = members[0].1.group.is_some();

    let case = Case::Logged(Logged::Differing(sides));
    Some(if is_tie {
        Suspicion::new(case, usual.into_iter().chain(odd)).doubted(Doubt::Tie, [])
    } else if usual.len() <= odd.len() + unseen || (!is_named && unseen > 0) {
        Suspicion::new(case, odd).doubted(Doubt::UnseenMembers, usual)
    } else {
        Suspicion::new(case, odd)
    })
}

/// No line lists a group's members, so this is the least that fits.
fn group_size(job: &Job, members: &Members) -> usize {
    let of_one = |(_, timeout): &(Rank, &Timeout)| {
        let by_sizes = match (timeout.operation.as_str(), timeout.elements) {
            ("_ALLGATHER_BASE", Some([part, whole]))
            | ("_REDUCE_SCATTER_BASE", Some([whole, part])) => whole.checked_div(part),
            _ => None,
        };
        let is_whole_job = timeout.group.as_ref().is_none_or(Group::is_default);
        let least = if is_whole_job {
            job.world_size()
        } else {
            timeout.place.map_or(0, |place| place + 1)
        };
        by_sizes.unwrap_or(0).min(job.world_size().into()).max(least.into()) as usize
    };
    members.iter().map(of_one).max().unwrap_or(0)
}
