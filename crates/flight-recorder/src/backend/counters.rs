//! What `pg_status` adds, where a dump has lost its entries or never had any.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::evidence::View;
use crate::model::{Call, Dump, GroupId, Job, Record, Role, Site, State, Tensors, Track};
use crate::read::{Pools, RawDump};

/// One rank's counters.
pub(super) struct Counters {
    all: Vec<Counter>,
    is_written: bool,
}

/// The numbers of a group's last queued and last finished operation. -1 is none.
#[derive(Clone, Copy)]
struct Counter {
    group: GroupId,
    enqueued: i64,
    completed: i64,
}

/// How a group's counters relate to the numbers of its collectives.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Unseen,
    /// NCCL counts sequence numbers, and Gloo counts `op_id`, which lags them by this much.
    Behind(u32),
    /// Sends and receives are counted too, so they say nothing of collectives.
    Mixed,
}

impl Meaning {
    fn add(&mut self, other: Self) {
        if *self == Self::Unseen {
            *self = other;
        } else if other != Self::Unseen && other != *self {
            *self = Self::Mixed;
        }
    }
}

impl Counters {
    pub(super) fn of(raw: &RawDump, view: &View) -> Self {
        let mut all = Vec::new();
        for status in &raw.statuses {
            if let Some(&group) = view.private.groups.get(&status.pg_id) {
                all.push(Counter { group, enqueued: status.enqueued, completed: status.completed });
            }
        }
        Self { all, is_written: !raw.statuses.is_empty() }
    }

    pub(super) fn are_absent(&self) -> bool {
        !self.is_written
    }

    pub(super) fn completed(&self, group: GroupId) -> Option<i64> {
        self.all.iter().find(|counter| counter.group == group).map(|counter| counter.completed)
    }
}

pub(super) fn fill_in(job: &mut Job, counters: &[Counters], pools: &Pools) {
    let shows_all = |(dump, counters): (&Dump, &Counters)| {
        let has_tracks = counters.all.iter().all(|counter| dump.track(counter.group).is_some());
        has_tracks && !has_only_pending(dump)
    };
    if job.dumps.iter().zip(counters).all(shows_all) {
        return;
    }
    let meanings = meanings(job);
    let loose = loose_collectives(job);
    let mut most_completed = FxHashMap::default();
    for counter in counters.iter().flat_map(|counters| &counters.all) {
        let most = most_completed.entry(counter.group).or_insert(-1);
        *most = counter.completed.max(*most);
    }
    let job_has_entries = job.dumps.iter().any(|dump| dump.len() > 0);
    for (dump, counters) in job.dumps.iter_mut().zip(counters) {
        let is_only_pending = has_only_pending(dump);
        let has_entries = !dump.records.is_empty();
        for counter in &counters.all {
            let group = counter.group;
            let lag = match meanings[group.0 as usize] {
                Meaning::Behind(lag) => lag,
                Meaning::Unseen => 0,
                Meaning::Mixed => continue,
            };
            let is_unseen = meanings[group.0 as usize] == Meaning::Unseen;
            // A group that no entry shows may carry messages, so its counters are a last resort.
            if is_unseen && job_has_entries && counter.completed >= counter.enqueued {
                continue;
            }
            let number = |count: i64| {
                let number = u32::try_from(count).map_or(0, |count| count.saturating_add(lag));
                number.min(Record::LAST_SEQ)
            };
            let completed = number(counter.completed);
            let track = track_mut(dump, group, number(counter.enqueued));
            if is_only_pending && !is_unseen {
                track.issued = track.issued.max(completed);
                // Finished entries are gone, and the last few may be ones that a member finishes alone.
                let mut earlier = (1..=completed.saturating_sub(2)).rev();
                track.synchronised =
                    earlier.find(|&number| !loose.contains(&(group, number))).unwrap_or(0);
            }
            if !job_has_entries && counter.completed >= counter.enqueued.max(0) {
                infer(dump, group, completed, State::Completed, pools);
            }
            if !is_only_pending || counter.completed >= counter.enqueued {
                continue;
            }
            // The watchdog moves the counter a moment after an operation finishes.
            let next = (completed + 1).min(Record::LAST_SEQ);
            if has_entries {
                dump.is_fresh |=
                    dump.collective(group, next).is_empty() && !may_have_lost_pending(dump);
            } else if job_has_entries || counter.completed < most_completed[&group] {
                dump.is_fresh = true;
            } else {
                infer(dump, group, next, State::Scheduled, pools);
            }
        }
    }
}

