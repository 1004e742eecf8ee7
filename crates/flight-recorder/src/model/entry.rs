use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Call, Dump, Frame, Group, GroupId, Job, Rank, Shared, Stack};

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
}

impl State {
    /// Whether it is still to finish.
    pub fn is_pending(self) -> bool {
        matches!(self, Self::Scheduled | Self::Started)
    }

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        ["scheduled", "started", "completed", "retired"][self as usize]
    }
}

/// What differs from one entry to the next. Jobs have millions, so it is kept to 40 bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record {
    pub(crate) created: i64,
    /// Nanoseconds after `created`, or NaN. So is the next.
    pub(crate) started: f32,
    pub(crate) completed: f32,
    pub(crate) id: u32,
    pub(crate) seq: u32,
    pub(crate) p2p_seq: u32,
    pub(crate) op_id: u32,
    pub(crate) site: u32,
    pub(crate) state: State,
    /// How many members of its batch follow it.
    pub(crate) later_in_batch: u16,
}

impl Record {
    /// Rules ask for the collective after a rank's last, which must have a number too.
    pub(crate) const LAST_SEQ: u32 = u32::MAX - 1;
}

/// What a rank's entries from one line of code have in common.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub(crate) group: GroupId,
    pub(crate) call: Shared<Call>,
    pub(crate) stack: Stack,
    pub(crate) role: Role,
    /// The other end of a send or a receive, if known.
    pub(crate) peer: Option<Rank>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Collective,
    PointToPoint,
    /// It only held the state of its batch, which the members now have.
    BatchEnd,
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

    /// How many sends and receives this rank had issued in the group.
    pub fn p2p_seq(self) -> u32 {
        self.record().p2p_seq
    }

    /// Whether it is a collective, as opposed to a send, a receive or the end of a batch.
    pub fn is_collective(self) -> bool {
        self.site().role == Role::Collective
    }

    /// The other end of a send or a receive, if known.
    pub fn peer(self) -> Option<Rank> {
        self.site().peer
    }

    /// The operation and its tensors.
    pub fn call(self) -> &'a Call {
        &self.site().call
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
