//! Who shows a wait in the log, and who does not.

use job_log::{Attempt, Symptom, Timeout};

use super::Logged;
use crate::blame::suspicion::{Case, Doubt, Suspicion};
use crate::model::{Job, Rank};

/// If more than one rank in so many is silent, the log is only a part.
const FEW_SILENT: usize = 4;

/// With `must_answer`, there is a suspicion even if nobody waits.
pub(super) fn suspect<'a, 'b>(
    job: &Job,
    log: &'a Attempt,
    must_answer: bool,
) -> Option<Suspicion<'a, 'b>> {
    let of_rank = |rank: Rank| log.ranks.get(&rank.0);
    let timeouts = || log.ranks.values().flat_map(|own| &own.timeouts);
    let is_default =
        |timeout: &Timeout| timeout.group.as_ref().is_some_and(|group| group.is_default());
    let has_other_groups =
        timeouts().any(|timeout| timeout.group.is_some() && !is_default(timeout));

    let counters = log.ranks.values().filter_map(|own| own.counters.as_ref());
    let awaited = timeouts().filter(|it| is_default(it)).map(|it| i64::from(it.seq));
    let furthest = counters.map(|it| it.enqueued).chain(awaited).max().unwrap_or(-1);
    let is_behind = |rank: &Rank| {
        of_rank(*rank)
            .and_then(|own| own.counters.as_ref())
            .is_some_and(|it| it.enqueued < furthest)
    };
    let waits = |rank: &Rank| {
        of_rank(*rank).is_some_and(|own| own.is_waiting() && !(own.came_late() && is_behind(rank)))
    };
    let (waiting, others): (Vec<Rank>, Vec<Rank>) =
        (0..job.world_size()).map(Rank).partition(waits);
    let (behind, unknown): (Vec<Rank>, Vec<Rank>) = others.iter().partition(|rank| is_behind(rank));
    let unknown = likeliest_first(log, unknown);

    if !behind.is_empty() && !waiting.is_empty() {
        let is_partial = log.is_folded || FEW_SILENT * unknown.len() > job.world_size() as usize;
        let are_many = behind.len() > 1 && 2 * behind.len() >= job.world_size() as usize;
        // A rank that is behind may wait for a silent one, in a call that has not timed out.
        let may_be_victim =
            (!unknown.is_empty() && !is_partial) || (has_other_groups && others.len() > 1);
        let suspicion = Suspicion::new(Case::Logged(Logged::Behind(waiting.clone())), behind);
        return Some(if are_many {
            suspicion.doubted(Doubt::MostAreIdle, waiting.into_iter().chain(unknown))
        } else if may_be_victim {
            suspicion.doubted(Doubt::Silence, unknown)
        } else {
            suspicion
        });
    }

    let has_stuck_watchdog = log.ranks.values().any(|own| own.stuck_watchdog.is_some());
    if waiting.is_empty() && !has_stuck_watchdog {
        let case = log.unplaced_symptom.as_ref().map_or(Logged::Nothing, Logged::Unplaced);
        return must_answer
            .then(|| Suspicion::new(Case::Logged(case), []).doubted(Doubt::Silence, []));
    }
    let is_one_operation = is_one_operation(log);
    if others.is_empty() {
        let case = Case::Logged(Logged::AllWaiting { is_one_operation });
        let mut suspicion =
            Suspicion::new(case, waiting.iter().copied()).doubted(Doubt::AnyMember, []);
        suspicion.likeliest = waiters_likeliest_first(log, waiting);
        return Some(suspicion);
    }
    // A silent rank may be innocent, and have been stopped before it could print. Only a watchdog
    // shows that the others all made the same call.
    let doubtful =
        if is_one_operation { Vec::new() } else { waiters_likeliest_first(log, waiting.clone()) };
    let mut suspicion = Suspicion::new(Case::Logged(Logged::Silent(waiting)), others);
    suspicion.likeliest = unknown;
    Some(suspicion.doubted(Doubt::Silence, doubtful))
}

fn is_one_operation(log: &Attempt) -> bool {
    let mut timeouts = log.ranks.values().flat_map(|own| &own.timeouts);
    let Some(first) = timeouts.next() else { return false };
    let is_same = |other: &Timeout| {
        let is_same_group =
            other.group.as_ref().zip(first.group.as_ref()).is_none_or(|(a, b)| a == b);
        is_same_group && (other.seq, &other.operation) == (first.seq, &first.operation)
    };
    timeouts.all(is_same)
}

/// First those that a line points at, then those that did not even answer the signal to dump.
fn likeliest_first(log: &Attempt, mut ranks: Vec<Rank>) -> Vec<Rank> {
    ranks.sort_by_key(|rank| match log.ranks.get(&rank.0) {
        Some(own) if own.reported_absent.is_some() || own.stuck_watchdog.is_some() => 0,
        Some(own) if own.counters.is_some() => 2,
        _ => 1,
    });
    ranks
}

/// A rank that waits somewhere else than most do is the likeliest, and so is one that came so late
/// that its peers were gone.
fn waiters_likeliest_first(log: &Attempt, mut ranks: Vec<Rank>) -> Vec<Rank> {
    let place = |rank: &Rank| {
        let own = &log.ranks[&rank.0];
        let timeout =
            own.timeouts.first().map(|it| (it.group.as_ref().map(|group| &group.name), it.seq));
        let lost_peer = matches!(own.symptom, Some((Symptom::LostPeer, _)));
        (timeout, own.stack.as_ref().filter(|_| timeout.is_none()), lost_peer)
    };
    let mut company = rustc_hash::FxHashMap::default();
    for rank in &ranks {
        *company.entry(place(rank)).or_insert(0) += 1;
    }
    ranks.sort_by_cached_key(|rank| {
        (log.ranks[&rank.0].reported_absent.is_none(), company[&place(rank)])
    });
    ranks
}
