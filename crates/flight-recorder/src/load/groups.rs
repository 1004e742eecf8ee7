//! Each rank's private names and numbers for groups, to groups of the whole job.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Loaded;
use crate::model::{Group, GroupId, Rank, Shared};
use crate::read::{Config, RawDump, RawSite};

pub(super) struct Resolved {
    pub(super) groups: Vec<Group>,
    /// For each group, its members in the order of their places, if a dump lists them.
    pub(super) places: Vec<Option<Shared<[Rank]>>>,
    pub(super) world_size: u32,
    /// For each dump.
    pub(super) views: Vec<View>,
}

/// The groups as one rank knows them.
#[derive(Default)]
pub(super) struct View {
    pub(super) of_site: Vec<GroupId>,
    pub(super) of_pg_id: FxHashMap<i64, GroupId>,
    configured: Vec<GroupId>,
}

/// Whether a dump can be this rank's, going by the members that it lists.
pub(super) fn includes(raw: &RawDump, rank: Rank) -> bool {
    let mut listed = raw.configs.iter().filter(|config| !config.members.is_empty()).peekable();
    // Gloo once gave the members of some one group under an empty name.
    listed.peek().is_none_or(|config| config.name.is_empty())
        || listed.any(|config| {
            config.members.get(rank.0 as usize) == Some(&rank) || config.members.contains(&rank)
        })
}

pub(super) fn resolve(files: &[Loaded], named_ranks: &[Rank]) -> Resolved {
    let mut table = Table::default();
    let mut views: Vec<View> = Vec::new();
    for file in files {
        let named = file
            .raw
            .configs
            .iter()
            .filter(|config| !config.name.is_empty() && !config.members.is_empty());
        views.push(View {
            configured: named.map(|config| table.listed(config)).collect(),
            ..View::default()
        });
    }
    let unnamed =
        files.iter().flat_map(|file| &file.raw.configs).filter(|config| config.name.is_empty());
    let highest = (table.groups.iter().filter_map(|group| group.members.last()))
        .chain(unnamed.filter_map(|config| config.members.last()))
        .chain(files.iter().map(|file| &file.rank))
        .max();
    let world_size = highest.map_or(0, |rank| rank.0 + 1);
    // Where no dump lists the world, a damaged file's name is all that shows its rank.
    let is_listed = table.groups.iter().any(|group| group.members.len() == world_size as usize);
    let further = named_ranks
        .iter()
        .map(|rank| rank.0 + 1)
        .filter(|&size| !is_listed && size <= 2 * world_size);
    let world_size = further.fold(world_size, u32::max);

    for (file, view) in files.iter().zip(&mut views) {
        let own: FxHashMap<String, GroupId> =
            view.configured.iter().map(|&id| (table.group(id).name.clone(), id)).collect();
        for site in &file.raw.sites {
            let id = table.used(site, file.rank, &own, world_size);
            view.of_site.push(id);
            view.of_pg_id.extend(site.pg_id.map(|pg_id| (pg_id, id)));
        }
    }
    // The description of each private number, among ranks that have the same numbers.
    let numbers = |file: &Loaded| {
        let mut numbers: Vec<i64> = file.raw.statuses.iter().map(|status| status.pg_id).collect();
        numbers.sort_unstable();
        numbers
    };
    let mut descs: FxHashMap<Vec<i64>, FxHashMap<i64, Option<&str>>> = FxHashMap::default();
    for (file, view) in files.iter().zip(&views) {
        let known = descs.entry(numbers(file)).or_default();
        for (&pg_id, &id) in &view.of_pg_id {
            let desc = Some(table.group(id).desc.as_str());
            known
                .entry(pg_id)
                .and_modify(|agreed| *agreed = agreed.filter(|_| *agreed == desc))
                .or_insert(desc);
        }
    }
    for (file, view) in files.iter().zip(&mut views) {
        let numbers = numbers(file);
        view.match_by_order(&numbers, &table);
        view.match_by_desc(&descs[&numbers], &table);
    }
    Resolved { groups: table.groups, places: table.places, world_size, views }
}

