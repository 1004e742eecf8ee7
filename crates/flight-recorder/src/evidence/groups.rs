//! Each rank's own names for groups, to groups of the whole job. A name alone is no identity.

use rustc_hash::FxHashMap;

use super::files::Loaded;
use super::generations::{self, Generation};
use super::private_numbers::{self, PrivateNumbers};
use crate::model::{Group, GroupId, Rank, Shared};
use crate::read::{Config, RawSite};

#[derive(Default)]
pub(crate) struct Resolved {
    pub(crate) groups: Vec<Group>,
    /// For each group, its members in the order of their places, if a dump lists them.
    pub(crate) places: Vec<Option<Shared<[Rank]>>>,
    pub(crate) world_size: u32,
    /// For each dump.
    pub(crate) views: Vec<View>,
}

/// The groups as one rank uses them.
pub(crate) struct View {
    pub(crate) of_site: Vec<GroupId>,
    pub(crate) generations: Vec<Generation>,
    pub(crate) private: PrivateNumbers,
}

#[derive(Default)]
struct Table {
    resolved: Resolved,
    listed: FxHashMap<(Shared<str>, Shared<[Rank]>), GroupId>,
    listed_by_name: FxHashMap<String, Vec<GroupId>>,
    /// By name, replica and age.
    unlisted: FxHashMap<(String, u32, usize), GroupId>,
}

/// `heard_of` are ranks that only a damaged or an older file shows.
pub(super) fn resolve(files: &[Loaded], heard_of: &[Rank]) -> Resolved {
    let mut table = Table::default();
    let mut views = Vec::new();
    for (file, generations) in files.iter().zip(generations::of_sites(files)) {
        let mut private = PrivateNumbers::default();
        for config in file.raw.configs.iter().filter(|config| config.is_listed()) {
            private.configured.push(table.listed(config));
        }
        views.push(View { of_site: Vec::new(), generations, private });
    }
    let world_size = world_size(files, &table.resolved.groups, heard_of);

    for (file, view) in files.iter().zip(&mut views) {
        let name = |id: GroupId| table.group(id).name.clone();
        let own: FxHashMap<String, GroupId> =
            view.private.configured.iter().map(|&id| (name(id), id)).collect();
        for (site, generation) in file.raw.sites.iter().zip(&view.generations) {
            let listed = table.find_listed(site, file.rank, &own).filter(|_| generation.age == 0);
            let id = listed.unwrap_or_else(|| table.unlisted(site, file, generation.age));
            table.resolved.groups[id.0 as usize].is_current &= !generation.is_abandoned;
            view.of_site.push(id);
            view.private.groups.extend(site.pg_id.map(|pg_id| (pg_id, id)));
        }
    }
    table.fill_default_group(files, world_size);

    let mut resolved = table.resolved;
    let mut private: Vec<_> = views.iter_mut().map(|view| &mut view.private).collect();
    private_numbers::complete(files, &mut private, &resolved.groups);
    resolved.world_size = world_size;
    resolved.views = views;
    resolved
}

fn world_size(files: &[Loaded], listed: &[Group], heard_of: &[Rank]) -> u32 {
    let mut size = 0;
    for last in listed.iter().filter_map(|group| group.members.last()) {
        size = size.max(last.0 + 1);
    }
    for file in files {
        size = size.max(file.rank.0 + 1).max(file.raw.latest_group_size().unwrap_or(0));
    }
    if listed.iter().any(|group| group.members.len() == size as usize) {
        return size;
    }
    // A name far beyond the others is more likely no dump's.
    let further = heard_of.iter().map(|rank| rank.0 + 1).filter(|&further| further <= 2 * size);
    further.fold(size, u32::max)
}

impl Table {
    fn group(&self, id: GroupId) -> &Group {
        &self.resolved.groups[id.0 as usize]
    }

    fn add(&mut self, name: &str, desc: &str, places: Option<Shared<[Rank]>>) -> GroupId {
        let mut members = places.as_deref().unwrap_or_default().to_vec();
        members.sort_unstable();
        self.resolved.groups.push(Group {
            name: name.to_owned(),
            desc: desc.to_owned(),
            members,
            members_are_known: places.is_some(),
            is_comparable: true,
            is_current: true,
        });
        self.resolved.places.push(places);
        GroupId(self.resolved.groups.len() as u32 - 1)
    }

    fn listed(&mut self, config: &Config) -> GroupId {
        let key = (config.name.clone(), config.members.clone());
        if let Some(&id) = self.listed.get(&key) {
            return id;
        }
        let id = self.add(&config.name, &config.desc, Some(config.members.clone()));
        self.listed.insert(key, id);
        self.listed_by_name.entry(config.name.to_string()).or_default().push(id);
        id
    }

    /// The group of that name in the rank's own list, or else in a peer's.
    fn find_listed(
        &self,
        site: &RawSite,
        rank: Rank,
        own: &FxHashMap<String, GroupId>,
    ) -> Option<GroupId> {
        let name = site.group_name();
        let others = self.listed_by_name.get(&*name).into_iter().flatten();
        let mut named = own.get(&*name).into_iter().chain(others).copied();
        named.find(|&id| self.group(id).members.binary_search(&rank).is_ok())
    }

    /// A group whose members are those that are seen to use it.
    fn unlisted(&mut self, site: &RawSite, file: &Loaded, age: usize) -> GroupId {
        let key = (site.group_name().into_owned(), file.replica, age);
        let id = match self.unlisted.get(&key) {
            Some(&id) => id,
            None => self.add(&key.0, site.group.as_ref().map_or("", |(_, desc)| desc), None),
        };
        self.unlisted.insert(key, id);
        let group = &mut self.resolved.groups[id.0 as usize];
        // Ranks come in order, so the members stay sorted.
        if group.members.last() != Some(&file.rank) {
            group.members.push(file.rank);
        }
        // Under `TORCH_DISTRIBUTED_DEBUG=DETAIL` names are empty, and one number is many groups.
        let has_empty_name = site.group.as_ref().is_some_and(|(name, _)| name.is_empty());
        group.is_comparable &= !has_empty_name || group.name == "0";
        id
    }

    /// The newest default group has every rank, unless it was made again with fewer.
    fn fill_default_group(&mut self, files: &[Loaded], world_size: u32) {
        let has_replicas = files.iter().any(|file| file.replica > 0);
        for (&(ref name, _, age), &id) in &self.unlisted {
            let was_made_again = self.unlisted.contains_key(&(name.clone(), 0, 1));
            let group = &mut self.resolved.groups[id.0 as usize];
            let is_default = group.desc == "default_pg" || name == "0";
            if !is_default || age > 0 || has_replicas {
                continue;
            }
            let users = files.iter().filter(|file| group.members.binary_search(&file.rank).is_ok());
            let own_size = users.filter_map(|file| file.raw.latest_group_size()).max();
            let highest = group.members.last().map_or(0, |rank| rank.0);
            let size = own_size.filter(|&size| was_made_again && size > highest);
            group.members = (0..size.unwrap_or(world_size)).map(Rank).collect();
            group.members_are_known = true;
        }
    }
}
