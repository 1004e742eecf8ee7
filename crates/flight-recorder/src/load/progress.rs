//! How far each rank has got in each group, from its entries and from `pg_status`.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::groups::{Resolved, View};
use super::{Loaded, batches};
use crate::model::{Dump, GroupId, Rank, Record, Role, Site, State, Track};
use crate::read::{RawSite, Status};

/// How to turn a group's counters in `pg_status` into sequence numbers.
#[derive(Clone, Copy, PartialEq)]
enum Counter {
    Unseen,
    /// NCCL counts sequence numbers, and Gloo counts `op_id`, which lags them by this much.
    Behind(u32),
    /// Sends and receives are counted too, so it says nothing of collectives.
    Mixed,
}

impl Counter {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unseen, only) | (only, Self::Unseen) => only,
            _ if self == other => self,
            _ => Self::Mixed,
        }
    }
}

pub(super) fn finish(files: Vec<Loaded>, resolved: &Resolved) -> Vec<Dump> {
    let from_start =
        files.iter().all(|file| file.raw.records.first().is_none_or(|first| first.id == 0));
    let mut drafts: Vec<Draft> = files
        .into_par_iter()
        .zip(&resolved.views)
        .map(|(file, view)| draft(file, view, resolved, from_start))
        .collect();
    let mut counters = vec![Counter::Unseen; resolved.groups.len()];
    // Collectives that a member can finish without the rest, as far as pending entries show.
    let mut loose = rustc_hash::FxHashSet::default();
    for Draft { dump, counters: own, .. } in &drafts {
        own.iter().for_each(|&(group, own)| {
            counters[group.0 as usize] = counters[group.0 as usize].and(own)
        });
        let pending = dump
            .pending
            .iter()
            .map(|&index| (&dump.records[index], dump.site(&dump.records[index])));
        loose.extend(
            pending
                .filter(|(_, site)| !site.call.synchronises)
                .map(|(record, site)| (site.group, record.seq)),
        );
    }

    drafts.par_iter_mut().zip(&resolved.views).for_each(|(Draft { dump, statuses, .. }, view)| {
        let only_pending = dump.records.iter().all(|record| record.state.is_pending());
        let (mut completed, mut counted) = (FxHashMap::default(), FxHashMap::default());
        for status in statuses {
            let Some(&group) = view.of_pg_id.get(&status.pg_id) else { continue };
            counted.insert(group, status.completed);
            let Counter::Behind(lag) = counters[group.0 as usize] else { continue };
            let seq = |counter: i64| {
                let seq = u32::try_from(counter).map_or(0, |counter| counter.saturating_add(lag));
                seq.min(Record::LAST_SEQ)
            };
            let place = dump
                .tracks
                .binary_search_by_key(&group, |track| track.group)
                .unwrap_or_else(|place| {
                    dump.tracks.insert(
                        place,
                        Track { group, issued: seq(status.enqueued), synchronised: 0 },
                    );
                    place
                });
            if only_pending {
                let done = seq(status.completed);
                completed.insert(group, done);
                let track = &mut dump.tracks[place];
                track.issued = track.issued.max(done);
                track.synchronised =
                    (1..=done).rev().find(|&seq| !loose.contains(&(group, seq))).unwrap_or(0);
            }
        }
        if only_pending && !dump.is_whole {
            batches::finish_orphans(dump, &completed);
            batches::finish_orphaned_messages(dump, &counted);
            list_pending(dump);
        }
    });
    drafts.into_iter().map(|draft| draft.dump).collect()
}

struct Draft {
    dump: Dump,
    statuses: Vec<Status>,
    counters: Vec<(GroupId, Counter)>,
}

