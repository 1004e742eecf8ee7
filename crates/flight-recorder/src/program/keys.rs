//! Keys that are equal for the same call on any rank that runs the same program.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::model::{Call, CallReader, Dump, Job, Rank, Site};

/// How much of a call a key covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    /// Sizes may change from step to step.
    WithoutSizes,
    /// Calls from one line, or with no stacks, differ only in those.
    WithSizes,
}

/// For each group, a key that groups with the same place in a mesh share.
pub(super) fn group_shapes(job: &Job) -> Vec<u64> {
    let mut with_same_members: FxHashMap<&[Rank], u32> = FxHashMap::default();
    let mut shapes = Vec::new();
    for group in &job.groups {
        let stride = match group.members[..] {
            [first, second, ..] => second.0 - first.0,
            _ => 0,
        };
        let earlier = with_same_members.entry(&group.members).or_default();
        shapes.push(hash((group.members.len(), stride, *earlier)));
        *earlier += 1;
    }
    shapes
}

/// A key for each of a dump's sites.
pub(super) fn of_sites(dump: &Dump, shapes: &[u64], detail: Detail) -> Vec<u64> {
    let key = |site: &Site| {
        let distance = site.peer.map(|peer| i64::from(peer.0) - i64::from(dump.rank.0));
        hash((in_group(site, &site.call, detail), shapes[site.group.0 as usize], distance))
    };
    dump.sites.iter().map(key).collect()
}

/// The keys, without sizes, of calls whose sizes change from step to step.
///
/// A fault brings one new size. A line that brings two or more after its first turns is such a call.
pub(super) fn with_varying_sizes(job: &Job, shapes: &[u64]) -> FxHashSet<u64> {
    let mut late_sizes: FxHashMap<u64, FxHashSet<u64>> = FxHashMap::default();
    let mut varying = FxHashSet::default();
    for dump in &job.dumps {
        let coarse = of_sites(dump, shapes, Detail::WithoutSizes);
        varying.extend(
            dump.sites.iter().zip(&coarse).filter(|(site, _)| site.sizes_vary).map(|(_, &key)| key),
        );
        let mut totals: FxHashMap<u64, usize> = FxHashMap::default();
        let mut turn_of_first_use = vec![None; dump.sites.len()];
        for record in &dump.records {
            let total = totals.entry(coarse[record.site as usize]).or_default();
            turn_of_first_use[record.site as usize].get_or_insert(*total);
            *total += 1;
        }
        for (site, turn) in turn_of_first_use.into_iter().enumerate() {
            if turn.is_some_and(|turn| turn > 0 && 3 * turn >= totals[&coarse[site]]) {
                let size = in_group(&dump.sites[site], &dump.sites[site].call, Detail::WithSizes);
                late_sizes.entry(coarse[site]).or_default().insert(size);
            }
        }
    }
    varying.extend(late_sizes.into_iter().filter(|(_, sizes)| sizes.len() > 1).map(|(key, _)| key));
    varying
}

/// Keys with sizes, for comparing these entries with others of their group.
pub(super) fn of_entries(dump: &Dump, indexes: &[u32]) -> Vec<u64> {
    let of_site = |site: &Site| {
        let is_shared = !(site.sizes_vary && site.call.has_shared_sizes());
        is_shared.then(|| in_group(site, &site.call, Detail::WithSizes))
    };
    let site_keys: Vec<Option<u64>> = dump.sites.iter().map(of_site).collect();
    let mut calls = CallReader::default();
    let key = |&index: &u32| {
        let record = &dump.records[index as usize];
        site_keys[record.site as usize].unwrap_or_else(|| {
            in_group(dump.site(record), calls.call(dump, index as usize), Detail::WithSizes)
        })
    };
    indexes.iter().map(key).collect()
}

/// A key for comparing calls within one group.
fn in_group(site: &Site, call: &Call, detail: Detail) -> u64 {
    let signature = &call.signature;
    let payload = call.direction.map(|_| call.payload());
    // A buffer that is empty on one rank has no type, and the call is still the same.
    let has_same_buffers = signature.sizes.iter().all(Option::is_some);
    let dtypes =
        (has_same_buffers.then_some(signature.dtypes), payload.map(|payload| &payload.dtypes));
    let sizes = (signature.sizes, payload.map(|payload| &payload.sizes));
    hash((&site.stack, signature.operation, dtypes, (detail == Detail::WithSizes).then_some(sizes)))
}

pub(super) fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}
