//! What the dumps and the log say together.

use job_log::Attempt;
use rustc_hash::FxHashSet;

use super::logged::Logged;
use super::suspicion::{Case, Doubt, Suspicion};
use crate::model::{Job, Rank};

type Suspicions<'a, 'b> = Vec<Suspicion<'a, 'b>>;

pub(super) fn join<'a, 'b>(
    job: &Job,
    log: &Attempt,
    of_dumps: Suspicions<'a, 'b>,
    of_log: Suspicions<'a, 'b>,
) -> Suspicions<'a, 'b> {
    let mut of_dumps = Vec::from_iter(of_dumps.into_iter().map(|it| without_waiters(job, log, it)));
    let (by_dumps, by_log) = (culprits(&of_dumps), culprits(&of_log));
    let says_nothing = of_log.iter().all(|it| matches!(it.case, Case::Logged(Logged::Nothing)));
    if says_nothing || (by_log.is_empty() && !by_dumps.is_empty()) {
        return of_dumps;
    } else if by_log.is_empty() {
        return undecided(of_dumps, of_log);
    } else if by_dumps.is_empty() {
        return of_log;
    }
    of_dumps.retain(|suspicion| suspicion.doubt.is_none());
    if by_dumps.is_disjoint(&by_log) {
        return in_conflict(of_dumps, of_log);
    }

    // The log says why a rank failed. Of anything else, the dumps say more.
    let (mut fuller, mut other, named) = if is_failure(&of_log[0]) {
        (of_log, of_dumps, by_log)
    } else {
        (of_dumps, of_log, by_dumps)
    };
    other.retain(|suspicion| !suspicion.ranks.iter().all(|rank| named.contains(rank)));
    fuller.append(&mut other);
    fuller
}

/// The dumps' waits say more than the log's, and the log adds its failures.
fn undecided<'a, 'b>(
    mut of_dumps: Suspicions<'a, 'b>,
    of_log: Suspicions<'a, 'b>,
) -> Suspicions<'a, 'b> {
    of_dumps
        .retain(|it| !matches!(it.case, Case::TooFewDumps | Case::NothingRecorded | Case::Slow(_)));
    if of_dumps.is_empty() {
        return of_log;
    }
    of_dumps.extend(of_log.into_iter().filter(is_failure));
    of_dumps
}

fn in_conflict<'a, 'b>(
    mut of_dumps: Suspicions<'a, 'b>,
    of_log: Suspicions<'a, 'b>,
) -> Suspicions<'a, 'b> {
    // A wrong call can make another rank raise, or crash it.
    if of_dumps
        .iter()
        .any(|it| matches!(it.case, Case::Disagreement { found, .. } if found.is_live))
    {
        of_dumps.extend(of_log.into_iter().map(|it| it.doubted(Doubt::OtherFault, [])));
        return of_dumps;
    }
    of_log.into_iter().chain(of_dumps).map(|it| it.doubted(Doubt::SourcesDisagree, [])).collect()
}

fn is_failure(suspicion: &Suspicion) -> bool {
    matches!(suspicion.case, Case::Logged(Logged::Failures(_)))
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
        shows_no_wait
            && log.ranks.get(&rank.0).is_some_and(|own| own.has_timed_out() && !own.came_late())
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
