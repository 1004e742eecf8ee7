//! What each suspicion rests on, in a sentence or two.

use super::running::{between_looks, progress};
use super::words::{agreeing, capitalised, span};
use super::{Kind, mismatches};
use crate::blame::{Case, Suspicion};
use crate::graph::Wait;
use crate::model::{Entry, Job, Rank, name_ranks};
use crate::program::{Late, Slow};

const WAITS_SHOWN: usize = 3;

pub(super) struct Account<'a> {
    pub(super) kind: Kind,
    pub(super) expected: Option<Entry<'a>>,
    pub(super) found: Option<Entry<'a>>,
    pub(super) evidence: String,
}

pub(super) fn account<'a>(job: &'a Job, suspicion: &Suspicion<'a, '_>) -> Account<'a> {
    let ranks = &suspicion.ranks;
    let names = name_ranks(ranks);
    let account = |kind, expected, found, evidence: String| Account {
        kind,
        expected,
        found,
        evidence: capitalised(&evidence),
    };
    let last_call = ranks.first().and_then(|&rank| job.entries(rank).next_back());
    match &suspicion.case {
        &Case::Disagreement { found, odd_side, by_routine } => {
            mismatches::account(found, odd_side, by_routine)
        }
        Case::Late(late) => {
            account(Kind::LateRank, Some(late.peer), Some(late.entry), lateness(late))
        }
        Case::Idle(wait) => account(
            Kind::StuckRank,
            Some(wait.entry),
            last_call,
            idleness(job, wait, ranks) + &between_looks(job, ranks),
        ),
        Case::Unanswered(wait) => {
            let absent = name_ranks(&wait.absent);
            let evidence = format!(
                "{}, which is not the usual next call, and which {absent} never made.",
                waits_in(wait)
            );
            account(Kind::ExtraCollective, None, Some(wait.entry), evidence)
        }
        Case::Undumped(wait) => {
            account(Kind::DeadRank, Some(wait.entry), None, absence(job, wait, ranks))
        }
        Case::Unfinished(wait) => {
            let own = wait.entries().find(|entry| ranks.contains(&entry.rank()));
            let evidence = if wait.finished.is_empty() {
                format!(
                    "The other members have started {}. {} queued it, and never started it.",
                    wait.entry,
                    capitalised(&names)
                )
            } else {
                format!(
                    "{} finished {}, and {names} never did.",
                    name_ranks(&wait.finished),
                    wait.entry
                )
            };
            let kind =
                if wait.entry.site().call.is_on_host() { stall(wait) } else { Kind::DeviceFault };
            account(kind, None, own.or(Some(wait.entry)), evidence)
        }
        Case::Stalled(wait) => {
            let evidence = if !wait.possible.is_empty() || !wait.entry.group().members_are_known {
                format!("{}, and the dumps do not show which ranks that needs.", waits_in(wait))
            } else if wait.entry.index < wait.entry.dump.inferred {
                format!("{}. By their counters, every member has issued it.", waits_in(wait))
            } else {
                format!(
                    "{}. Every member has issued it, with matching sizes and types.",
                    waits_in(wait)
                )
            };
            account(stall(wait), Some(wait.entry), None, evidence)
        }
        Case::Cycle { waits, found } => {
            account(Kind::Deadlock, Some(waits[0].entry), *found, cycle(waits, *found))
        }
        Case::Unrecorded { waiting } => {
            let evidence = format!(
                "Nothing recorded is pending, but tracebacks show {} inside a call of torch.distributed.",
                name_ranks(waiting)
            );
            account(Kind::StuckRank, None, last_call, evidence)
        }
        Case::LooseEnd(end) => {
            let evidence = format!(
                "Rank {} finished {}, which {names} never issued.",
                end.entry.rank(),
                end.entry
            );
            account(Kind::StuckRank, Some(end.entry), last_call, evidence)
        }
        Case::Outdated(early) if early.is_blank => {
            let evidence = format!(
                "Rank {}'s dump has no entry or counter, though rank {} has finished calls that need it.",
                early.rank, early.witness
            );
            account(Kind::TooLittleEvidence, None, None, evidence)
        }
        Case::Outdated(early) => {
            let apart = if early.is_far {
                ", too much older to be from one look at a running job"
            } else {
                ""
            };
            account(
                Kind::TooLittleEvidence,
                early.entry,
                None,
                format!("{}{apart}.", progress(early)),
            )
        }
        Case::Slow(slow) => account(Kind::Straggler, None, Some(slow.entry), slowness(slow)),
        Case::TooFewDumps => {
            let evidence = format!(
                "Nothing is pending in the dumps that are here, but there is none of {names}."
            );
            account(Kind::TooLittleEvidence, None, None, evidence)
        }
        Case::NothingRecorded => account(
            Kind::TooLittleEvidence,
            None,
            None,
            "No dump has an entry or a counter.".to_owned(),
        ),
        Case::Standstill => {
            let evidence =
                "Nothing is pending, and no rank made a recorded call between the two looks.";
            account(Kind::TooLittleEvidence, None, None, evidence.to_owned())
        }
        // `logged` describes these.
        Case::Logged(_) => account(Kind::TooLittleEvidence, None, None, String::new()),
    }
}

