//! The members of an NCCL batch stay `scheduled` for ever. The entry that ends it has their state.

use rustc_hash::{FxHashMap, FxHashSet};

use super::counters::Counters;
use crate::model::{Dump, Record, Role, State};

/// Gives members their batch's state. An end with no members is itself the operation.
pub(super) fn share_states(dump: &mut Dump) {
    if !dump.sites.iter().any(|site| site.call.closes_a_batch()) {
        return;
    }
    let mut previous: Vec<Option<Record>> = Vec::new();
    for end in 0..dump.len() {
        let last = dump.records[end];
        let group = dump.site(&last).group.0 as usize;
        previous.resize(previous.len().max(group + 1), None);
        let before = previous[group].replace(last);
        if last.role != Role::BatchEnd {
            continue;
        }
        let start = first_member(dump, end);
        for member in &mut dump.records[start..end] {
            member.state = last.state;
            member.duration =
                if member.role == Role::Collective { last.duration } else { f32::NAN };
            member.completed = last.completed + last.created.saturating_sub(member.created) as f32;
        }
        if start == end {
            dump.records[end].role = role_alone(dump, end, before);
        }
    }
}

fn first_member(dump: &Dump, end: usize) -> usize {
    let last = &dump.records[end];
    let mut start = end;
    while start > 0 {
        let member = &dump.records[start - 1];
        // Each message of a batch may have a number of its own, but none is ever retired.
        let is_member = dump.site(member).group == dump.site(last).group
            && !dump.site(member).call.closes_a_batch()
            && member.seq == last.seq
            && member.role == dump.records[end - 1].role
            && (member.state.is_pending() || is_same_call(member, last))
            && (member.role == Role::Message || member.p2p_seq == last.p2p_seq)
            && last.id.wrapping_sub(member.id) as usize <= end - start + 1;
        if !is_member || dump.site(last).call.backend() == "hccl" && member.role != Role::Message {
            break;
        }
        start -= 1;
    }
    start
}

/// Some writers do retire a batch's collectives.
fn is_same_call(member: &Record, end: &Record) -> bool {
    member.role == Role::Collective && member.p2p_seq == end.p2p_seq
}

/// `before` is the group's entry before this one.
fn role_alone(dump: &Dump, end: usize, before: Option<Record>) -> Role {
    let record = &dump.records[end];
    if dump.site(record).call.backend() == "hccl" {
        return Role::Message;
    }
    match before {
        Some(before) if record.seq > before.seq => Role::Collective,
        Some(_) => Role::Message,
        // Its members may have left the buffer.
        None if end == 0 && !dump.is_whole && !record.state.is_pending() => Role::BatchEnd,
        None if record.seq == 0 || (end == 0 && record.p2p_seq > 0) => Role::Message,
        None => Role::Collective,
    }
}

/// A dump of only the pending entries keeps a finished batch's members, and drops its end.
pub(super) fn finish_orphans(dump: &mut Dump, counters: &Counters) {
    let is_only_pending = dump.records.iter().all(|record| record.state.is_pending());
    if !is_only_pending || dump.is_whole || dump.sites.iter().any(|site| site.call.is_on_host()) {
        return;
    }
    let key = |record: &Record| (dump.site(record).group, record.seq, record.p2p_seq, record.role);
    let mut finished = Vec::new();
    let mut single_messages = Vec::new();
    // A group's messages go in batches if one has an end, or if a route's stay behind again and again.
    let mut batched = FxHashSet::default();
    let mut left_behind: FxHashMap<_, u32> = FxHashMap::default();
    // Without counters, as in PyTorch 2.4, it takes more times than a host plausibly runs ahead.
    let enough = if counters.are_absent() { 4 } else { 2 };
    let mut start = 0;
    for run in dump.records.chunk_by(|a, b| key(a) == key(b)) {
        let range = start..start + run.len();
        start = range.end;
        let last = &run[run.len() - 1];
        let site = dump.site(last);
        let completed = counters.completed(site.group);
        if has_end(dump, range.end) {
            batched.extend((last.role == Role::Message).then_some(site.group));
            continue;
        }
        match last.role {
            Role::Collective if completed >= Some(last.seq.into()) && !has_messages(dump, last) => {
                finished.extend(range);
            }
            Role::Collective | Role::Message if run.len() > 1 => finished.extend(range),
            Role::Message => {
                let next = dump.records.get(range.end);
                // Where the group has collectives too, its counter may be of either kind.
                let is_passed =
                    last.seq > 0 || completed.is_none_or(|done| done >= last.p2p_seq.into());
                if is_passed && next.is_none_or(|next| next.id.wrapping_sub(last.id) > 1) {
                    let count = left_behind
                        .entry((site.group, site.peer, site.call.direction))
                        .or_default();
                    *count += 1;
                    batched.extend((*count >= enough).then_some(site.group));
                    single_messages.push((site.group, range.start));
                }
            }
            _ => {}
        }
    }
    single_messages.retain(|(group, _)| batched.contains(group));
    finished.extend(single_messages.into_iter().map(|(_, index)| index));
    for index in finished {
        dump.records[index].state = State::Completed;
    }
}

/// Whether the entries from `next` on lead without a gap to the end of a batch.
fn has_end(dump: &Dump, next: usize) -> bool {
    let first = &dump.records[next - 1];
    for pair in dump.records[next - 1..].windows(2).take(MOST_NUMBERED_APART) {
        let is_adjacent = pair[1].id.wrapping_sub(pair[0].id) <= 1
            && dump.site(&pair[1]).group == dump.site(first).group
            && pair[1].seq == first.seq;
        if !is_adjacent || pair[1].role != first.role {
            return is_adjacent && pair[1].role == Role::BatchEnd;
        }
    }
    false
}

/// The most members that a batch is taken to have, where each has a number of its own.
const MOST_NUMBERED_APART: usize = 256;

fn has_messages(dump: &Dump, record: &Record) -> bool {
    let group = dump.site(record).group;
    record.p2p_seq > 0 || dump.sites.iter().any(|site| site.group == group && site.peer.is_some())
}
