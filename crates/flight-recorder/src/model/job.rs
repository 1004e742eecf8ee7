use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::{Entry, Frame, Messages, Rank, Record, Site};

/// All that the dumps say of one job.
#[derive(Debug)]
pub struct Job {
    /// In the order of their ranks.
    pub(crate) dumps: Vec<Dump>,
    pub(crate) groups: Vec<Group>,
    pub(crate) missing: Vec<Rank>,
    pub(crate) unreadable: Vec<Unreadable>,
    pub(crate) tracebacks: BTreeMap<Rank, Vec<Frame>>,
}

/// One rank's dump.
#[derive(Debug)]
pub struct Dump {
    pub(crate) rank: Rank,
    pub(crate) path: PathBuf,
    pub(crate) version: String,
    pub(crate) records: Vec<Record>,
    pub(crate) sites: Vec<Site>,
    /// Indexes of the records that are pending, without the ends of batches.
    pub(crate) pending: Vec<usize>,
    /// The index of the last record that is not pending.
    pub(crate) last_finished: Option<usize>,
    /// In the order of their groups.
    pub(crate) tracks: Vec<Track>,
    /// Whether it has every entry since the rank began.
    pub(crate) is_whole: bool,
    /// Whether `pg_status` shows any operation.
    pub(crate) has_worked: bool,
    /// Whether any entry is [`State::Retired`](super::State::Retired).
    pub(crate) has_retired: bool,
    /// Whether it has no gaps between its entries.
    pub(crate) is_unbroken: bool,
    /// Whether the rank also sends or receives without that being recorded.
    pub(crate) has_unrecorded: bool,
    /// Whether its sequence numbers count messages too, so that they do not compare between ranks.
    pub(crate) counts_messages: bool,
    pub(crate) messages: OnceLock<Messages>,
}

/// How far one rank has got in one group, whether or not its dump still has the entries.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Track {
    pub(crate) group: GroupId,
    /// The last collective that it issued.
    pub(crate) issued: u32,
    /// The last that it is known to have completed, and that every member must have joined.
    pub(crate) synchronised: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct GroupId(pub(crate) u32);

/// A process group.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Group {
    /// Its name, which another group with other members may share.
    pub name: String,
    /// What it is for, such as `tp`.
    pub desc: String,
    /// Its members, sorted.
    pub members: Vec<Rank>,
    /// Whether a dump lists the members. If not, they are the ranks that were seen to use it.
    pub members_are_known: bool,
}

/// A file that is named like a dump and could not be used.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unreadable {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub reason: String,
}

impl Job {
    /// The dumps that were read, in the order of their ranks.
    pub fn dumps(&self) -> &[Dump] {
        &self.dumps
    }

    /// One rank's dump.
    pub fn dump(&self, rank: Rank) -> Option<&Dump> {
        self.position(rank).map(|index| &self.dumps[index])
    }

    /// A rank's entries, oldest first. There are none if it has no dump.
    pub fn entries(
        &self,
        rank: Rank,
    ) -> impl DoubleEndedIterator<Item = Entry<'_>> + ExactSizeIterator + Clone {
        // A job has at least one dump, which stands in with none of its entries.
        let (dump, count) = self.dump(rank).map_or((&self.dumps[0], 0), |dump| (dump, dump.len()));
        (0..count).map(move |index| self.entry(dump, index))
    }

    /// Every group that a dump lists or uses.
    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// The ranks that are known to exist and have no readable dump, sorted.
    pub fn missing_ranks(&self) -> &[Rank] {
        &self.missing
    }

    /// The files that could not be used, in the order of their paths.
    pub fn unreadable(&self) -> &[Unreadable] {
        &self.unreadable
    }

    /// The format's version, as the lowest rank's dump gives it.
    pub fn version(&self) -> &str {
        self.dumps.first().map_or("", Dump::version)
    }

    /// The main thread's stack from the rank's `py_traceback` file, innermost first.
    pub fn traceback(&self, rank: Rank) -> Option<&[Frame]> {
        self.tracebacks.get(&rank).map(Vec::as_slice)
    }

    pub(crate) fn position(&self, rank: Rank) -> Option<usize> {
        match self.dumps.get(rank.0 as usize) {
            Some(dump) if dump.rank == rank => Some(rank.0 as usize),
            _ => self.dumps.binary_search_by_key(&rank, |dump| dump.rank).ok(),
        }
    }

    /// The rank's entry for a collective: in a batch, the member with that many after it.
    pub(crate) fn collective(
        &self,
        rank: Rank,
        group: GroupId,
        seq: u32,
        later_in_batch: u16,
    ) -> Option<Entry<'_>> {
        let in_group = self.entries(rank).rev().filter(|entry| entry.site().group == group);
        (in_group.take_while(|entry| entry.seq() >= seq)).find(|entry| {
            entry.seq() == seq
                && entry.is_collective()
                && entry.record().later_in_batch == later_in_batch
        })
    }

    /// The last collective that the rank issued in a group, if its dump shows that.
    pub(crate) fn issued(&self, rank: Rank, group: GroupId) -> Option<u32> {
        let dump = self.dump(rank)?;
        dump.track(group).map(|track| track.issued).or(dump.is_whole.then_some(0))
    }

    /// A dump's pending entries, oldest first.
    pub(crate) fn pending<'a>(
        &'a self,
        dump: &'a Dump,
    ) -> impl DoubleEndedIterator<Item = Entry<'a>> + Clone {
        dump.pending.iter().map(move |&index| self.entry(dump, index))
    }

    pub(crate) fn group(&self, id: GroupId) -> &Group {
        &self.groups[id.0 as usize]
    }

    pub(crate) fn entry<'a>(&'a self, dump: &'a Dump, index: usize) -> Entry<'a> {
        Entry { job: self, dump, index }
    }
}

impl Dump {
    /// Its rank, which is known from its file's name alone.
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
        self.tracks
            .binary_search_by_key(&group, |track| track.group)
            .ok()
            .map(|index| &self.tracks[index])
    }
}

/// As in `group 5 (tp)`.
impl std::fmt::Display for Group {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.desc.as_str() {
            "" | "undefined" => write!(formatter, "group {}", self.name),
            desc => write!(formatter, "group {} ({desc})", self.name),
        }
    }
}