/// The network is suspected only where the members cannot have disagreed unseen.
fn stall(wait: &Wait) -> Kind {
    if !wait.possible.is_empty() {
        Kind::TooLittleEvidence
    } else if wait.entry.site().call.has_root()
        || !wait.entry.group().members_are_known
        || wait.entry.is_first_of_group()
    {
        Kind::UnrecordedMismatch
    } else {
        Kind::NetworkHang
    }
}

fn waits_in(wait: &Wait) -> String {
    ranks_wait_in(&wait.waiters, wait)
}

fn ranks_wait_in(ranks: &[Rank], wait: &Wait) -> String {
    let verb = match (wait.has_timed_out(), wait.is_sure()) {
        (true, _) => "timed out",
        (false, true) => agreeing(ranks, "waits", "wait"),
        (false, false) => "may have stopped",
    };
    format!("{} {verb} in {}", name_ranks(ranks), wait.entry)
}

fn idleness(job: &Job, wait: &Wait, ranks: &[Rank]) -> String {
    let names = capitalised(&name_ranks(ranks));
    let (has, is) = (agreeing(ranks, "has", "have"), agreeing(ranks, "is", "are"));
    let is_idle = |rank: &Rank| {
        job.dump(*rank).is_some_and(|dump| dump.blockers.iter().all(|blocker| !blocker.is_sure))
    };
    if !ranks.iter().all(is_idle) {
        format!("{}. {names} {has} not reached what another thread waits in.", waits_in(wait))
    } else if wait.absent.contains(&ranks[0]) {
        format!("{}. {names} never issued it, and {is} in no recorded operation.", waits_in(wait))
    } else {
        format!("{}. {names} {is} in no recorded operation.", waits_in(wait))
    }
}

fn absence(job: &Job, wait: &Wait, ranks: &[Rank]) -> String {
    if let Some(asked) = job.live.as_ref().and_then(|live| live.rank(ranks[0])) {
        let names = capitalised(&name_ranks(ranks));
        return format!("{}. {names} gave no dump: {}.", waits_in(wait), asked.dump.reason());
    }
    let has = agreeing(ranks, "has", "have");
    let dump = if ranks.iter().any(|rank| job.damaged.contains(rank)) {
        "no readable dump"
    } else if ranks.iter().any(|&rank| job.dump(rank).is_some()) {
        "no dump from that time"
    } else if job.set_aside.iter().any(|other| other.ranks.contains(&ranks[0])) {
        "no dump from this attempt"
    } else {
        "no dump"
    };
    format!(
        "{}. {} {has} {dump}, and no other rank is lacking there.",
        waits_in(wait),
        capitalised(&name_ranks(ranks))
    )
}

fn cycle(waits: &[&Wait], found: Option<Entry>) -> String {
    let mut parts = Vec::new();
    for wait in waits.iter().filter(|wait| wait.awaited().next().is_some()).take(WAITS_SHOWN) {
        let mut awaited: Vec<Rank> = wait.awaited().collect();
        awaited.sort_unstable();
        // A rank that has only queued the operation is waited for, and does not wait for itself.
        let mut waiters = wait.waiters.clone();
        waiters.retain(|rank| awaited.binary_search(rank).is_err());
        let waiting =
            ranks_wait_in(if waiters.is_empty() { &wait.waiters } else { &waiters }, wait);
        parts.push(format!("{} for {}.", capitalised(&waiting), name_ranks(&awaited)));
    }
    parts.extend(
        found.map(|entry| format!("Rank {} broke from the usual order of calls.", entry.rank())),
    );
    parts.join(" ")
}

fn lateness(late: &Late) -> String {
    format!(
        "Rank {} came to {} {} after rank {}, and the time-out is {}.",
        late.entry.rank(),
        late.entry,
        span(late.by),
        late.peer.rank(),
        span(late.entry.timeout().unwrap_or_default()),
    )
}

fn slowness(slow: &Slow) -> String {
    format!(
        "Rank {}{} comes about {} later than its peers to {}, {} times over, and hardly waits itself. That costs the job about {:.0}% of its time.",
        slow.entry.rank(),
        if slow.is_on_device { "'s device" } else { "" },
        span(slow.by),
        slow.entry.call(),
        slow.times,
        100.0 * slow.cost,
    )
}
