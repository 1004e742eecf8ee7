//! Numbers for collectives that compare between ranks, where the written ones do not.
//!
//! Messages raise the number in PyTorch 2.3, batches of them do in 2.4 and on older Ascend devices,
//! and torchcomms has one counter for all of a process's groups.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::counters::Counters;
use crate::model::{Dump, GroupId, Job, Record, Role, State};

/// The number that aligned collectives are counted from, so that earlier ones have one too.
const ANCHOR: usize = 1 << 24;
/// How many finished collectives must be the same call for an alignment to stand.
const CHECKED: usize = 4;

pub(super) fn make_comparable(job: &mut Job, counters: &[Counters]) {
    let has_one_counter = counters.iter().all(Counters::are_absent) && has_one_counter(job);
    let mixed: FxHashSet<GroupId> =
        job.dumps.par_iter().flat_map_iter(groups_that_count_messages).collect();
    for id in (0..job.groups.len() as u32).map(GroupId) {
        if has_one_counter || mixed.contains(&id) {
            renumber(job, id);
        }
    }
}

fn has_one_counter(job: &Job) -> bool {
    let keeps_step = |dump: &Dump| {
        let offset = |record: &Record| record.seq.wrapping_sub(record.id);
        dump.records.windows(2).all(|pair| offset(&pair[0]) == offset(&pair[1]))
    };
    let shows_it = |dump: &Dump| {
        let starts_at_zero = dump.records.first().is_some_and(|first| first.seq == 0);
        starts_at_zero || dump.sites.iter().any(|site| site.group != dump.sites[0].group)
    };
    job.dumps.iter().all(keeps_step) && job.dumps.iter().any(shows_it)
}

fn groups_that_count_messages(dump: &Dump) -> FxHashSet<GroupId> {
    let mut mixed = FxHashSet::default();
    if !dump.records.iter().any(|record| record.role == Role::Message) {
        return mixed;
    }
    let mut previous = FxHashMap::default();
    for record in &dump.records {
        let site = dump.site(record);
        let before = previous.insert(site.group, record);
        let took_a_number = before
            .is_some_and(|before| record.seq == before.seq + 1 && record.p2p_seq == before.p2p_seq);
        let has_no_own_counter = record.p2p_seq == 0 && !site.call.is_on_host();
        if record.role == Role::Message && (took_a_number || has_no_own_counter) {
            mixed.insert(site.group);
        }
    }
    mixed
}

/// One rank's collectives in a group. A batch's members count as one.
struct Sequence {
    position: usize,
    firsts: Vec<Record>,
}

fn renumber(job: &mut Job, group: GroupId) {
    let positions = job.group(group).members.iter().filter_map(|&rank| job.position(rank));
    let sequences: Vec<Sequence> =
        positions.map(|position| sequence(job, position, group)).collect();
    let starts = if job.members(group).all(|dump| dump.is_whole) {
        Some(vec![0; sequences.len()])
    } else {
        starts_by_written_numbers(&sequences).or_else(|| starts_by_last_finished(job, &sequences))
    };
    let Some(starts) = starts else {
        job.groups[group.0 as usize].is_comparable = false;
        return;
    };
    for (sequence, start) in sequences.iter().zip(starts) {
        let dump = &mut job.dumps[sequence.position];
        let mut number = start as u32;
        let mut last_seq = None;
        for record in &mut dump.records {
            if dump.sites[record.site as usize].group != group {
                continue;
            }
            if record.role == Role::Collective && last_seq.replace(record.seq) != Some(record.seq) {
                number += 1;
            }
            record.number = number;
        }
    }
}

fn sequence(job: &Job, position: usize, group: GroupId) -> Sequence {
    let dump = &job.dumps[position];
    let is_own =
        |record: &&Record| record.role == Role::Collective && dump.site(record).group == group;
    let mut firsts: Vec<Record> = dump.records.iter().filter(is_own).copied().collect();
    firsts.dedup_by_key(|record| record.seq);
    Sequence { position, firsts }
}

/// Ranks that run the same program have the same written numbers, wherever their dumps overlap.
fn starts_by_written_numbers(sequences: &[Sequence]) -> Option<Vec<usize>> {
    let latest_start =
        sequences.iter().map(|own| own.firsts.first().map(|first| first.seq)).max()??;
    let earliest_end =
        sequences.iter().map(|own| own.firsts.last().map(|last| last.seq)).min()??;
    let mut shared: Option<Vec<u32>> = None;
    let mut starts = Vec::new();
    for own in sequences {
        let seqs = own.firsts.iter().map(|record| record.seq);
        let overlap: Vec<u32> =
            seqs.filter(|seq| (latest_start..=earliest_end).contains(seq)).collect();
        starts.push(ANCHOR - own.firsts.partition_point(|record| record.seq < latest_start));
        if overlap.len() < 2 || *shared.get_or_insert_with(|| overlap.clone()) != overlap {
            return None;
        }
    }
    Some(starts)
}

/// Once a job has stopped, all members have finished the same collective that needs them all.
fn starts_by_last_finished(job: &Job, sequences: &[Sequence]) -> Option<Vec<usize>> {
    let mut longest_past = Vec::new();
    let mut starts = Vec::new();
    let mut anchored = 0;
    for own in sequences {
        let dump = &job.dumps[own.position];
        if own.firsts.iter().any(|record| record.state == State::Retired) {
            return None;
        }
        let is_anchor = |record: &Record| {
            record.state == State::Completed && dump.site(record).call.synchronises
        };
        let count = own.firsts.iter().rposition(is_anchor).map_or(0, |index| index + 1);
        let past = own.firsts[..count].iter().rev().take(CHECKED);
        let past: Vec<_> = past.map(|record| dump.site(record).signature()).collect();
        if past.iter().zip(&longest_past).any(|(ours, theirs)| ours.difference(theirs).is_some()) {
            return None;
        } else if past.len() > longest_past.len() {
            longest_past = past;
        }
        // Without an anchor, it is unknown how many finished collectives came before these.
        let has_finished = own.firsts.iter().any(|record| record.state == State::Completed);
        if count == 0 && has_finished {
            return None;
        }
        anchored += usize::from(count > 0);
        starts.push(ANCHOR - count);
    }
    (anchored == 0 || anchored == sequences.len()).then_some(starts)
}
