use std::time::Duration;

use job_log::Quote;
use schemars::JsonSchema;
use serde::Serialize;

use crate::graph::Wait;
use crate::model::{Entry, Frame, Group, Rank};

/// What the evidence says of a job.
#[derive(Debug)]
#[non_exhaustive]
pub struct Diagnosis<'a> {
    /// The verdict.
    pub verdict: Verdict,
    /// The ranks that the evidence blames, sorted.
    pub culprits: Vec<Rank>,
    /// Other ranks that may be at fault, where the evidence cannot decide. The likeliest is first.
    pub candidates: Vec<Rank>,
    /// The ranks that merely wait, sorted.
    pub waiting: Vec<Rank>,
    /// The hosts of the culprits whose fault may be the hardware's, sorted.
    pub hosts_to_exclude: Vec<String>,
    /// Where the ranks are, as far as that is known. The smallest set of ranks is first.
    pub stacks: Vec<SharedStack>,
    /// Root causes first.
    pub findings: Vec<Finding<'a>>,
    /// Who waits for whom. It is empty for a job that was running.
    pub waits: Vec<Wait<'a>>,
    /// When the job stopped, if it did and its dumps have times.
    pub stop: Option<Stop>,
    /// When the last call was made, since the epoch, if the dumps have any.
    pub last_call: Option<Duration>,
}

/// Ranks that are in the same place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SharedStack {
    /// Sorted.
    pub ranks: Vec<Rank>,
    /// Innermost first.
    pub frames: Vec<Frame>,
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
    /// By its log, a rank failed, and took the job with it.
    Crash,
    /// Ranks disagree on a collective, whether or not that hung the job.
    Mismatch,
    /// A rank keeps the others waiting again and again.
    Straggler,
    /// The evidence cannot tell whether the job is well.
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
            Self::Crash => "crash",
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
    /// The lines of a log that it rests on.
    pub quotes: Vec<&'a Quote>,
    /// What to check next. For candidates, it says what would decide.
    pub next_step: String,
    /// The group's name and the collective's number, where they come from a log.
    pub(super) place: Option<(&'a str, u32)>,
}

/// What sort of thing a finding is. Those that come first explain those that follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// Slurm lost a host.
    HostFailure,
    /// A rank raised an exception.
    Exception,
    /// A rank ran out of its device's memory, or its host's.
    OutOfMemory,
    /// A rank met a device's error that code can cause, such as an illegal access.
    DeviceError,
    /// A rank got SIGKILL, and not from its launcher.
    KilledRank,
    /// A rank ended with a signal such as SIGSEGV, or with an error code and no message.
    CrashedRank,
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
    /// A rank never finished an operation that its peers did, or its device reported a fault.
    DeviceFault,
    /// A rank is waited for, and is in no operation.
    StuckRank,
    /// Ranks wait for each other in a cycle.
    Deadlock,
    /// A rank is waited for, and left no dump.
    DeadRank,
    /// A rank shows no wait in a log in which others do.
    SilentRank,
    /// Every member waits in one matching operation.
    NetworkHang,
    /// Every member waits in an operation, and they may disagree on its root or its group.
    UnrecordedMismatch,
    /// A rank comes late again and again, and its peers wait for it.
    Straggler,
    /// One dump shows progress that another is too early to show.
    StillRunning,
    /// The evidence lacks what a verdict needs.
    TooLittleEvidence,
}

impl Kind {
    /// Whether the same job could well run on other hosts.
    pub fn may_be_hardware(self) -> bool {
        matches!(self, Self::HostFailure | Self::DeviceFault | Self::DeadRank)
    }

    /// Its name in words, as in `Stuck rank`.
    pub fn label(self) -> &'static str {
        match self {
            Self::HostFailure => "Host failure",
            Self::Exception => "Exception",
            Self::OutOfMemory => "Out of memory",
            Self::DeviceError => "Device error",
            Self::KilledRank => "Killed rank",
            Self::CrashedRank => "Crashed rank",
            Self::SilentRank => "Silent rank",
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

    /// That group's name, which a log can give too.
    pub fn group_name(&self) -> Option<&'a str> {
        self.group().map(|group| group.name.as_str()).or(self.place.map(|(name, _)| name))
    }

    /// The collective at which it shows. For a send or a receive, the last one before it.
    pub fn seq(&self) -> Option<u32> {
        self.expected.or(self.found).map(Entry::seq).or(self.place.map(|(_, seq)| seq))
    }
}
