//! What the dumps and the log say together.

use job_log::Attempt;
use rustc_hash::FxHashSet;

use super::logged::Logged;
use super::suspicion::{Case, Doubt, Suspicion};
use crate::model::{Job, Rank};

pub(super) fn join<'a, 'b>(
    job: &Job,
    log: &Attempt,
    of_dumps: Vec<Suspicion<'a, 'b>>,
    of_log: Vec<Suspicion<'a, 'b>>,
) -> Vec<Suspicion<'a, 'b>> {
    let mut of_dumps = Vec::from_iter(of_dumps.into_iter().map(|it| without_waiters(job, log, it)));
    let (by_dumps, by_log) = (culprits(&of_dumps), culprits(&of_log));
    let is_nothing =
        |suspicion: &Suspicion| matches!(suspicion.case, Case::Logged(Logged::Nothing));
    if of_log.iter().all(is_nothing) || (!by_dumps.is_empty() && by_log.is_empty()) {
        return of_dumps;
    }
    if by_log.is_empty() {
        let shows_a_wait = |it: &Suspicion| {
            !matches!(it.case, Case::TooFewDumps | Case::NothingRecorded | Case::Slow(_))
        };
        of_dumps.retain(shows_a_wait);
        let failed = of_log.into_iter().filter(|it| {
            of_dumps.is_empty() || matches!(it.case, Case::Logged(Logged::Failures(_)))
        });
        let failed = Vec::from_iter(failed);
        return of_dumps.into_iter().chain(failed).collect();
    }

    // A wrong call can make another rank raise, or crash it.
    let is_live_mismatch = |it: &Suspicion| {
        it.doubt.is_none() && matches!(it.case, Case::Disagreement { found, .. } if found.is_live)
    };
    if by_dumps.is_disjoint(&by_log) && of_dumps.iter().any(is_live_mismatch) {
        return of_dumps
            .into_iter()
            .chain(of_log.into_iter().map(|it| it.doubted(Doubt::OtherFault, [])))
            .collect();
    }
    of_dumps.retain(|suspicion| suspicion.doubt.is_none());
    let both = of_log.into_iter().chain(of_dumps);
    if by_dumps.is_empty() || !by_dumps.is_disjoint(&by_log) {
        // Where the log says why a rank is gone or stuck, that it is says nothing more.
        let is_explained = |it: &Suspicion| {
            matches!(it.case, Case::Undumped(_) | Case::Idle(_))
                && it.ranks.iter().all(|rank| by_log.contains(rank))
        };
        let mut both = Vec::from_iter(both);
        let has_failure = matches!(both[0].case, Case::Logged(Logged::Failures(_)));
        both.retain(|it| {
            if has_failure {
                !is_explained(it)
            } else {
                !matches!(it.case, Case::Logged(_))
                    || !it.ranks.iter().all(|rank| by_dumps.contains(rank))
            }
        });
        both
    } else {
        both.map(|suspicion| suspicion.doubted(Doubt::SourcesDisagree, [])).collect()
    }
}

fn culprits(suspicions: &[Suspicion]) -> FxHashSet<Rank> {
    let certain =
        suspicions.iter().filter(|it| it.doubt.is_none() && !matches!(it.case, Case::Slow(_)));
    certain.flat_map(|suspicion| suspicion.ranks.iter().copied()).collect()
}

/// A rank that timed out was alive and waiting, whatever its dump or the lack of one suggests.
fn without_waiters<'a, 'b>(
    job: &Job,
    log: &Attempt,
    mut suspicion: Suspicion<'a, 'b>,
) -> Suspicion<'a, 'b> {
    if !matches!(suspicion.case, Case::Undumped(_) | Case::Idle(_)) {
        return suspicion;
    }
    let is_cleared = |rank: &Rank| {
        let shows_no_wait = job.dump(*rank).is_none_or(|dump| dump.blockers.is_empty());
        shows_no_wait && log.ranks.get(&rank.0).is_some_and(|own| own.has_timed_out())
    };
    if suspicion.ranks.iter().all(is_cleared) {
        // A rank that came very late times out too, so it stays a candidate.
        let silent = (0..job.world_size())
            .filter(|rank| log.ranks.get(rank).is_none_or(|own| !own.is_waiting()));
        return suspicion.doubted(Doubt::TimedOutToo, silent.map(Rank));
    }
    suspicion.ranks.retain(|rank| !is_cleared(rank));
    suspicion.likeliest.retain(|rank| !is_cleared(rank));
    suspicion.others.retain(|rank| !is_cleared(rank));
    let is_only_one = suspicion.ranks.len() == 1
        && suspicion.others.iter().all(|rank| *rank == suspicion.ranks[0]);
    let is_sure =
        matches!(suspicion.case, Case::Undumped(wait) | Case::Idle(wait) if wait.is_sure());
    if is_only_one && is_sure && suspicion.doubt == Some(Doubt::MissingDumps) {
        suspicion.doubt = None;
    }
    suspicion
}
