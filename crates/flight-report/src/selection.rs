use std::ops::RangeInclusive;
use std::time::Duration;

use flight_recorder::{Diagnosis, Dump, Entry, Group, Job, Rank, State};

/// Which entries a listing, a pickle or a timeline has. The default is all, without whole stacks.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// With none, every rank.
    pub ranks: Vec<Rank>,
    /// Names or descriptions. With none, every group.
    pub groups: Vec<String>,
    /// Whether each entry comes with its whole stack.
    pub has_stacks: bool,
    /// When the entries were issued, since the epoch. Those that never finished are always there.
    pub times: Option<RangeInclusive<Duration>>,
}

impl Selection {
    /// Keeps to so long before and after the fault, or before the last call if there is no fault.
    pub fn keep_around(&mut self, diagnosis: &Diagnosis, window: Duration) {
        let first = diagnosis.findings.first().and_then(|it| it.expected.or(it.found));
        let fault = first.map(Entry::created).filter(|time| !time.is_zero());
        let fault = fault.or(diagnosis.stop.map(|stop| stop.at)).or(diagnosis.last_call);
        self.times = fault.map(|time| time.saturating_sub(window)..=time.saturating_add(window));
    }

    /// The dumps of the selected ranks.
    pub fn dumps<'a>(&self, job: &'a Job) -> impl Iterator<Item = &'a Dump> {
        job.dumps().iter().filter(|dump| self.ranks.is_empty() || self.ranks.contains(&dump.rank()))
    }

    /// A dump's entries in the selected groups and times.
    pub fn entries<'a>(&self, job: &'a Job, dump: &Dump) -> impl Iterator<Item = Entry<'a>> {
        job.entries(dump.rank()).filter(|entry| {
            let is_in_time =
                self.times.as_ref().is_none_or(|times| times.contains(&entry.created()));
            let is_unfinished = entry.state().is_pending() || entry.state() == State::TimedOut;
            let is_in_group = || self.groups.iter().any(|word| names(word, entry.group()));
            (is_in_time || is_unfinished) && (self.groups.is_empty() || is_in_group())
        })
    }

    /// What it names that the job lacks, each in a sentence.
    pub fn unmatched(&self, job: &Job) -> Vec<String> {
        let mut unmatched = Vec::new();
        for rank in self.ranks.iter().filter(|&&rank| job.dump(rank).is_none()) {
            unmatched.push(format!("rank {rank} has no dump"));
        }
        for word in &self.groups {
            if !job.groups().iter().any(|group| names(word, group)) {
                unmatched.push(format!("no group is named or described as {word:?}"));
            }
        }
        unmatched
    }
}

fn names(word: &str, group: &Group) -> bool {
    word == group.name || word == group.desc
}
