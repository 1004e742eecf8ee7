//! The third stage: what each rank's program does, and where ranks that should agree do not.
//!
//! Ranks are alike if their groups and their sequences of calls are. Descriptions play no part.

mod agreement;
mod clocks;
mod keys;
mod lateness;
mod members;
mod messages;
mod pace;
mod routine;
mod shifts;
mod totals;
mod waiting;

pub(crate) use self::agreement::{Disagreement, Subject};
pub(crate) use self::lateness::{Late, late_arrivals};
pub(crate) use self::pace::{Slow, slow_ranks};
pub(crate) use self::routine::{Precedent, Routine};
use crate::model::Job;

/// The first disagreement in each group, and on each route of messages.
pub(crate) fn disagreements(job: &Job) -> Vec<Disagreement<'_>> {
    let mut found = agreement::of_collectives(job);
    found.extend(messages::disagreements(job));
    found
}
