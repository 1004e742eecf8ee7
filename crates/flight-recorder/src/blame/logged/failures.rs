//! Ranks that raised, ran out of memory, met a device's error or were killed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use job_log::{Attempt, Cause, Failure};

use super::Logged;
use crate::blame::suspicion::{Case, Doubt, Suspicion};
use crate::model::{Job, Rank};

pub(super) fn suspect<'a, 'b>(job: &'a Job, log: &'a Attempt) -> Vec<Suspicion<'a, 'b>> {
    let mut alike: BTreeMap<_, (Vec<&Failure>, Vec<Rank>)> = BTreeMap::new();
    for failure in &log.failures {
        let ranks = ranks(job, log, failure);
        let is_placed =
            failure.rank.is_some() || (failure.cause == Cause::HostFailure && !ranks.is_empty());
        let doubt = if failure.cause == Cause::PortDown {
            Some(Doubt::PortDown)
        } else if !failure.is_first {
            Some(Doubt::LateFailure)
        } else if !is_placed {
            Some(Doubt::UnknownRank)
        } else {
            (!failure.is_proven).then_some(Doubt::UnprovenFailure)
        };
        let (failures, all) =
            alike.entry((!failure.is_first, doubt, Reverse(failure.cause))).or_default();
        failures.push(failure);
        all.extend(ranks);
    }
    let suspicion = |((_, doubt, _), (failures, ranks))| Suspicion {
        doubt,
        ..Suspicion::new(Case::Logged(Logged::Failures(failures)), ranks)
    };
    alike.into_iter().map(suspicion).collect()
}

/// With no rank, a failure is that of one on its host which shows no wait. A port's makes all wait.
fn ranks(job: &Job, log: &Attempt, failure: &Failure) -> Vec<Rank> {
    if let Some(rank) = failure.rank {
        return vec![Rank(rank)];
    }
    let on_host = job.hosts.iter().filter(|(_, host)| Some(*host) == failure.host.as_ref());
    let is_silent = |rank: &Rank| log.ranks.get(&rank.0).is_none_or(|own| !own.is_waiting());
    on_host
        .map(|(rank, _)| *rank)
        .filter(|rank| failure.cause == Cause::PortDown || is_silent(rank))
        .collect()
}