fn draft(
    Loaded { rank, path, raw }: Loaded,
    view: &View,
    resolved: &Resolved,
    from_start: bool,
) -> Draft {
    let sites = raw
        .sites
        .into_iter()
        .zip(&view.of_site)
        .map(|(raw, &group)| site(raw, group, rank, resolved));
    let records = raw.records;
    let is_unbroken = records.windows(2).all(|pair| pair[1].id.wrapping_sub(pair[0].id) <= 1);
    let has_worked = raw.statuses.iter().any(|status| status.enqueued >= 0);
    let mut dump = Dump {
        rank,
        path,
        version: raw.version,
        is_whole: is_unbroken
            && records
                .first()
                .map_or(!has_worked && !raw.statuses.is_empty(), |first| first.id == 0),
        is_unbroken,
        records,
        sites: sites.collect(),
        pending: Vec::new(),
        last_finished: None,
        tracks: Vec::new(),
        has_worked,
        has_retired: false,
        has_unrecorded: false,
        counts_messages: false,
        messages: Default::default(),
    };
    if dump.sites.iter().any(|site| site.role == Role::BatchEnd) {
        batches::share_states(&mut dump);
    }
    dump.counts_messages = dump.version.starts_with("1.")
        && dump.sites.iter().any(|site| site.role == Role::PointToPoint);
    if dump.counts_messages && from_start && is_unbroken {
        count_collectives_alone(&mut dump);
    }
    batches::number_members(&mut dump);
    list_pending(&mut dump);

    let mut groups: Vec<GroupId> = view.of_site.clone();
    groups.sort_unstable();
    groups.dedup();
    let places: Vec<_> = (dump.sites.iter())
        .map(|site| {
            (
                groups.partition_point(|&group| group < site.group),
                site.call.is_on_host(),
                site.role == Role::Collective && site.call.synchronises,
            )
        })
        .collect();
    let mut tracks: Vec<Track> =
        groups.iter().map(|&group| Track { group, issued: 0, synchronised: 0 }).collect();
    let mut counters = vec![Counter::Unseen; groups.len()];
    let mut has_p2p = false;
    for record in &dump.records {
        let (place, is_on_host, synchronises) = places[record.site as usize];
        let track = &mut tracks[place];
        track.issued = track.issued.max(record.seq);
        if synchronises && record.state == State::Completed {
            track.synchronised = track.synchronised.max(record.seq);
        }
        let own = match record.seq.checked_sub(record.op_id) {
            _ if record.p2p_seq > 0 => Counter::Mixed,
            _ if !is_on_host => Counter::Behind(0),
            Some(lag @ 0..=1) => Counter::Behind(lag),
            _ => Counter::Mixed,
        };
        counters[place] = counters[place].and(own);
        has_p2p |= record.p2p_seq > 0;
        dump.has_retired |= record.state == State::Retired;
        dump.has_unrecorded |= is_on_host && record.op_id > record.seq;
    }
    dump.has_unrecorded &=
        !has_p2p && dump.sites.iter().all(|site| site.role != Role::PointToPoint);
    dump.tracks = tracks;
    Draft { dump, statuses: raw.statuses, counters: groups.into_iter().zip(counters).collect() }
}

/// The oldest schema has one counter for collectives and messages, so it differs between ranks.
fn count_collectives_alone(dump: &mut Dump) {
    let mut counts: FxHashMap<GroupId, (u32, Option<u32>)> = FxHashMap::default();
    for record in &mut dump.records {
        let site = &dump.sites[record.site as usize];
        let (count, last) = counts.entry(site.group).or_default();
        if site.role == Role::Collective && last.replace(record.seq) != Some(record.seq) {
            *count += 1;
        }
        if site.role == Role::PointToPoint {
            record.p2p_seq = record.seq;
        }
        record.seq = *count;
    }
    dump.counts_messages = false;
}

fn site(raw: RawSite, group: GroupId, rank: Rank, resolved: &Resolved) -> Site {
    let role = if raw.call.operation() == "coalesced" {
        Role::BatchEnd
    } else if raw.is_p2p || raw.call.direction.is_some() {
        Role::PointToPoint
    } else {
        Role::Collective
    };
    let known = &resolved.groups[group.0 as usize];
    let places = resolved.places[group.0 as usize]
        .as_deref()
        .or(known.members_are_known.then_some(&known.members));
    let peer = places.filter(|_| role == Role::PointToPoint).and_then(|places| {
        match (raw.call.places, places) {
            (_, &[a, b]) => Some(if a == rank { b } else { a }),
            // Some versions number the two ends 0 and 1, whatever the group.
            (Some((own, peer)), _) if places.get(own) == Some(&rank) => places.get(peer).copied(),
            _ => None,
        }
    });
    Site { group, call: raw.call, stack: raw.stack, role, peer }
}

fn list_pending(dump: &mut Dump) {
    let is_pending = |&index: &usize| {
        dump.records[index].state.is_pending()
            && dump.site(&dump.records[index]).role != Role::BatchEnd
    };
    dump.pending = (0..dump.len()).filter(is_pending).collect();
    dump.last_finished = dump.records.iter().rposition(|record| !record.state.is_pending());
}
