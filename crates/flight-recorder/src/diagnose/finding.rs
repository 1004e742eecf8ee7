use schemars::JsonSchema;
use serde::Serialize;

use super::Wait;
use crate::{Entry, Group, Rank};

/// What the dumps say of a job.
#[derive(Debug)]
#[non_exhaustive]
pub struct Diagnosis<'a> {
    /// The verdict.
    pub verdict: Verdict,
    /// The ranks that the evidence blames, sorted.
    pub culprits: Vec<Rank>,
    /// Other ranks that may be at fault, where the dumps cannot decide, sorted.
    pub candidates: Vec<Rank>,
    /// The ranks that merely wait, sorted.
    pub waiting: Vec<Rank>,
    /// Root causes first.
    pub findings: Vec<Finding<'a>>,
    /// Who waits for whom. It is empty for a job that was running.
    pub waits: Vec<Wait<'a>>,
}

/// The one-word answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// Nothing is pending, and all ranks agree.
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
        ["healthy", "running", "hang", "mismatch", "straggler", "inconclusive"][self as usize]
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
    /// Ranks called different operations as the same collective.
    OperationMismatch,
    /// They gave it different numbers of elements.
    SizeMismatch,
    /// They gave it different element types.
    DtypeMismatch,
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
    /// A rank is slow between the same two operations, step after step.
    Straggler,
    /// One dump shows progress that another is too early to show.
    StillRunning,
    /// The dumps lack what a verdict needs.
    TooLittleEvidence,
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
    pub(super) fn new(
        kind: Kind,
        blame: Blame,
        mut ranks: Vec<Rank>,
        evidence: String,
        next_step: &str,
    ) -> Self {
        ranks.sort_unstable();
        ranks.dedup();
        Self {
            kind,
            blame,
            ranks,
            expected: None,
            found: None,
            evidence,
            next_step: next_step.to_owned(),
        }
    }

    pub(super) fn at(self, expected: Option<Entry<'a>>, found: Option<Entry<'a>>) -> Self {
        Self { expected, found, ..self }
    }

    pub(super) fn is_mismatch(&self) -> bool {
        use Kind::{DtypeMismatch, OperationMismatch, SizeMismatch, SkippedCollective};
        matches!(self.kind, SkippedCollective | OperationMismatch | SizeMismatch | DtypeMismatch)
    }

    /// The group in which it shows.
    pub fn group(&self) -> Option<&'a Group> {
        self.expected.or(self.found).map(Entry::group)
    }

    /// The collective at which it shows. For a send or a receive, the last one before it.
    pub fn seq(&self) -> Option<u32> {
        self.expected.or(self.found).map(Entry::seq)
    }
}
