//! What a log says, as plain data.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// All that the logs say of one start of a job.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Attempt {
    /// Each file, and the ranks that wrote to it, sorted.
    pub files: Vec<(PathBuf, Vec<u32>)>,
    /// The ranks that printed something of note.
    pub ranks: BTreeMap<u32, RankLog>,
    /// How many ranks the job has at least.
    pub world_size: u32,
    /// Whether a line gives that number. If not, there may be higher ranks that printed nothing.
    pub is_world_size_stated: bool,
    /// The host of each rank, where a line gives it.
    pub hosts: BTreeMap<u32, String>,
    /// The failures that do not follow from waiting for another rank, in the order of their lines.
    pub failures: Vec<Failure>,
    /// A line that shows a wait for another rank, and not whose wait it is.
    pub unplaced_symptom: Option<Quote>,
    /// The line at which Slurm, a signal or Ctrl-C ended the job.
    pub cancellation: Option<Quote>,
    /// Whether a launcher reports that a process has ended.
    pub has_ended: bool,
    /// Whether Ray has left out lines that repeat others.
    pub is_folded: bool,
    /// The time of its last dated line.
    pub end: Option<TimeOfYear>,
}

impl Attempt {
    /// Whether a rank waited until its time ran out, or heard that another had.
    pub fn has_hung(&self) -> bool {
        let has_hung = |own: &RankLog| {
            own.has_timed_out() || own.counters.is_some() || own.stuck_watchdog.is_some()
        };
        self.ranks.values().any(has_hung)
    }

    /// Whether any rank was in a call that needs others.
    pub fn has_waiters(&self) -> bool {
        self.ranks.values().any(RankLog::is_waiting)
    }

    /// Whether anything went wrong in it.
    pub fn has_trouble(&self) -> bool {
        !self.failures.is_empty()
            || self.unplaced_symptom.is_some()
            || self.has_waiters()
            || self.has_hung()
    }
}

/// What one rank printed.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct RankLog {
    /// The watchdog's first time-out in each group.
    pub timeouts: Vec<Timeout>,
    /// Its answer to the signal to dump, which even a stuck rank gives.
    pub counters: Option<Counters>,
    /// The first error that it raised for want of another rank.
    pub symptom: Option<(Symptom, Quote)>,
    /// A line that says that it timed out, and told the others to dump.
    pub signalled: Option<Quote>,
    /// The line that says that its watchdog itself hangs.
    pub stuck_watchdog: Option<Quote>,
    /// Another rank's line that names it as absent.
    pub reported_absent: Option<Quote>,
    /// Where it timed out or raised, innermost first.
    pub stack: Option<Arc<[Frame]>>,
}

impl RankLog {
    /// Whether it waited for other ranks until its time ran out.
    pub fn has_timed_out(&self) -> bool {
        !self.timeouts.is_empty()
            || self.signalled.is_some()
            || matches!(self.symptom, Some((Symptom::TimedOut, _)))
    }

    /// Whether it had nothing pending when the others timed out, and only then came to wait too.
    pub fn came_late(&self) -> bool {
        let Some(counters) = self.counters.as_ref().filter(|it| it.enqueued == it.completed) else {
            return false;
        };
        let is_next = |timeout: &Timeout| {
            timeout.group.as_ref().is_some_and(Group::is_default)
                && i64::from(timeout.seq) > counters.enqueued
        };
        let is_later = |(_, quote): &(Symptom, Quote)| {
            quote.path == counters.quote.path && quote.line > counters.quote.line
        };
        match &self.symptom {
            None => !self.timeouts.is_empty() && self.timeouts.iter().all(is_next),
            Some(symptom) => {
                symptom.0 == Symptom::LostPeer
                    && is_later(symptom)
                    && self.timeouts.iter().all(is_next)
            }
        }
    }

    /// Whether it was in a call that needs other ranks.
    pub fn is_waiting(&self) -> bool {
        let has_pending = self.counters.as_ref().is_some_and(|it| it.enqueued > it.completed);
        self.has_timed_out() || self.symptom.is_some() || has_pending
    }
}

