//! Each unfinished operation, and where each of its members stands.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::{Blocker, Counterpart, Dump, Entry, GroupId, Job, Rank, State};

/// One operation that holds ranks up. All its lists are sorted.
#[derive(Debug)]
#[non_exhaustive]
pub struct Wait<'a> {
    /// The first waiter's entry.
    pub entry: Entry<'a>,
    /// The ranks that are in it.
    pub waiters: Vec<Rank>,
    /// The members whose dumps show that they have not reached it.
    pub absent: Vec<Rank>,
    /// The members that have no dump, or one from before it.
    pub undumped: Vec<Rank>,
    /// The members that have finished it.
    pub finished: Vec<Rank>,
    /// The members that have issued it, and are held up by something earlier.
    pub behind: Vec<Rank>,
    /// The ranks that it may need, where the dumps do not show whom it needs.
    /// Receives from any source share one list, which has their own ranks too.
    pub(crate) possible: Arc<[Rank]>,
    /// Each waiter's entry, and how it blocks.
    pub(crate) blocked: Vec<(Entry<'a>, Blocker)>,
}

impl<'a> Wait<'a> {
    /// Each waiter's own entry. In a mismatch, or at the two ends of a message, they differ.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'a>> {
        self.blocked.iter().map(|(entry, _)| *entry)
    }

    /// Whether the waiters are held up by it. If not, they may as well be in their own code.
    pub fn is_sure(&self) -> bool {
        self.blocked.iter().any(|(_, blocker)| blocker.is_sure)
    }

    /// Whether every waiter has given up on it.
    pub(crate) fn has_timed_out(&self) -> bool {
        self.entries().all(|entry| entry.state() == State::TimedOut)
    }

    /// Leaves out the waiters that have only queued it. `None` if that is all of them.
    pub(crate) fn without_queued(mut self) -> Option<Self> {
        self.blocked.retain(|(entry, blocker)| {
            blocker.is_first || !entry.dump.blockers.iter().any(|other| other.is_first)
        });
        self.entry = self.blocked.first()?.0;
        self.waiters = self.entries().map(Entry::rank).collect();
        self.waiters.dedup();
        Some(self)
    }

    /// The dumped ranks that it waits for, or may.
    pub(crate) fn awaited(&self) -> impl Iterator<Item = Rank> {
        let possible = self.possible.iter().filter(|&&rank| rank != self.entry.rank());
        self.absent.iter().chain(&self.behind).chain(possible).copied()
    }
}

/// What makes two ranks' entries one operation.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identity {
    Collective(GroupId, u32),
    /// The rank and the index of one end.
    Entry(Rank, usize),
}

/// `is_current` says for each dump whether it shows the rank as it is.
pub(super) fn of<'a>(job: &'a Job, is_current: &[bool]) -> Vec<Wait<'a>> {
    let ranks = Ranks { job, is_current, of_groups: RefCell::default() };
    let mut operations: BTreeMap<Identity, Vec<(Entry, Blocker)>> = BTreeMap::new();
    for dump in job.dumps.iter().filter(|dump| ranks.current(dump.rank).is_some()) {
        for &blocker in &dump.blockers {
            let entry = job.entry(dump, blocker.index);
            operations.entry(identity(entry)).or_default().push((entry, blocker));
        }
    }
    let wait = |(identity, blocked): (Identity, Vec<(Entry<'a>, Blocker)>)| {
        let mut wait = Wait {
            entry: blocked[0].0,
            waiters: blocked.iter().map(|(entry, _)| entry.rank()).collect(),
            absent: Vec::new(),
            undumped: Vec::new(),
            finished: Vec::new(),
            behind: Vec::new(),
            possible: Arc::default(),
            blocked,
        };
        wait.waiters.dedup();
        match (identity, wait.entry.peer()) {
            (Identity::Collective(group, number), _) => {
                ranks.place_members(&mut wait, group, number)
            }
            (_, Some(peer)) => ranks.place_peer(&mut wait, peer),
            (_, None) => ranks.place_anyone(&mut wait),
        }
        wait
    };
    operations.into_iter().map(wait).collect()
}

