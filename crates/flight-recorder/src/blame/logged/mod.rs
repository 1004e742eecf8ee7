//! What a log shows: a failure before the time-outs, a call that differs, or a rank that is behind.

mod failures;
mod minority;
mod waits;

use job_log::{Attempt, Failure, Quote, Timeout};

use super::suspicion::{Case, Doubt, Suspicion};
use crate::model::{Job, Rank};

pub(crate) enum Logged<'a> {
    /// Failures of one cause.
    Failures(Vec<&'a Failure>),
    /// The ranks that timed out in one collective, by the call that they made. The most come first.
    Differing(Vec<Vec<(Rank, &'a Timeout)>>),
    /// They have nothing pending, and have not issued what these wait in.
    Behind(Vec<Rank>),
    /// They show no wait, and these do.
    Silent(Vec<Rank>),
    /// Every rank shows a wait.
    AllWaiting {
        is_one_operation: bool,
    },
    /// Only a line of an unknown rank shows one.
    Unplaced(&'a Quote),
    Nothing,
}

pub(super) fn suspect<'a, 'b>(job: &'a Job, log: &'a Attempt) -> Vec<Suspicion<'a, 'b>> {
    let mut suspicions = failures::suspect(job, log);
    let is_certain = |suspicion: &Suspicion| suspicion.doubt.is_none();
    if suspicions.iter().any(is_certain) {
        suspicions.retain(is_certain);
        return suspicions;
    }
    let mut of_waits = minority::suspect(job, log);
    if !of_waits.iter().any(is_certain) {
        of_waits.extend(waits::suspect(job, log, suspicions.is_empty()));
    }
    if of_waits.iter().any(is_certain) {
        of_waits.retain(is_certain);
        return of_waits;
    }
    // A call that differs is a surer sign than a failure that is in doubt, and silence a weaker one.
    let differing =
        of_waits.iter().take_while(|it| matches!(it.case, Case::Logged(Logged::Differing(_))));
    let weaker = of_waits.split_off(differing.count());
    // An end that is in doubt may be a victim's, whose error was caught.
    let is_unproven = |it: &&mut Suspicion| it.doubt == Some(Doubt::UnprovenFailure);
    if let Some(unproven) =
        suspicions.iter_mut().find(is_unproven).filter(|_| weaker.is_empty() && log.has_ended)
    {
        unproven.others.extend((0..job.world_size()).map(Rank));
    }
    of_waits.extend(suspicions);
    of_waits.extend(weaker);
    of_waits
}
