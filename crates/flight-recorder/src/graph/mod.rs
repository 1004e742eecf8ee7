//! The fourth stage: who waits for whom, and where those waits end.

mod loose_ends;
mod progress;
mod roots;
mod waits;

pub(crate) use self::loose_ends::LooseEnd;
pub(crate) use self::progress::{LONGEST_SPREAD, Outdated};
pub(crate) use self::roots::Root;
pub use self::waits::Wait;
use crate::model::{Job, Rank};

pub(crate) struct Graph<'a> {
    pub(crate) waits: Vec<Wait<'a>>,
    pub(crate) roots: Vec<Root>,
    /// The dumps that were taken before progress that others show, in the order of their ranks.
    pub(crate) outdated: Vec<Outdated<'a>>,
    /// The ranks that are in no recorded operation, sorted.
    pub(crate) idle: Vec<Rank>,
    /// Only looked for where nobody waits.
    pub(crate) loose_ends: Vec<LooseEnd<'a>>,
}

impl<'a> Graph<'a> {
    pub(crate) fn of(job: &'a Job) -> Self {
        let outdated = progress::outdated(job);
        let mut is_current = vec![true; job.dumps.len()];
        for early in &outdated {
            is_current[job.position(early.rank).unwrap_or_default()] = false;
        }
        let waits = waits::of(job, &is_current);
        let roots = roots::of(job, &waits);
        let current = job.dumps.iter().zip(&is_current).filter(|(_, is_current)| **is_current);
        let idle = current.filter(|(dump, _)| dump.blockers.is_empty()).map(|(dump, _)| dump.rank);
        let idle = idle.collect();
        let is_quiet = waits.is_empty() && outdated.is_empty();
        let loose_ends = if is_quiet { loose_ends::of(job) } else { Vec::new() };
        Self { waits, roots, outdated, idle, loose_ends }
    }

    /// The waits that a rank has not reached.
    pub(crate) fn waits_for(&self, rank: Rank) -> impl Iterator<Item = &Wait<'a>> {
        self.waits.iter().filter(move |wait| wait.absent.binary_search(&rank).is_ok())
    }
}
