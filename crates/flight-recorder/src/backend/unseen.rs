//! Signs that a rank waits in ways that are not recorded.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::evidence::{Resolved, View};
use crate::model::Unseen;
use crate::read::RawDump;

/// Gloo up to 2.14 records no sends, receives or monitored barriers.
pub(super) fn signs(raw: &RawDump, view: &View, resolved: &Resolved) -> Unseen {
    let is_on_host = raw.sites.iter().any(|site| site.call.is_on_host());
    let Some(latest_size) = raw.latest_group_size() else { return Unseen::NoSign };
    if !is_on_host || raw.sites.iter().any(|site| site.is_message()) {
        Unseen::NoSign
    } else if skips_numbers(raw) {
        Unseen::Shown
    } else if has_unused_group(raw, view, resolved, latest_size) {
        Unseen::Possible
    } else {
        Unseen::NoSign
    }
}

/// An unrecorded call still raises `op_id`.
fn skips_numbers(raw: &RawDump) -> bool {
    let mut previous = FxHashMap::default();
    raw.records.iter().any(|record| {
        let before = previous.insert(raw.sites[record.site as usize].pg_id, record.op_id);
        before.is_some_and(|before| record.op_id > before.saturating_add(1))
    })
}

/// A group that carries only messages shows as a private number or a size that no entry has.
fn has_unused_group(raw: &RawDump, view: &View, resolved: &Resolved, latest_size: u32) -> bool {
    let mut used: FxHashSet<i64> = raw.statuses.iter().map(|status| status.pg_id).collect();
    used.extend(view.private.groups.keys());
    let highest = used.iter().copied().max().unwrap_or(0);
    let highest_size =
        view.private.groups.get(&highest).map(|id| resolved.groups[id.0 as usize].members.len());
    (used.len() as i64) <= highest
        || (latest_size > 0 && highest_size.is_some_and(|size| size != latest_size as usize))
}
