//! torchft's replicas each number their ranks from 0, so equal lists can be different groups.

use std::num::NonZeroU32;

use super::files::Loaded;
use crate::model::Rank;
use crate::read::{Config, Pools, RawDump};

/// Adds each replica's first rank to the members of its own groups.
pub(super) fn make_ranks_global(files: &mut [Loaded], size: Option<NonZeroU32>, pools: &Pools) {
    let Some(size) = size.or_else(|| replica_size(files)) else { return };
    for file in files {
        let replica = file.rank.0 / size;
        let first = replica * size.get();
        let local_rank = Rank(file.rank.0 - first);
        file.replica = replica;
        for config in &mut file.raw.configs {
            let is_local = config.members.contains(&local_rank)
                && config.members.iter().all(|rank| rank.0 < size.get());
            if is_local && !spans_replicas(config) {
                let members = config.members.iter().map(|rank| Rank(rank.0 + first));
                config.members = pools.members.share(members.collect::<Vec<_>>());
            }
        }
    }
}

/// Whether a dump can be this rank's, going by the members that it lists.
pub(super) fn has_member(raw: &RawDump, rank: Rank) -> bool {
    let mut listed = raw.configs.iter().filter(|config| config.is_listed()).peekable();
    listed.peek().is_none()
        || listed.any(|config| {
            config.members.get(rank.0 as usize) == Some(&rank) || config.members.contains(&rank)
        })
}

fn spans_replicas(config: &Config) -> bool {
    config.name.starts_with("torchft")
}

/// Ranks beyond their own default group are in a further replica. One alone is a misnamed file.
fn replica_size(files: &[Loaded]) -> Option<NonZeroU32> {
    let mut sizes = Vec::new();
    let mut has_torchft = false;
    for file in files {
        has_torchft |= file.raw.configs.iter().any(spans_replicas);
        sizes.extend(file.raw.world_size().filter(|&size| file.rank.0 >= size));
    }
    let size = *sizes.first()?;
    let is_evident = has_torchft || sizes.len() >= size.max(2) as usize;
    if is_evident && sizes.iter().all(|&other| other == size) {
        NonZeroU32::new(size)
    } else {
        None
    }
}
