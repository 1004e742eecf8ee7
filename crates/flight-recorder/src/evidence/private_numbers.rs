//! `pg_status` goes by private numbers, which only entries tie to groups. A stuck rank may have none.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::files::Loaded;
use crate::model::{Group, GroupId};

/// The groups as one rank knows them.
#[derive(Default)]
pub(crate) struct PrivateNumbers {
    pub(crate) groups: FxHashMap<i64, GroupId>,
    /// The groups in its `pg_config`.
    pub(crate) configured: Vec<GroupId>,
}

/// The description that each number has, where the ranks agree on it.
type Descs<'a> = FxHashMap<i64, Option<&'a str>>;

/// Adds the numbers that no entry shows.
pub(super) fn complete(files: &[Loaded], all: &mut [&mut PrivateNumbers], groups: &[Group]) {
    // Ranks that have the same numbers have made the same kinds of group.
    let mut descs: FxHashMap<Vec<i64>, Descs> = FxHashMap::default();
    for (file, own) in files.iter().zip(all.iter()) {
        let known = descs.entry(numbers(file)).or_default();
        for (&number, &id) in &own.groups {
            let desc = Some(groups[id.0 as usize].desc.as_str());
            if *known.entry(number).or_insert(desc) != desc {
                known.insert(number, None);
            }
        }
    }
    for (file, own) in files.iter().zip(all) {
        let numbers = numbers(file);
        own.match_by_order(&numbers, groups);
        own.match_by_desc(&descs[&numbers], groups);
    }
}

fn numbers(file: &Loaded) -> Vec<i64> {
    let mut numbers: Vec<i64> = file.raw.statuses.iter().map(|status| status.pg_id).collect();
    numbers.sort_unstable();
    numbers
}

impl PrivateNumbers {
    /// Groups are numbered and named in the order of their creation.
    fn match_by_order(&mut self, numbers: &[i64], groups: &[Group]) {
        let mut by_name = Vec::new();
        for &id in &self.configured {
            let Ok(name) = groups[id.0 as usize].name.parse::<u64>() else { return };
            by_name.push((name, id));
        }
        by_name.sort_unstable();
        let ids = by_name.iter().map(|&(_, id)| id);
        let pairs: Vec<(i64, GroupId)> = if by_name.len() == numbers.len() {
            numbers.iter().copied().zip(ids).collect()
        } else if numbers.last() == Some(&(by_name.len() as i64 - 1)) {
            (0..).zip(ids).collect()
        } else {
            return;
        };
        let fits =
            |(number, id): &(i64, GroupId)| self.groups.get(number).is_none_or(|own| own == id);
        if pairs.iter().all(fits) {
            self.groups.extend(pairs);
        }
    }

    fn match_by_desc(&mut self, descs: &Descs, groups: &[Group]) {
        for (&number, &desc) in descs {
            let is_alike = |id: &&GroupId| Some(groups[id.0 as usize].desc.as_str()) == desc;
            let alike: Vec<&GroupId> = self.configured.iter().filter(is_alike).collect();
            if let (Entry::Vacant(slot), [only]) = (self.groups.entry(number), &alike[..]) {
                slot.insert(**only);
            }
        }
    }
}
