//! What tells one attempt's dumps from another's: world size, times and counters.

use rustc_hash::FxHashMap;

use super::files::Loaded;
use crate::model::{Signature, State};
use crate::read::RawSite;

/// How far apart hosts' clocks, and the dumps of a running job, may plausibly be. In nanoseconds.
const CLOCK_ERROR: i64 = 30_000_000_000;

/// Of one dump, or of several.
#[derive(Clone)]
pub(super) struct Summary {
    pub(super) world_size: Option<u32>,
    /// Gloo up to 2.14 gives only its latest group's size, and that group may never have been used.
    likely_world_size: Option<u32>,
    /// Whether any of them made its default group again, perhaps of another size.
    has_reinitialised: bool,
    /// The times of the first and the last call.
    pub(super) span: Option<(i64, i64)>,
    is_from_start: bool,
    /// Whether messages may have raised the sequence numbers, which then differ by rank.
    may_count_messages: bool,
    /// By replica and name.
    groups: FxHashMap<(u32, String), Progress>,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    issued: u32,
    /// The last finished collective that every member must have joined.
    synchronised: u32,
    signature: Signature,
}

impl Summary {
    /// Counters take a pass over the entries, so [`Self::add_counters`] adds them where needed.
    pub(super) fn of(file: &Loaded) -> Self {
        let raw = &file.raw;
        let is_new_default = |site: &RawSite| site.pg_id > Some(0) && site.group_name() == "0";
        let has_one_group = raw.sites.iter().all(|site| site.pg_id == Some(0));
        Self {
            world_size: raw.world_size(),
            has_reinitialised: raw.sites.iter().any(is_new_default),
            span: raw.span(),
            likely_world_size: raw.latest_group_size().filter(|_| has_one_group),
            is_from_start: raw
                .records
                .first()
                .map_or(raw.statuses.is_empty(), |first| first.id == 0),
            may_count_messages: raw.statuses.is_empty()
                && raw.sites.iter().any(|site| site.is_message()),
            groups: FxHashMap::default(),
        }
    }

    pub(super) fn add_counters(&mut self, file: &Loaded) {
        let raw = &file.raw;
        let mut by_pg_id: FxHashMap<Option<i64>, Progress> = FxHashMap::default();
        for record in &raw.records {
            let site = &raw.sites[record.site as usize];
            let progress = by_pg_id.entry(site.pg_id).or_default();
            progress.issued = progress.issued.max(record.seq);
            let is_over = matches!(record.state, State::Completed | State::Retired);
            if is_over && site.call.synchronises {
                progress.synchronised = record.seq;
                let signature = site.call.signature;
                progress.signature =
                    if site.sizes_vary { signature.of_any_size() } else { signature };
            }
        }
        // A dump of only the pending entries shows its past in `pg_status` alone.
        for status in &raw.statuses {
            let has_messages =
                raw.sites.iter().any(|site| site.pg_id == Some(status.pg_id) && site.is_message());
            if let Some(progress) = by_pg_id.get_mut(&Some(status.pg_id))
                && progress.synchronised == 0
                && !has_messages
                && !self.is_from_start
            {
                progress.synchronised = u32::try_from(status.completed).unwrap_or(0);
            }
        }
        // A later group of the same name replaces an earlier one.
        for site in &raw.sites {
            self.groups
                .insert((file.replica, site.group_name().into_owned()), by_pg_id[&site.pg_id]);
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.world_size = self.world_size.or(other.world_size);
        self.likely_world_size = self.likely_world_size.max(other.likely_world_size);
        self.has_reinitialised |= other.has_reinitialised;
        self.span = match (self.span, other.span) {
            (Some(ours), Some(theirs)) => Some((ours.0.min(theirs.0), ours.1.max(theirs.1))),
            (ours, theirs) => ours.or(theirs),
        };
        self.is_from_start &= other.is_from_start;
        self.may_count_messages |= other.may_count_messages;
        for (name, theirs) in &other.groups {
            let ours = self.groups.entry(name.clone()).or_default();
            ours.issued = ours.issued.max(theirs.issued);
            if theirs.synchronised > ours.synchronised {
                ours.synchronised = theirs.synchronised;
                ours.signature = theirs.signature;
            }
        }
    }

    pub(super) fn has_other_world(&self, other: &Self) -> bool {
        let is_listed = self.world_size.is_some() && other.world_size.is_some();
        let may_have_changed = self.has_reinitialised || other.has_reinitialised;
        is_listed && self.world_size != other.world_size && !may_have_changed
    }

    /// The time from the end of `earlier` to the start of this, if they do not overlap.
    pub(super) fn gap_after(&self, earlier: &Self) -> Option<i64> {
        let gap = self.span?.0.saturating_sub(earlier.span?.1);
        (gap > 0).then_some(gap)
    }

    /// Whether `earlier` ended before this began, with a size or counters that cannot be this attempt's.
    pub(super) fn contradicts(&self, earlier: &Self) -> bool {
        let Some(gap) = self.gap_after(earlier) else { return false };
        if let (Some(ours), Some(theirs)) = (self.likely_world_size, earlier.likely_world_size)
            && ours != theirs
        {
            return true;
        }
        let is_long_before = gap > CLOCK_ERROR;
        // Over a short gap, only a second start shows that more than a clock is off.
        let is_second_start = self.is_from_start
            && earlier.is_from_start
            && !self.may_count_messages
            && !earlier.may_count_messages;
        earlier.groups.iter().any(|(name, theirs)| {
            // Every rank is in the default group, so to have never used it is a count too.
            let unused =
                (self.is_from_start && *name == (0, "0".to_owned())).then(Progress::default);
            let Some(ours) = self.groups.get(name).copied().or(unused) else { return false };
            let got_further = theirs.synchronised > ours.issued;
            let fell_behind = ours.synchronised > theirs.issued;
            let ran_other_calls = ours.synchronised == theirs.synchronised
                && ours.signature.difference(&theirs.signature).is_some();
            if is_long_before {
                got_further || fell_behind || ran_other_calls
            } else {
                got_further && is_second_start
            }
        })
    }
}
