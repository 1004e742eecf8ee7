//! What is suspected of whom, and what stands between a suspicion and a culprit.

use super::logged::Logged;
use crate::graph::{LooseEnd, Outdated, Wait};
use crate::model::{Entry, Rank};
use crate::program::{Disagreement, Late, Slow};

pub(crate) struct Suspicion<'a, 'b> {
    pub(crate) case: Case<'a, 'b>,
    /// Who is at fault in the likeliest reading, sorted.
    pub(crate) ranks: Vec<Rank>,
    /// Those of `ranks` that stand out, in order.
    pub(crate) likeliest: Vec<Rank>,
    /// Who is at fault in other readings, the likeliest first.
    pub(crate) others: Vec<Rank>,
    /// Why there are other readings.
    pub(crate) doubt: Option<Doubt>,
    /// Whether one of those is that the job has not stopped at all.
    pub(crate) may_be_running: bool,
}

pub(crate) enum Case<'a, 'b> {
    /// `odd_side` is the side that is suspected, if one stands out.
    Disagreement {
        found: &'b Disagreement<'a>,
        odd_side: Option<usize>,
        by_routine: bool,
    },
    Late(&'b Late<'a>),
    /// They have not reached this wait, and are in no recorded operation.
    Idle(&'b Wait<'a>),
    /// Most ranks never made the call that these are in, and it is new to these too.
    Unanswered(&'b Wait<'a>),
    /// They have no dump, and nobody else is lacking.
    Undumped(&'b Wait<'a>),
    /// They have not finished, or not started, what their peers have.
    Unfinished(&'b Wait<'a>),
    /// Every member is in it.
    Stalled(&'b Wait<'a>),
    /// `found` is where a rank left its routine.
    Cycle {
        waits: Vec<&'b Wait<'a>>,
        found: Option<Entry<'a>>,
    },
    /// By their tracebacks, the `waiting` ranks are in calls that are not recorded, and these are not.
    Unrecorded {
        waiting: Vec<Rank>,
    },
    LooseEnd(&'b LooseEnd<'a>),
    Outdated(&'b Outdated<'a>),
    Slow(&'b Slow<'a>),
    /// Nothing is pending, but they have no dump.
    TooFewDumps,
    NothingRecorded,
    /// Nothing is pending, and nothing has changed between two looks.
    Standstill,
    Logged(Logged<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Doubt {
    /// Neither numbers nor precedent favour a side.
    Tie,
    /// Too many ranks are idle for idleness to stand out.
    MostAreIdle,
    /// They may be waiting in something that is not recorded.
    UnseenWait,
    /// They may be waiting for a rank that has no dump.
    MissingDumps,
    /// A file is there, so the rank was alive to write it.
    Unreadable,
    /// Another finding may account for this one.
    OtherFault,
    /// The dumps do not show whom the operation needs.
    UnknownPeer,
    /// The dumps may be from different moments of a job that still runs.
    EarlyDump,
    /// A running job has often paused for as long, or the rank is at work.
    UsualPause,
    /// Some dumps may be from an earlier attempt.
    OldDump,
    /// A rank that seems late may have a clock that is ahead.
    Clocks,
    /// Any member, or the network between them, would look the same.
    AnyMember,
    /// The waits are those of different threads, which do not block each other.
    Threads,
    /// They print no wait, but a launcher stops innocent ranks before they can.
    Silence,
    /// The members whose calls the log lacks could overturn the majority.
    UnseenMembers,
    /// The failure came after a time-out, or after another.
    LateFailure,
    /// The log does not show that the error ended the process, or that it was the rank's own.
    UnprovenFailure,
    /// The log does not say whose failure it is.
    UnknownRank,
    /// A port that went down may have come back.
    PortDown,
    /// By the log, they waited too.
    TimedOutToo,
    /// The log names other ranks than the dumps do.
    SourcesDisagree,
}

impl<'a, 'b> Suspicion<'a, 'b> {
    pub(super) fn new(case: Case<'a, 'b>, ranks: impl IntoIterator<Item = Rank>) -> Self {
        let mut ranks: Vec<Rank> = ranks.into_iter().collect();
        ranks.sort_unstable();
        ranks.dedup();
        Self {
            case,
            ranks,
            likeliest: Vec::new(),
            others: Vec::new(),
            doubt: None,
            may_be_running: false,
        }
    }

    /// The first doubt is reported, unless the job may not have stopped at all.
    pub(super) fn doubted(mut self, doubt: Doubt, others: impl IntoIterator<Item = Rank>) -> Self {
        let may_be_running = matches!(doubt, Doubt::EarlyDump | Doubt::UsualPause);
        self.may_be_running |= may_be_running;
        self.doubt = if may_be_running { Some(doubt) } else { self.doubt.or(Some(doubt)) };
        self.others.extend(others);
        self
    }
}
