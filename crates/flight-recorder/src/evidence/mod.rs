//! The first stage: files to facts about one attempt of a job, and about its groups.

mod attempts;
pub(crate) mod discover;
mod error;
pub(crate) mod files;
mod generations;
mod groups;
pub(crate) mod host_file;
pub(crate) mod hosts;
pub(crate) mod inputs;
pub(crate) mod logs;
mod names;
mod private_numbers;
mod ranks;
mod replicas;
mod summary;
pub(crate) mod traceback;

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

pub use self::error::LoadError;
use self::files::{Loaded, Refused, Tried};
pub(crate) use self::groups::{Resolved, View};
use crate::model::{Attempt, Rank, Unreadable};
use crate::read::Pools;

/// How to read a job's files.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    /// What the dumps' names start with. Without it, their contents decide.
    pub prefix: Option<String>,
    /// Which attempt to load, where the files are from several. 1, the newest, is the default.
    pub attempt: Option<NonZeroUsize>,
    /// The ranks in each torchft replica. Without it, the dumps' own groups decide.
    pub replica_size: Option<NonZeroU32>,
    /// A file that gives each rank's host: lines of `RANK HOST`, or the hosts in their order.
    pub hosts: Option<PathBuf>,
}

pub(crate) struct Evidence {
    /// One for each rank, in their order.
    pub(crate) files: Vec<Loaded>,
    pub(crate) resolved: Resolved,
    pub(crate) unreadable: Vec<Unreadable>,
    /// The ranks that the unreadable files are named for.
    pub(crate) damaged: Vec<Rank>,
    pub(crate) set_aside: Vec<Attempt>,
}

pub(crate) fn gather(
    tried: impl Iterator<Item = Tried>,
    options: &LoadOptions,
    pools: &Pools,
) -> Result<Evidence, LoadError> {
    let mut files = Vec::new();
    let mut refused: Vec<Refused> = Vec::new();
    for file in tried {
        match file {
            Ok(file) => files.push(file),
            Err(file) => refused.push(file),
        }
    }
    files.sort_by_key(|file| file.rank);
    replicas::make_ranks_global(&mut files, options.replica_size, pools);
    for file in files.extract_if(.., |file| !replicas::has_member(&file.raw, file.rank)) {
        let rank = file.rank;
        let reason = format!("its name says rank {rank}, which is not in the groups that it uses");
        refused.push(Refused { rank: None, file: Unreadable { path: file.path, reason } });
    }

    let damaged: Vec<Rank> = refused.iter().filter_map(|refused| refused.rank).collect();
    let mut unreadable: Vec<Unreadable> = refused.into_iter().map(|refused| refused.file).collect();
    unreadable.sort_by(|a, b| a.path.cmp(&b.path));
    if files.is_empty() {
        return Err(LoadError::NoneReadable(unreadable));
    }

    let (files, set_aside) = attempts::choose(files, options.attempt.map_or(1, NonZeroUsize::get))?;
    let mut heard_of = damaged.clone();
    heard_of.extend(attempts::ranks_of_same_world(&files, &set_aside));
    let resolved = groups::resolve(&files, &heard_of);
    let set_aside = set_aside.into_iter().map(|other| other.attempt).collect();
    Ok(Evidence { files, resolved, unreadable, damaged, set_aside })
}
