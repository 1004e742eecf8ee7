//! What two looks at a running job add to its dumps.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Rank;

/// Who answered when a running job was asked. It is kept beside what they gave.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LiveRecord {
    /// Between the two looks.
    pub interval: Duration,
    /// When the second began, since the epoch.
    pub taken_at: Duration,
    /// As they answered the second, in their order.
    pub ranks: Vec<LiveRank>,
}

impl LiveRecord {
    /// The name of its file.
    pub const FILE: &str = "fr-read-live.json";
    /// The folder, beside that file, of what the first look gave.
    pub const EARLIER_FOLDER: &str = "earlier-look";

    /// Makes a record.
    pub fn new(interval: Duration, taken_at: Duration, ranks: Vec<LiveRank>) -> Self {
        Self { interval, taken_at, ranks }
    }

    /// How one rank answered.
    pub fn rank(&self, rank: Rank) -> Option<&LiveRank> {
        let place = self.ranks.binary_search_by_key(&rank, |own| own.rank).ok()?;
        Some(&self.ranks[place])
    }
}

/// How one rank answered.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LiveRank {
    /// Which.
    pub rank: Rank,
    /// Where it was asked.
    pub host: String,
    /// The request for its dump.
    pub dump: Answer,
    /// The request for its stacks, which needs Python's GIL.
    pub stacks: Answer,
}

impl LiveRank {
    /// Makes a record of one rank.
    pub fn new(rank: Rank, host: String, dump: Answer, stacks: Answer) -> Self {
        Self { rank, host, dump, stacks }
    }

    /// Whether its process is alive, and lets no Python code run.
    pub fn holds_gil(&self) -> bool {
        (self.dump, self.stacks) == (Answer::Given, Answer::TimedOut)
    }
}

/// What came of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Answer {
    /// It was answered.
    Given,
    /// Nothing listens there any more.
    Refused,
    /// No answer came in time.
    TimedOut,
    /// The host's name is unknown here, or there is no route to its network.
    Unreachable,
    /// The server answered with an error.
    Failed,
}

impl Answer {
    /// What it shows, to follow a colon.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Given => "it answered",
            Self::Refused => "the connection was refused, so the process is gone",
            Self::TimedOut => {
                "no answer came in time, so the process or its host is frozen or cut off"
            }
            Self::Unreachable => "its host cannot be found from here",
            Self::Failed => "its server answered with an error",
        }
    }

    /// Whether it says something of the rank, and not only of the way to it.
    pub(crate) fn is_silence(self) -> bool {
        matches!(self, Self::Refused | Self::TimedOut)
    }
}

/// How a running job changed between the two looks.
#[derive(Debug, Default)]
pub(crate) struct Motion {
    /// The ranks whose dumps changed, sorted.
    pub(crate) moved: Vec<Rank>,
    /// The ranks whose main thread is somewhere else, sorted.
    pub(crate) busy: Vec<Rank>,
    /// Whether some rank is still in the operation that it was in.
    pub(crate) has_standing_wait: bool,
}
