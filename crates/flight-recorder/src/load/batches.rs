//! States that a backend leaves stale, put right.

use rustc_hash::FxHashMap;

use crate::model::{Dump, GroupId, Role, State};

/// Members of an NCCL batch stay `scheduled` for ever. The entry that ends the batch has their state.
pub(super) fn share_states(dump: &mut Dump) {
    for end in 0..dump.len() {
        let last = dump.records[end];
        if dump.site(&last).role != Role::BatchEnd {
            continue;
        }
        let mut first = None;
        for (later, index) in (0..end).rev().enumerate() {
            let member = dump.records[index];
            let site = dump.site(&member);
            // Each send and receive of a batch may have a number of its own, but none is ever retired.
            let is_member = site.group == dump.site(&last).group
                && member.seq == last.seq
                && site.role == *first.get_or_insert(site.role)
                && site.role != Role::BatchEnd
                && (member.state.is_pending() || site.role == Role::Collective)
                && last.id.wrapping_sub(member.id) as usize <= later + 1;
            if !is_member {
                break;
            }
            let member = &mut dump.records[index];
            member.state = last.state;
            member.completed = last.completed + last.created.saturating_sub(member.created) as f32;
        }
    }
}

/// Numbers the collectives that share a sequence number from the last, as the first may have left the window.
pub(super) fn number_members(dump: &mut Dump) {
    let groups: Vec<_> = dump
        .sites
        .iter()
        .map(|site| (site.role == Role::Collective).then_some(site.group))
        .collect();
    let (mut after, mut count) = (None, 0_u16);
    for record in dump.records.iter_mut().rev() {
        let own = groups[record.site as usize].map(|group| (group, record.seq));
        count = if own.is_some() && own == after { count.saturating_add(1) } else { 0 };
        (record.later_in_batch, after) = (count, own);
    }
}

/// A dump of only the pending entries keeps a finished batch's members, and drops its end.
pub(super) fn finish_orphans(dump: &mut Dump, completed: &FxHashMap<GroupId, u32>) {
    let key = |dump: &Dump, index: usize| {
        let (record, site) = (&dump.records[index], dump.site(&dump.records[index]));
        (site.group, record.seq, record.p2p_seq, site.role)
    };
    let mut start = 0;
    while start < dump.len() {
        let (group, seq, p2p_seq, role) = key(dump, start);
        let end = (start..dump.len())
            .find(|&index| key(dump, index) != key(dump, start))
            .unwrap_or(dump.len());
        let has_end =
            end < dump.len() && key(dump, end).0 == group && key(dump, end).3 == Role::BatchEnd;
        let is_over = match role {
            _ if dump.site(&dump.records[start]).call.is_on_host() => false,
            Role::Collective => {
                !has_end && completed.get(&group).is_some_and(|&completed| seq <= completed)
            }
            Role::PointToPoint => !has_end && end - start > 1 && p2p_seq > 0,
            Role::BatchEnd => false,
        };
        if is_over {
            dump.records[start..end].iter_mut().for_each(|record| record.state = State::Completed);
        }
        start = end;
    }
}

/// Likewise for messages whose numbers do not show a batch. A call site makes batches if twice its
/// message has stayed behind, with a gap where the end was, though the group's counter has passed it.
/// Without counters, as in PyTorch 2.4, it takes more times than a host plausibly runs ahead.
pub(super) fn finish_orphaned_messages(dump: &mut Dump, counters: &FxHashMap<GroupId, i64>) {
    // For each message: whether a gap, or else a batch's end, comes after its run of messages.
    let mut after = vec![(false, false); dump.len()];
    for index in (1..dump.len()).rev() {
        let (own, next) = (&dump.records[index - 1], &dump.records[index]);
        after[index - 1] = match dump.site(next).role {
            _ if next.id.wrapping_sub(own.id) > 1 => (true, false),
            _ if dump.site(next).group != dump.site(own).group => (false, false),
            Role::PointToPoint => after[index],
            role => (false, role == Role::BatchEnd),
        };
    }
    let mut orphans = vec![0_u32; dump.sites.len()];
    for (record, &(has_gap, _)) in dump.records.iter().zip(&after) {
        let site = dump.site(record);
        let is_passed = counters
            .get(&site.group)
            .map_or(counters.is_empty(), |&done| done >= i64::from(record.p2p_seq));
        let is_message = site.role == Role::PointToPoint && !site.call.is_on_host();
        orphans[record.site as usize] += u32::from(is_message && has_gap && is_passed);
    }
    let enough = if counters.is_empty() { 4 } else { 2 };
    for (record, (_, has_end)) in dump.records.iter_mut().zip(after) {
        if orphans[record.site as usize] >= enough && !has_end {
            record.state = State::Completed;
        }
    }
}
