use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::{GroupId, Messages, Rank, Record, Site, Sizes};

/// One rank's dump.
#[derive(Debug)]
pub struct Dump {
    pub(crate) rank: Rank,
    pub(crate) path: PathBuf,
    pub(crate) digest: u64,
    pub(crate) version: String,
    pub(crate) records: Vec<Record>,
    /// How many of the first records stand for operations that only the counters show.
    pub(crate) inferred: usize,
    pub(crate) sites: Vec<Site>,
    pub(crate) sizes: Sizes,
    /// In the order of their groups.
    pub(crate) tracks: Vec<Track>,
    /// What the rank may be waiting in, oldest first. With none, it is idle or in an unseen wait.
    pub(crate) blockers: Vec<Blocker>,
    pub(crate) unseen: Unseen,
    /// Whether the rank had finished an operation just before it was dumped.
    pub(crate) is_fresh: bool,
    /// Whether it has every entry since the rank began.
    pub(crate) is_whole: bool,
    /// Whether it has no gaps between its entries.
    pub(crate) is_unbroken: bool,
    pub(crate) messages: OnceLock<Messages>,
}

/// How far one rank has got in one group, whether or not its dump still has the entries.
#[derive(Clone, Debug)]
pub(crate) struct Track {
    pub(crate) group: GroupId,
    /// The number of the last collective that it issued.
    pub(crate) issued: u32,
    /// The last that it is known to have finished, and that every member must have joined.
    pub(crate) synchronised: u32,
    /// The indexes of its collectives, in the order of their numbers. A batch's members share one.
    pub(crate) collectives: Vec<u32>,
}

/// An operation that has not finished.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Blocker {
    pub(crate) index: usize,
    /// Whether nothing else of this rank's can be holding it back.
    pub(crate) is_first: bool,
    /// Whether the rank waits for it. If not, the rank may as well be in its own code.
    pub(crate) is_sure: bool,
}

/// Whether a rank waits in ways that its dump does not record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unseen {
    NoSign,
    /// It has a group with no recorded use, or its writer does not say what has finished.
    Possible,
    /// Its counters show calls that have no entry.
    Shown,
}

impl Dump {
    /// Its rank, which is known from its file's path alone.
    pub fn rank(&self) -> Rank {
        self.rank
    }

    /// Its file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The format's version, such as `2.10`.
    pub fn version(&self) -> &str {
        &self.version
    }

    pub(crate) fn len(&self) -> usize {
        self.records.len()
    }

    pub(crate) fn site(&self, record: &Record) -> &Site {
        &self.sites[record.site as usize]
    }

    pub(crate) fn messages(&self) -> &Messages {
        self.messages.get_or_init(|| Messages::of(self))
    }

    pub(crate) fn track(&self, group: GroupId) -> Option<&Track> {
        let place = self.tracks.binary_search_by_key(&group, |track| track.group).ok()?;
        Some(&self.tracks[place])
    }

    /// The indexes of its collectives in a group.
    pub(crate) fn collectives(&self, group: GroupId) -> &[u32] {
        self.track(group).map_or(&[], |track| &track.collectives)
    }

    /// The indexes of the entries of one collective: one, a batch's members, or none.
    pub(crate) fn collective(&self, group: GroupId, number: u32) -> &[u32] {
        let all = self.collectives(group);
        let start = all.partition_point(|&index| self.records[index as usize].number < number);
        let end = all.partition_point(|&index| self.records[index as usize].number <= number);
        &all[start..end]
    }

    /// The number of the last collective that it issued in a group, if the dump shows that.
    pub(crate) fn issued(&self, group: GroupId) -> Option<u32> {
        match self.track(group) {
            Some(track) => Some(track.issued),
            None => self.is_whole.then_some(0),
        }
    }
}