fn has_only_pending(dump: &Dump) -> bool {
    !dump.is_whole && !dump.records.iter().any(|record| record.is_retired)
}

/// A reset drops pending entries, and so does a host that is a whole buffer ahead of its device.
fn may_have_lost_pending(dump: &Dump) -> bool {
    const SMALLEST_BUFFER: usize = 32;
    dump.is_unbroken && (dump.len() >= SMALLEST_BUFFER || dump.records[0].id == 0)
}

fn meanings(job: &Job) -> Vec<Meaning> {
    let of_sites: Vec<Vec<Meaning>> = job.dumps.par_iter().map(meanings_by_site).collect();
    let mut meanings = vec![Meaning::Unseen; job.groups.len()];
    for (dump, own) in job.dumps.iter().zip(of_sites) {
        for (site, meaning) in dump.sites.iter().zip(own) {
            meanings[site.group.0 as usize].add(meaning);
        }
    }
    meanings
}

fn meanings_by_site(dump: &Dump) -> Vec<Meaning> {
    let on_host: Vec<bool> = dump.sites.iter().map(|site| site.call.is_on_host()).collect();
    let mut meanings = vec![Meaning::Unseen; dump.sites.len()];
    for record in dump.records.iter().filter(|record| record.role != Role::Duplicate) {
        meanings[record.site as usize].add(match record.seq.checked_sub(record.op_id) {
            _ if record.p2p_seq > 0 || record.role == Role::Message => Meaning::Mixed,
            _ if !on_host[record.site as usize] => Meaning::Behind(0),
            Some(lag @ 0..=1) => Meaning::Behind(lag),
            _ => Meaning::Mixed,
        });
    }
    meanings
}

/// Collectives that a member can finish without the rest, as far as pending entries show.
fn loose_collectives(job: &Job) -> FxHashSet<(GroupId, u32)> {
    let of_dumps = job.dumps.par_iter().flat_map_iter(|dump| {
        let is_loose =
            |record: &&Record| record.state.is_pending() && !dump.site(record).call.synchronises;
        dump.records.iter().filter(is_loose).map(|record| (dump.site(record).group, record.number))
    });
    of_dumps.collect()
}

fn track_mut(dump: &mut Dump, group: GroupId, issued: u32) -> &mut Track {
    let place = dump.tracks.partition_point(|track| track.group < group);
    if dump.track(group).is_none() {
        dump.tracks
            .insert(place, Track { group, issued, synchronised: 0, collectives: Vec::new() });
    }
    &mut dump.tracks[place]
}

/// Stands in for an operation that only the counters show.
fn infer(dump: &mut Dump, group: GroupId, number: u32, state: State, pools: &Pools) {
    let index = dump.len() as u32;
    track_mut(dump, group, number).collectives.push(index);
    dump.sites.push(Site {
        group,
        call: pools.calls.share(Call::new("", "", Tensors::default(), Tensors::default())),
        sizes_vary: false,
        stack: pools.stacks.share(Vec::new()),
        peer: None,
        timeout: None,
        is_abandoned: false,
        is_on_side_thread: false,
    });
    dump.records.push(Record {
        created: 0,
        started: f32::NAN,
        completed: f32::NAN,
        duration: f32::NAN,
        id: index,
        seq: number,
        number,
        p2p_seq: 0,
        op_id: number,
        site: dump.sites.len() as u32 - 1,
        state,
        is_retired: false,
        role: Role::Collective,
    });
    dump.inferred += 1;
}
