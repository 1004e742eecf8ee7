//! How long each rank waits for the others in a group's collectives, and how late it comes.

use super::clocks::median;
use super::members::Member;
use crate::model::GroupId;

/// Lateness below this many nanoseconds is jitter, or a clock's error. A device's timer has none.
const LEAST_LATENESS: f64 = 15e6;
const LEAST_TIMED_LATENESS: f64 = 1e6;

/// One member's part, in nanoseconds.
pub(super) struct Share {
    pub(super) position: usize,
    pub(super) group: GroupId,
    /// Each time that it waited.
    pub(super) waits: Vec<f64>,
    /// Each time that it came later than most, with its entry.
    pub(super) late: Vec<(f64, usize)>,
    /// When the first and the last collective that all dumps have were issued.
    pub(super) span: (i64, i64),
    /// Whether these are the device's times, and not the host's.
    pub(super) is_timed: bool,
}

/// `offsets` are those of each dump's clock.
pub(super) fn in_group(members: &[Member], offsets: &[f64]) -> Vec<Share> {
    let count = members[0].records.len();
    // An entry gets its duration when it is retired, so the last few may have none.
    let has_durations =
        |turn: &usize| members.iter().all(|member| !member.records[*turn].duration.is_nan());
    let timed_turns: Vec<usize> = (1..count).filter(has_durations).collect();
    let is_timed = 2 * timed_turns.len() >= count;
    // The first may include start-up.
    let turns = if is_timed { timed_turns } else { (1..count).collect() };
    let origin = members[0].records[0].created;
    let arrival = |member: &Member, turn: usize| {
        let record = member.records[turn];
        if is_timed {
            // All leave together, so the one with the shortest duration came last.
            -f64::from(record.duration)
        } else {
            record.created.saturating_sub(origin) as f64 - offsets[member.position]
        }
    };

    let mut last = Vec::new();
    let mut usual = Vec::new();
    let mut column = Vec::new();
    for turn in 0..count {
        column.clear();
        column.extend(members.iter().map(|member| arrival(member, turn)));
        last.push(column.iter().copied().fold(f64::MIN, f64::max));
        usual.push(median(&mut column));
    }

    let share = |member: &Member| {
        let mut share = Share {
            position: member.position,
            group: member.dump.site(member.records[0]).group,
            waits: Vec::new(),
            late: Vec::new(),
            span: (member.records[0].created, member.records[count - 1].created),
            is_timed,
        };
        let mut last_late = f64::MIN;
        for &turn in &turns {
            let arrived = arrival(member, turn);
            let mut waited = last[turn] - arrived;
            let late = arrived - usual[turn];
            if is_timed {
                share.waits.push(waited);
                share
                    .late
                    .extend((late >= LEAST_TIMED_LATENESS).then_some((late, member.indexes[turn])));
                continue;
            }
            // Calls that are queued together each show the same delay, which counts once.
            if member.is_repeated(turn) {
                waited -= last[turn + 1] - arrival(member, turn + 1);
            }
            share.waits.push(waited.max(0.0).min(member.pause_after(turn)));
            if late >= LEAST_LATENESS {
                if usual[turn] > last_late {
                    share.late.push((late, member.indexes[turn]));
                }
                last_late = arrived;
            }
        }
        share
    };
    members.iter().map(share).collect()
}
