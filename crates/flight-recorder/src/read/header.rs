//! The top level of a dump: its version, its groups, and their status.

use std::sync::PoisonError;

use super::entries::Entries;
use super::tree::{Tree, Value};
use super::{Fault, Pools, RawDump};
use crate::model::{Rank, Shared};

const MAX_GROUPS: usize = 10_000;

/// A group, as `pg_config` has it.
pub(crate) struct Config {
    pub(crate) name: Shared<str>,
    pub(crate) desc: Shared<str>,
    /// In the order of their places. Empty if not given.
    pub(crate) members: Shared<[Rank]>,
}

impl Config {
    /// Gloo up to 2.14 gives only the size of its latest group, under an empty name.
    pub(crate) fn is_listed(&self) -> bool {
        !self.name.is_empty() && !self.members.is_empty()
    }
}

/// A group's counters, as `pg_status` has them. -1 is none.
pub(crate) struct Status {
    pub(crate) pg_id: i64,
    pub(crate) enqueued: i64,
    pub(crate) completed: i64,
}

pub(super) fn finish(
    tree: &Tree,
    root: Value,
    entries: Entries,
    pools: &Pools,
) -> Result<RawDump, Fault> {
    let is_dump = tree.get(root, "version").is_some()
        && ["entries", "pg_config", "pg_status"].iter().any(|key| tree.get(root, key).is_some());
    if !is_dump {
        return Err(
            "it is not a flight-recorder dump: it has no `version` beside `entries` or `pg_config`"
                .to_owned(),
        );
    }
    // The parsers take entries as they come, and leave their list empty.
    if tree.get(root, "entries").is_some_and(|list| tree.list(list) != Some(&[])) {
        return Err("`entries` is not a plain list".to_owned());
    }
    let table = |key: &str| match tree.get(root, key).map(|table| tree.pairs(table)) {
        None => Ok(&[][..]),
        Some(Some(pairs)) if pairs.len() <= MAX_GROUPS => Ok(pairs),
        Some(_) => Err(format!("`{key}` is not a dictionary of at most {MAX_GROUPS} groups")),
    };
    let statuses = table("pg_status")?.iter().filter_map(|&[id, status]| {
        let counter = |key| tree.get(status, key).and_then(|value| tree.integer(value));
        let (enqueued, completed) =
            (counter("last_enqueued_collective")?, counter("last_completed_collective")?);
        Some(Status { pg_id: tree.integer(id)?, enqueued, completed })
    });
    let Entries { mut records, sites, mut sizes, .. } = entries;
    sizes.shrink_to_fit();
    records.shrink_to_fit();
    Ok(RawDump {
        version: tree
            .get(root, "version")
            .and_then(|version| tree.name(version))
            .unwrap_or_default()
            .into(),
        configs: table("pg_config")?
            .iter()
            .map(|&[name, value]| config(tree, name, value, pools))
            .collect::<Result<_, _>>()?,
        statuses: statuses.collect(),
        records,
        sites: sites.all,
        sizes,
    })
}

fn config(tree: &Tree, name: Value, config: Value, pools: &Pools) -> Result<Config, Fault> {
    let name = tree.name(name).ok_or("a group in `pg_config` has no name")?;
    // PyTorch 2.3 gives the list alone.
    let ranks = tree.get(config, "ranks").unwrap_or(config);
    let members = match (tree.text(ranks), tree.list(ranks)) {
        (Some(text), _) => members_from_text(text, pools),
        (_, Some(list)) => members(list.iter().map(|&rank| tree.integer(rank)), pools),
        _ => members([], pools),
    };
    let members = members.ok_or_else(|| {
        format!("the members of group {name:?} are not distinct ranks below {}", Rank::LIMIT)
    })?;
    let desc = tree.get(config, "desc").and_then(|desc| tree.name(desc)).unwrap_or_default();
    Ok(Config { name: pools.texts.share(name), desc: pools.texts.share(desc), members })
}

fn members_from_text(text: &str, pools: &Pools) -> Option<Shared<[Rank]>> {
    let known = || pools.members_by_text.lock().unwrap_or_else(PoisonError::into_inner);
    let hash = xxhash_rust::xxh3::xxh3_128(text.as_bytes());
    if let Some(members) = known().get(&hash) {
        return Some(members.clone());
    }
    let numbers = text.split([',', '[', ']']).map(str::trim).filter(|number| !number.is_empty());
    let members = members(numbers.map(|number| number.parse().ok()), pools)?;
    known().insert(hash, members.clone());
    Some(members)
}

fn members(
    numbers: impl IntoIterator<Item = Option<i64>>,
    pools: &Pools,
) -> Option<Shared<[Rank]>> {
    let ranks: Vec<Rank> =
        numbers.into_iter().map(|number| Rank::checked(number?)).collect::<Option<_>>()?;
    let mut sorted = ranks.clone();
    sorted.sort_unstable();
    sorted.windows(2).all(|pair| pair[0] != pair[1]).then(|| pools.members.share(ranks))
}
