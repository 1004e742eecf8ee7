use flight_recorder::{Dump, Entry, Group, Job, Rank};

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
}

impl Selection {
    /// The dumps of the selected ranks.
    pub fn dumps<'a>(&self, job: &'a Job) -> impl Iterator<Item = &'a Dump> {
        job.dumps().iter().filter(|dump| self.ranks.is_empty() || self.ranks.contains(&dump.rank()))
    }

    /// A dump's entries in the selected groups.
    pub fn entries<'a>(&self, job: &'a Job, dump: &Dump) -> impl Iterator<Item = Entry<'a>> {
        job.entries(dump.rank()).filter(|entry| {
            self.groups.is_empty() || self.groups.iter().any(|word| names(word, entry.group()))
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
