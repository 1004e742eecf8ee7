use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use crate::graph::Wait;
use crate::model::{Entry, Group, Rank};

/// What the dumps say of a job.
#[derive(Debug)]
#[non_exhaustive]
pub struct Diagnosis<'a> {
    /// The verdict.
    pub verdict: Verdict,
    /// The ranks that the evidence blames, sorted.
    pub culprits: Vec<Rank>,
    /// Other ranks that may be at fault, where the dumps cannot decide. The likeliest is first.
    pub candidates: Vec<Rank>,
    /// The ranks that merely wait, sorted.
    pub waiting: Vec<Rank>,
    /// Root causes first.
    pub findings: Vec<Finding<'a>>,
    /// Who waits for whom. It is empty for a job that was running.
    pub waits: Vec<Wait<'a>>,
    /// When the job stopped, if it did and its dumps have times.
    pub stop: Option<Stop>,
    /// When the last call was made, since the epoch, if the dumps have any.
    pub last_call: Option<Duration>,
}

/// When a job stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stop {
    /// When the first operation that never finished was issued, since the epoch.
    pub at: Duration,
    /// How long the job is seen to have stood. A dump does not say when it was taken, so this is
    /// known only from an abort or from a later call.
    pub for_at_least: Option<Duration>,
    /// How long that operation was allowed to take.
    pub timeout: Option<Duration>,
}

/// The one-word answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// Every rank has a dump, nothing is pending, and all ranks agree.
    Healthy,
    /// The dumps were taken at different moments of a job that was making progress.
    Running,
    /// Ranks wait, and cannot go on.
    Hang,
    /// Ranks disagree on a collective, whether or not that hung the job.
    Mismatch,
    /// A rank keeps the others waiting again and again.
    Straggler,
    /// The dumps cannot tell whether the job is well.
    Inconclusive,
}

impl Verdict {
    /// Whether nothing needs doing.
    pub fn is_fine(self) -> bool {
        matches!(self, Self::Healthy | Self::Running)
    }

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Healthy => "healthy",
            Self::Running => "running",
            Self::Hang => "hang",
            Self::Mismatch => "mismatch",
            Self::Straggler => "straggler",
            Self::Inconclusive => "inconclusive",
        }
    }
}

/// One thing that is wrong, and how we know.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finding<'a> {
    /// What sort of thing.
    pub kind: Kind,
    /// What it says of `ranks`.
    pub blame: Blame,
    /// Whom it is about, sorted.
    pub ranks: Vec<Rank>,
    /// The operation at which it shows, as a rank that is not at fault issued it, if one did.
    pub expected: Option<Entry<'a>>,
    /// What the first of `ranks` did there, or did last.
    pub found: Option<Entry<'a>>,
    /// The evidence, in a sentence or two.
    pub evidence: String,
    /// What to check next. For candidates, it says what would decide.
    pub next_step: String,
}

/// What sort of thing a finding is. Those that come first explain those that follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// A rank left a collective out, and its later ones pair with the wrong ones.
    SkippedCollective,
    /// A rank made a collective call that the others do not make.
    ExtraCollective,
    /// Ranks called different operations as the same collective.
    OperationMismatch,
    /// They gave it different numbers of elements.
    SizeMismatch,
    /// They gave it different element types.
    DtypeMismatch,
    /// A rank came to an operation after its peers had timed out.
    LateRank,
    /// A rank never finished an operation that its peers did.
    DeviceFault,
    /// A rank is waited for, and is in no operation.
    StuckRank,
    /// Ranks wait for each other in a cycle.
    Deadlock,
    /// A rank is waited for, and left no dump.
    DeadRank,
    /// Every member waits in one matching operation.
    NetworkHang,
    /// Every member waits in an operation, and they may disagree on its root or its group.
    UnrecordedMismatch,
    /// A rank comes late again and again, and its peers wait for it.
    Straggler,
    /// One dump shows progress that another is too early to show.
    StillRunning,
    /// The dumps lack what a verdict needs.
    TooLittleEvidence,
}

impl Kind {
    /// Its name in words, as in `Stuck rank`.
    pub fn label(self) -> &'static str {
        match self {
            Self::SkippedCollective => "Skipped collective",
            Self::ExtraCollective => "Extra collective",
            Self::OperationMismatch => "Operation mismatch",
            Self::SizeMismatch => "Size mismatch",
            Self::DtypeMismatch => "Dtype mismatch",
            Self::LateRank => "Late rank",
            Self::DeviceFault => "Device fault",
            Self::StuckRank => "Stuck rank",
            Self::Deadlock => "Deadlock",
            Self::DeadRank => "Dead rank",
            Self::NetworkHang => "Network hang",
            Self::UnrecordedMismatch => "Possible mismatch",
            Self::Straggler => "Straggler",
            Self::StillRunning => "Still running",
            Self::TooLittleEvidence => "Too little evidence",
        }
    }
}

/// What a finding says of its ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Blame {
    /// They are at fault.
    Culprits,
    /// The fault lies among them, or may.
    Candidates,
    /// They are only the witnesses.
    Nobody,
}

impl<'a> Finding<'a> {
    /// The group in which it shows.
    pub fn group(&self) -> Option<&'a Group> {
        self.expected.or(self.found).map(Entry::group)
    }

    /// The collective at which it shows. For a send or a receive, the last one before it.
    pub fn seq(&self) -> Option<u32> {
        self.expected.or(self.found).map(Entry::seq)
    }
}