/// An operation that a watchdog gave up on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timeout {
    /// `None` if no line names it.
    pub group: Option<Group>,
    /// The rank's place in the group.
    pub place: Option<u32>,
    /// The operation's number in the group. Sends and receives are counted apart.
    pub seq: u32,
    /// As in `ALLREDUCE`. A barrier is that, of one element.
    pub operation: String,
    /// How many elements it reads, and how many it writes.
    pub elements: Option<[u64; 2]>,
    /// Its line.
    pub quote: Quote,
}

/// A process group, as a line names it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Group {
    /// The default group's is `0`.
    pub name: String,
    /// What it is for. It may be empty.
    pub desc: String,
    /// Whether the name is only a rank's own number for it, as in PyTorch 2.3.
    pub is_private: bool,
}

impl Group {
    /// Whether it has every rank.
    pub fn is_default(&self) -> bool {
        self.name == "0" || self.desc == "default_pg"
    }
}

/// How far a rank had got in the default group. -1 is nowhere.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Counters {
    /// The last operation that it issued.
    pub enqueued: i64,
    /// The last that it finished.
    pub completed: i64,
    /// Its line.
    pub quote: Quote,
}

/// An error that a rank raises through no fault of its own, as a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Symptom {
    /// Its time ran out.
    TimedOut,
    /// A connection was closed or broke.
    LostPeer,
    /// A peer made another call than it did. Either may be the wrong one.
    Mismatch,
}

/// Why a process failed by itself. Later ones say more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// It ended with an error code, and the log does not say why.
    Exit,
    /// A signal such as SIGSEGV.
    Crash,
    /// SIGKILL or SIGTERM, and not from its launcher.
    Kill,
    /// It raised an exception.
    Exception,
    /// The device's memory or the host's ran out.
    OutOfMemory,
    /// A device's error that code can cause, such as an illegal access.
    DeviceError,
    /// A device's error that points at the hardware, such as one of ECC.
    DeviceFault,
    /// Slurm lost its host.
    HostFailure,
    /// A port of its host's network went down.
    PortDown,
}

/// A failure of a process's own.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// `None` if the log does not say.
    pub rank: Option<u32>,
    /// Where, if the log says that and not the rank.
    pub host: Option<String>,
    /// Why.
    pub cause: Cause,
    /// Whether it came before every time-out, and before a launcher began to stop the job.
    pub is_first: bool,
    /// Whether the log shows that it ended the process, and did not follow from another's.
    pub is_proven: bool,
    /// Its lines. There is at least one.
    pub quotes: Vec<Quote>,
}

/// A line of a log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Quote {
    /// The file.
    pub path: Arc<Path>,
    /// From 1.
    pub line: u64,
    /// Without a progress bar before it, and cut if it is long. It may hold control characters.
    pub text: String,
}

/// One call in a stack.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Frame {
    /// The function.
    pub name: String,
    /// Its file.
    pub filename: String,
    /// The line in that file.
    pub line: u32,
}

/// PyTorch's lines give neither a year nor a time zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TimeOfYear(i64);

impl TimeOfYear {
    const YEAR: i64 = 366 * 86_400;

    /// `month` and `day` count from 1.
    pub fn new(month: u32, day: u32, second_of_day: u32) -> Option<Self> {
        const DAYS_BEFORE: [u32; 12] = [0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335];
        let days = DAYS_BEFORE.get(month.checked_sub(1)? as usize)? + day.checked_sub(1)?.min(30);
        Some(Self(i64::from(days) * 86_400 + i64::from(second_of_day)))
    }

    /// Negative if `other` is the later, taking the two to be less than half a year apart.
    pub fn seconds_after(self, other: Self) -> i64 {
        (self.0 - other.0 + Self::YEAR / 2).rem_euclid(Self::YEAR) - Self::YEAR / 2
    }
}
