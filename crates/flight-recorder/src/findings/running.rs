//! Signs that a job was moving, in words.

use super::words::capitalised;
use super::{Blame, Finding, Kind};
use crate::graph::Outdated;
use crate::model::{Job, Rank, name_ranks};

pub(super) fn still_running<'a>(job: &Job, outdated: &[Outdated<'a>]) -> Finding<'a> {
    let mut ranks: Vec<Rank> = outdated.iter().map(|early| early.rank).collect();
    let evidence = if let Some(motion) = &job.motion {
        ranks.clone_from(&motion.moved);
        format!(
            "{} made progress between the two looks, and no wait lasted from one to the other.",
            capitalised(&name_ranks(&ranks))
        )
    } else if let Some(early) = outdated.first() {
        format!("{}, and the job was making progress between the two.", progress(early))
    } else {
        ranks = job.dumps.iter().filter(|dump| dump.is_fresh).map(|dump| dump.rank).collect();
        format!(
            "{} had finished an operation in the moment before the dump.",
            capitalised(&name_ranks(&ranks))
        )
    };
    Finding {
        kind: Kind::StillRunning,
        blame: Blame::Nobody,
        ranks,
        expected: outdated.first().and_then(|early| early.entry),
        found: None,
        evidence,
        quotes: Vec::new(),
        next_step: "If the job seems to hang now, look again.".to_owned(),
        place: None,
    }
}

/// What a running job shows of a rank that is in its own code.
pub(super) fn between_looks(job: &Job, ranks: &[Rank]) -> String {
    let rank = ranks[0];
    let asked = job.live.as_ref().and_then(|live| live.rank(rank));
    if asked.is_some_and(|asked| asked.holds_gil()) {
        format!(" Rank {rank} gave its dump and not its stacks, so native code holds its GIL.")
    } else if job.motion.as_ref().is_some_and(|motion| motion.busy.contains(&rank)) {
        format!(" Rank {rank}'s stack changed between the two looks, so it is busy or loops.")
    } else {
        String::new()
    }
}

pub(super) fn progress(early: &Outdated) -> String {
    let operation = early.entry.map_or("a collective".to_owned(), |entry| entry.to_string());
    format!(
        "Rank {} has finished {operation}, which needs rank {1} and is not in its dump. So rank {1}'s dump is the older one",
        early.witness, early.rank
    )
}
