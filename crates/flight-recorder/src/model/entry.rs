use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Call, Dump, Frame, Group, GroupId, Job, Rank, Shared, Signature, Stack};

/// How far an entry has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum State {
    /// It is pending, and not known to have started.
    Scheduled,
    /// It is pending, and running.
    Started,
    /// It has finished.
    Completed,
    /// It is over, but the dump does not say whether it finished or failed.
    Retired,
    /// It did not finish. A time-out or an abort ended it.
    TimedOut,
    /// It went into a CUDA graph, whose replays are not recorded.
    Captured,
}

impl State {
    /// Whether it is still to finish.
    pub fn is_pending(self) -> bool {
        matches!(self, Self::Scheduled | Self::Started)
    }

    pub(crate) fn is_unfinished(self) -> bool {
        self.is_pending() || self == Self::TimedOut
    }

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scheduled => "scheduled",
            Self::Started => "started",
            Self::Completed => "completed",
            Self::Retired => "retired",
            Self::TimedOut => "timed out",
            Self::Captured => "captured",
        }
    }
}

/// What differs from one entry to the next. Jobs have millions, so it is kept to 48 bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record {
    pub(crate) created: i64,
    /// Nanoseconds after `created`, or NaN. So is the next.
    pub(crate) started: f32,
    pub(crate) completed: f32,
    /// Nanoseconds on the device, or NaN.
    pub(crate) duration: f32,
    pub(crate) id: u32,
    /// The sequence number as it was written.
    pub(crate) seq: u32,
    /// A collective's number, which is the same on every member of its group.
    pub(crate) number: u32,
    pub(crate) p2p_seq: u32,
    pub(crate) op_id: u32,
    pub(crate) site: u32,
    pub(crate) state: State,
    pub(crate) is_retired: bool,
    pub(crate) role: Role,
}

impl Record {
    /// The collective after a rank's last must have a number too.
    pub(crate) const LAST_SEQ: u32 = u32::MAX - 1;

    /// When it was seen to complete, in nanoseconds since the epoch.
    pub(crate) fn completed_at(&self) -> Option<i64> {
        (!self.completed.is_nan()).then(|| self.created.saturating_add(self.completed as i64))
    }
}

/// What a rank's entries from one line of code have in common.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub(crate) group: GroupId,
    /// If `sizes_vary`, every length in it is 1, and the dump has each entry's own.
    pub(crate) call: Shared<Call>,
    pub(crate) sizes_vary: bool,
    pub(crate) stack: Stack,
    /// The other end of a send or a receive, if known.
    pub(crate) peer: Option<Rank>,
    pub(crate) timeout: Option<Duration>,
    /// Whether the rank has since replaced the group.
    pub(crate) is_abandoned: bool,
    /// Whether only a thread other than the main one uses the group.
    pub(crate) is_on_side_thread: bool,
}

impl Site {
    /// What all its calls have in common.
    pub(crate) fn signature(&self) -> Signature {
        if self.sizes_vary { self.call.signature.of_any_size() } else { self.call.signature }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Collective,
    /// A send, a receive, or a batch of them whose members are not recorded.
    Message,
    /// It only held the state of its batch, which the members now have.
    BatchEnd,
    /// A second record of the call that follows.
    Duplicate,
}

/// One operation that one rank issued.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub(crate) job: &'a Job,
    pub(crate) dump: &'a Dump,
    pub(crate) index: usize,
}

impl<'a> Entry<'a> {
    pub(crate) fn record(self) -> &'a Record {
        &self.dump.records[self.index]
    }

    pub(crate) fn site(self) -> &'a Site {
        self.dump.site(self.record())
    }

    /// Whether it is its group's first collective, so that the group has never worked.
    pub(crate) fn is_first_of_group(self) -> bool {
        self.is_collective() && self.record().number == 1
    }

    /// Whether it is unfinished, and nothing else of its rank's can be holding it back.
    pub(crate) fn is_running(self) -> bool {
        self.dump.blockers.iter().any(|blocker| blocker.index == self.index && blocker.is_first)
    }

    /// Whether it was retired, and is taken to be unfinished only because a member never issued it.
    pub(crate) fn is_assumed_unfinished(self) -> bool {
        let is_retired_unfinished = self.state().is_unfinished() && self.record().is_retired;
        is_retired_unfinished
            && self.completed_after().is_none()
            && !self.site().call.reports_completion()
    }

    /// The rank that issued it.
    pub fn rank(self) -> Rank {
        self.dump.rank
    }

    /// Its number among all that this rank recorded, modulo 2^32.
    pub fn record_id(self) -> u32 {
        self.record().id
    }

    /// Its process group.
    pub fn group(self) -> &'a Group {
        self.job.group(self.site().group)
    }

    /// A collective's number in its group. Any other entry repeats the last one's.
    pub fn seq(self) -> u32 {
        self.record().seq
    }

    /// Like [`seq`](Self::seq), but the same on every member also where the written numbers are not.
    /// Only differences between two such numbers have a meaning.
    pub fn number(self) -> u32 {
        self.record().number
    }

    /// How many sends and receives this rank had issued in the group.
    pub fn p2p_seq(self) -> u32 {
        self.record().p2p_seq
    }

    /// Whether it is a collective, as opposed to a send, a receive or the end of a batch.
    pub fn is_collective(self) -> bool {
        self.record().role == Role::Collective
    }

    /// The other end of a send or a receive, if known.
    pub fn peer(self) -> Option<Rank> {
        self.site().peer
    }

    /// The operation and its tensors.
    pub fn call(self) -> Cow<'a, Call> {
        let mut call = Cow::Borrowed(&*self.site().call);
        if self.site().sizes_vary {
            call.to_mut().resize(self.dump.sizes.lengths(self.index));
        }
        call
    }

    /// How far it has got.
    pub fn state(self) -> State {
        self.record().state
    }

    /// When it was issued, since the epoch, by its own host's clock.
    pub fn created(self) -> Duration {
        Duration::from_nanos(self.record().created.max(0).unsigned_abs())
    }

    /// How long after that it was seen to start.
    pub fn started_after(self) -> Option<Duration> {
        delay(self.record().started)
    }

    /// How long after [`created`](Self::created) it was seen to complete.
    pub fn completed_after(self) -> Option<Duration> {
        delay(self.record().completed)
    }

    /// How long it ran on the device, where timing was on.
    pub fn duration(self) -> Option<Duration> {
        delay(self.record().duration)
    }

    /// How long its group lets an operation take.
    pub fn timeout(self) -> Option<Duration> {
        self.site().timeout
    }

    /// Where it was called from, innermost first. JSON dumps have no stacks.
    pub fn stack(self) -> impl ExactSizeIterator<Item = &'a Frame> + Clone {
        self.site().stack.iter().map(|frame| &**frame)
    }
}

fn delay(nanoseconds: f32) -> Option<Duration> {
    (!nanoseconds.is_nan()).then(|| Duration::from_nanos(nanoseconds as u64))
}

/// As in `all_reduce([64] Float) #11 in group 0 (default_pg)`.
impl fmt::Display for Entry<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.call())?;
        match self.peer() {
            Some(peer) => write!(formatter, " with rank {peer}")?,
            None if self.is_collective() => write!(formatter, " #{}", self.seq())?,
            None => {}
        }
        write!(formatter, " in {}", self.group())
    }
}

impl fmt::Debug for Entry<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "rank {}: {self}", self.rank())
    }
}
