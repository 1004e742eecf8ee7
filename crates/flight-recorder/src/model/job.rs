use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Dump, Entry, Frame, LiveRecord, Motion, Rank};

/// All that the dumps and logs say of one job.
#[derive(Debug)]
pub struct Job {
    /// In the order of their ranks. A job that is known from its log has none.
    pub(crate) dumps: Vec<Dump>,
    pub(crate) groups: Vec<Group>,
    pub(crate) missing: Vec<Rank>,
    pub(crate) unreadable: Vec<Unreadable>,
    /// The missing ranks that left a file which cannot be read.
    pub(crate) damaged: Vec<Rank>,
    pub(crate) set_aside: Vec<Attempt>,
    pub(crate) tracebacks: BTreeMap<Rank, Vec<Frame>>,
    pub(crate) log: Option<job_log::Attempt>,
    pub(crate) live: Option<LiveRecord>,
    pub(crate) motion: Option<Motion>,
    pub(crate) hosts: BTreeMap<Rank, String>,
}

/// The dumps or the logs that one start of a job left.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attempt {
    /// 1 is the newest. 0 is for a log that is left out beside dumps, which has no number among theirs.
    pub number: usize,
    /// The ranks that have a dump or a line from it, sorted.
    pub ranks: Vec<Rank>,
    /// When its last call was made, since the epoch, if its dumps have entries.
    pub last_call: Option<Duration>,
    /// Its files, in the order of their ranks.
    pub paths: Vec<PathBuf>,
    /// Whether those are logs.
    pub is_from_logs: bool,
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
    /// Whether its members' numbers for a collective can be compared.
    pub(crate) is_comparable: bool,
    /// Whether no member has replaced it.
    pub(crate) is_current: bool,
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
    pub(crate) fn empty() -> Self {
        Self {
            dumps: Vec::new(),
            groups: Vec::new(),
            missing: Vec::new(),
            unreadable: Vec::new(),
            damaged: Vec::new(),
            set_aside: Vec::new(),
            tracebacks: BTreeMap::new(),
            log: None,
            live: None,
            motion: None,
            hosts: BTreeMap::new(),
        }
    }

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
        let position = self.position(rank);
        let indexes = position.map_or(0..0, |it| self.dumps[it].inferred..self.dumps[it].len());
        indexes.map(move |index| self.entry(&self.dumps[position.unwrap_or_default()], index))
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

    /// The other attempts whose dumps were found, newest first.
    pub fn set_aside(&self) -> &[Attempt] {
        &self.set_aside
    }

    /// The format's version, as the lowest rank's dump gives it.
    pub fn version(&self) -> &str {
        self.dumps.first().map_or("", Dump::version)
    }

    /// The main thread's stack from the rank's `py_traceback` file, innermost first.
    pub fn traceback(&self, rank: Rank) -> Option<&[Frame]> {
        self.tracebacks.get(&rank).map(Vec::as_slice)
    }

    /// The host of each rank, as far as that is known.
    pub fn hosts(&self) -> &BTreeMap<Rank, String> {
        &self.hosts
    }

    /// One rank's host, if that is known.
    pub fn host(&self, rank: Rank) -> Option<&str> {
        self.hosts.get(&rank).map(String::as_str)
    }

    /// The logs that were read of this attempt.
    pub fn logs(&self) -> impl Iterator<Item = &Path> {
        self.log.iter().flat_map(|log| &log.files).map(|(path, _)| path.as_path())
    }

    /// Who answered, if the dumps were fetched from a running job.
    pub fn live(&self) -> Option<&LiveRecord> {
        self.live.as_ref()
    }

    /// How many ranks the job is known to have.
    pub fn world_size(&self) -> u32 {
        let highest = self.dumps.last().map(Dump::rank).max(self.missing.last().copied());
        highest.map_or(0, |rank| rank.0 + 1).max(self.log.as_ref().map_or(0, |log| log.world_size))
    }

    /// If not, there may be higher ranks of which nothing is known.
    pub(crate) fn is_world_size_known(&self) -> bool {
        !self.dumps.is_empty() || self.log.as_ref().is_some_and(|log| log.is_world_size_stated)
    }

    /// When the last call was made, since the epoch.
    pub(crate) fn last_call(&self) -> Option<Duration> {
        let last_entries = self.dumps.iter().filter_map(|dump| self.entries(dump.rank).next_back());
        last_entries.map(Entry::created).max().filter(|time| !time.is_zero())
    }

    /// Whether more than its dumps shows that it has stopped.
    pub(crate) fn is_seen_to_stand(&self) -> bool {
        self.motion.as_ref().is_some_and(|motion| motion.moved.is_empty())
            || self
                .log
                .as_ref()
                .is_some_and(|log| log.ranks.values().any(|own| own.has_timed_out()))
    }

    pub(crate) fn position(&self, rank: Rank) -> Option<usize> {
        match self.dumps.get(rank.0 as usize) {
            Some(dump) if dump.rank == rank => Some(rank.0 as usize),
            _ => self.dumps.binary_search_by_key(&rank, |dump| dump.rank).ok(),
        }
    }

    /// The groups whose collectives can be compared between members.
    pub(crate) fn comparable_groups(&self) -> impl Iterator<Item = GroupId> {
        let all = (0..self.groups.len() as u32).map(GroupId);
        all.filter(|&id| self.group(id).is_comparable && self.group(id).is_current)
    }

    /// The dumps of a group's members.
    pub(crate) fn members(&self, id: GroupId) -> impl Iterator<Item = &Dump> + Clone {
        self.group(id).members.iter().filter_map(|&rank| self.dump(rank))
    }

    /// A rank's entry for a collective: in a batch, the first member.
    pub(crate) fn collective<'a>(
        &'a self,
        dump: &'a Dump,
        group: GroupId,
        number: u32,
    ) -> Option<Entry<'a>> {
        dump.collective(group, number).first().map(|&index| self.entry(dump, index as usize))
    }

    pub(crate) fn group(&self, id: GroupId) -> &Group {
        &self.groups[id.0 as usize]
    }

    pub(crate) fn entry<'a>(&'a self, dump: &'a Dump, index: usize) -> Entry<'a> {
        Entry { job: self, dump, index }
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
