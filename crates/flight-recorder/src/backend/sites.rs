//! What each call site is: its role, its peer and its thread.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::evidence::files::Loaded;
use crate::evidence::{Resolved, View};
use crate::model::{Dump, GroupId, Rank, Role, Site};
use crate::read::{RawDump, RawSite};

pub(super) fn of(file: &Loaded, view: &View, resolved: &Resolved) -> Vec<Site> {
    let on_main_thread = groups_of_main_thread(&file.raw, view);
    let site = |(index, raw): (usize, &RawSite)| {
        let group = view.of_site[index];
        Site {
            group,
            call: raw.call.clone(),
            sizes_vary: raw.sizes_vary,
            stack: raw.stack.clone(),
            peer: if raw.is_message() { peer(raw, group, file.rank, resolved) } else { None },
            timeout: raw.timeout,
            is_abandoned: view.generations[index].is_abandoned,
            is_on_side_thread: !on_main_thread.contains(&group),
        }
    };
    file.raw.sites.iter().enumerate().map(site).collect()
}

pub(super) fn assign_roles(dump: &mut Dump, raw: &[RawSite]) {
    // c10d's hook records each collective once more, before a backend that records it too.
    let is_hook = |site: &Site| site.call.backend() == "c10d";
    let own_recorders: FxHashSet<GroupId> =
        dump.sites.iter().filter(|site| !is_hook(site)).map(|site| site.group).collect();
    let records_messages =
        raw.iter().any(|site| site.is_message() && site.call.backend() != "c10d");
    let role = |(site, raw): (&Site, &RawSite)| {
        if site.call.closes_a_batch() {
            Role::BatchEnd
        } else if raw.is_message() {
            if is_hook(site) && records_messages { Role::Duplicate } else { Role::Message }
        } else if is_hook(site) && own_recorders.contains(&site.group) {
            Role::Duplicate
        } else {
            Role::Collective
        }
    };
    let roles: Vec<Role> = dump.sites.iter().zip(raw).map(role).collect();
    for record in &mut dump.records {
        record.role = roles[record.site as usize];
    }
}

fn peer(raw: &RawSite, group: GroupId, rank: Rank, resolved: &Resolved) -> Option<Rank> {
    let known = &resolved.groups[group.0 as usize];
    let places: &[Rank] = match &resolved.places[group.0 as usize] {
        Some(places) => places,
        None if known.members_are_known => &known.members,
        None => return None,
    };
    if let &[first, second] = places {
        return Some(if first == rank { second } else { first });
    }
    // Some versions number the two ends 0 and 1, whatever the group.
    let (own, peer) = raw.call.places?;
    if places.get(own) == Some(&rank) { places.get(peer).copied() } else { None }
}

/// The main thread is known by its stack, or else as the one that made most calls.
fn groups_of_main_thread(raw: &RawDump, view: &View) -> FxHashSet<GroupId> {
    let first_thread = raw.sites.iter().find_map(|site| site.thread.as_ref());
    let mut busiest = first_thread;
    if raw.sites.iter().any(|site| site.thread.is_some() && site.thread.as_ref() != first_thread) {
        let mut counts = FxHashMap::default();
        for record in &raw.records {
            *counts.entry(raw.sites[record.site as usize].thread.as_ref()).or_insert(0) += 1;
        }
        let threads = raw.sites.iter().filter_map(|site| site.thread.as_ref());
        busiest = threads.max_by_key(|&thread| counts[&Some(thread)]);
    }
    let is_main = |site: &RawSite| match site.stack.last() {
        Some(outermost) => !outermost.filename.ends_with("threading.py"),
        None => site.thread.is_none() || site.thread.as_ref() == busiest,
    };
    let sites = raw.sites.iter().zip(&view.of_site);
    sites.filter(|(site, _)| is_main(site)).map(|(_, &group)| group).collect()
}