fn identity(entry: Entry) -> Identity {
    if entry.is_collective() && entry.group().is_comparable {
        return Identity::Collective(entry.site().group, entry.record().number);
    }
    match entry.counterpart() {
        Counterpart::Counted(other) | Counterpart::Likely(other) if other.rank() < entry.rank() => {
            Identity::Entry(other.rank(), other.index)
        }
        _ => Identity::Entry(entry.rank(), entry.index),
    }
}

/// Those that have a current dump, and those that do not.
type Members = (Arc<[Rank]>, Vec<Rank>);

struct Ranks<'a, 'b> {
    job: &'a Job,
    is_current: &'b [bool],
    of_groups: RefCell<BTreeMap<GroupId, Members>>,
}

impl<'a> Ranks<'a, '_> {
    fn current(&self, rank: Rank) -> Option<&'a Dump> {
        let position = self.job.position(rank)?;
        self.is_current[position].then(|| &self.job.dumps[position])
    }

    fn place_members(&self, wait: &mut Wait, group: GroupId, number: u32) {
        let mut all_have_joined = false;
        for &rank in &wait.entry.group().members {
            let Some(dump) = self.current(rank) else {
                wait.undumped.push(rank);
                continue;
            };
            all_have_joined |= dump.track(group).is_some_and(|track| track.synchronised >= number);
            match self.job.collective(dump, group, number) {
                Some(entry) if entry.is_running() => {}
                Some(entry) if entry.state().is_unfinished() && !dump.blockers.is_empty() => {
                    wait.behind.push(rank)
                }
                Some(_) => wait.finished.push(rank),
                None if dump.issued(group) >= Some(number) => wait.finished.push(rank),
                None => wait.absent.push(rank),
            }
        }
        if all_have_joined && wait.is_sure() {
            wait.undumped.clear();
        } else if !wait.entry.group().members_are_known && wait.absent.is_empty() {
            // A member that has never used the group is not known to be one.
            let is_stranger = |rank: &Rank| wait.entry.group().members.binary_search(rank).is_err();
            let strangers = self.job.dumps.iter().filter(|dump| is_stranger(&dump.rank));
            let may_join = |dump: &&Dump| dump.blockers.is_empty() || number == 1;
            wait.possible = strangers.filter(may_join).map(|dump| dump.rank).collect();
            wait.undumped.extend(self.job.missing.iter().copied().filter(is_stranger));
            wait.undumped.sort_unstable();
        }
    }

    fn place_peer(&self, wait: &mut Wait, peer: Rank) {
        if self.current(peer).is_none() {
            return wait.undumped.push(peer);
        }
        match wait.entry.counterpart() {
            Counterpart::Counted(other) | Counterpart::Likely(other) => {
                let is_queued = other.state().is_unfinished() && !other.dump.blockers.is_empty();
                if !is_queued {
                    wait.finished.push(peer);
                } else if !other.is_running() {
                    wait.behind.push(peer);
                }
                if is_queued && !wait.entry.is_running() {
                    wait.behind.push(wait.entry.rank());
                    wait.behind.sort_unstable();
                }
            }
            _ => wait.absent.push(peer),
        }
    }

    fn place_anyone(&self, wait: &mut Wait) {
        let part_members = || {
            let group = wait.entry.group();
            let everyone = (0..(self.job.dumps.len() + self.job.missing.len()) as u32).map(Rank);
            let members =
                if group.members_are_known { group.members.clone() } else { everyone.collect() };
            let (dumped, undumped): (Vec<Rank>, _) =
                members.into_iter().partition(|&rank| self.current(rank).is_some());
            (dumped.into(), undumped)
        };
        let mut of_groups = self.of_groups.borrow_mut();
        let (dumped, undumped) =
            of_groups.entry(wait.entry.site().group).or_insert_with(part_members);
        if dumped.iter().any(|&rank| rank != wait.entry.rank()) {
            wait.possible = Arc::clone(dumped);
        }
        wait.undumped.clone_from(undumped);
    }
}