/// `pg_status` goes by private numbers, which only entries tie to groups. A stuck rank may have none.
impl View {
    /// Groups are numbered and named in the order of their creation.
    fn match_by_order(&mut self, numbers: &[i64], table: &Table) {
        let by_name =
            self.configured.iter().map(|&id| Some((table.group(id).name.parse::<u64>().ok()?, id)));
        let Some(mut groups) = by_name.collect::<Option<Vec<_>>>() else { return };
        groups.sort_unstable();
        let pairs: Vec<(i64, GroupId)> = if groups.len() == numbers.len() {
            numbers.iter().zip(&groups).map(|(&number, &(_, id))| (number, id)).collect()
        } else if numbers.last().is_some_and(|&last| last == groups.len() as i64 - 1) {
            (0..).zip(groups).map(|(number, (_, id))| (number, id)).collect()
        } else {
            return;
        };
        if pairs
            .iter()
            .all(|(number, id)| self.of_pg_id.get(number).is_none_or(|known| known == id))
        {
            self.of_pg_id.extend(pairs);
        }
    }

    fn match_by_desc(&mut self, descs: &FxHashMap<i64, Option<&str>>, table: &Table) {
        for (&number, desc) in descs {
            if let Entry::Vacant(slot) = self.of_pg_id.entry(number) {
                let mut alike = self
                    .configured
                    .iter()
                    .filter(|&&id| Some(table.group(id).desc.as_str()) == *desc);
                if let (Some(&only), None) = (alike.next(), alike.next()) {
                    slot.insert(only);
                }
            }
        }
    }
}

#[derive(Default)]
struct Table {
    groups: Vec<Group>,
    places: Vec<Option<Shared<[Rank]>>>,
    listed: FxHashMap<(Shared<str>, Shared<[Rank]>), GroupId>,
    listed_by_name: FxHashMap<String, Vec<GroupId>>,
    unlisted: FxHashMap<String, GroupId>,
}

impl Table {
    fn group(&self, id: GroupId) -> &Group {
        &self.groups[id.0 as usize]
    }

    fn add(
        &mut self,
        name: &str,
        desc: &str,
        mut members: Vec<Rank>,
        places: Option<Shared<[Rank]>>,
    ) -> GroupId {
        members.sort_unstable();
        self.groups.push(Group {
            name: name.to_owned(),
            desc: desc.to_owned(),
            members_are_known: !members.is_empty(),
            members,
        });
        self.places.push(places);
        GroupId(self.groups.len() as u32 - 1)
    }

    fn listed(&mut self, config: &Config) -> GroupId {
        let key = (config.name.clone(), config.members.clone());
        self.listed.get(&key).copied().unwrap_or_else(|| {
            let id = self.add(
                &config.name,
                &config.desc,
                config.members.to_vec(),
                Some(config.members.clone()),
            );
            self.listed.insert(key, id);
            self.listed_by_name.entry(config.name.to_string()).or_default().push(id);
            id
        })
    }

    fn used(
        &mut self,
        site: &RawSite,
        rank: Rank,
        own: &FxHashMap<String, GroupId>,
        world_size: u32,
    ) -> GroupId {
        let number;
        let (name, desc): (&str, &str) = match &site.group {
            Some((name, desc)) => (name, desc),
            None => {
                number = site.pg_id.unwrap_or_default().to_string();
                (&number, "")
            }
        };
        let others = self.listed_by_name.get(name).into_iter().flatten();
        let has_rank = |id: &&GroupId| self.group(**id).members.binary_search(&rank).is_ok();
        if let Some(&id) = own.get(name).into_iter().chain(others).find(has_rank) {
            return id;
        }
        let id = self.unlisted.get(name).copied().unwrap_or_else(|| {
            let is_world = desc == "default_pg" || (name == "0" && desc.is_empty());
            let id = self.add(
                name,
                desc,
                if is_world { (0..world_size).map(Rank).collect() } else { Vec::new() },
                None,
            );
            self.unlisted.insert(name.to_owned(), id);
            id
        });
        // Ranks come in order, so the members stay sorted.
        let group = &mut self.groups[id.0 as usize];
        if !group.members_are_known && group.members.last() != Some(&rank) {
            group.members.push(rank);
        }
        id
    }
}
