//! How long each rank waits for the others in a group's collectives, and how late it comes.

use super::clocks::median;
use super::members::Member;
use crate::model::GroupId;

/// Lateness below this many nanoseconds is jitter, or a clock's error. A device's timer has none.
const LEAST_LATENESS: f64 = 10e6;
const LEAST_TIMED_LATENESS: f64 = 0.2e6;

/// One member's part, in nanoseconds.
pub(super) struct Share {
    pub(super) position: usize,
    pub(super) group: GroupId,
    pub(super) waited: f64,
    /// Each time that it came later than most, with its entry.
    pub(super) late: Vec<(f64, usize)>,
    /// When the first and the last collective that all dumps have were issued.
    pub(super) span: (i64, i64),
    /// Whether these are the device's times, and not the host's.
    pub(super) is_timed: bool,
}

/// `offsets` are those of each dump's clock.
pub(super) fn in_group(members: &[Member], offsets: &[f64]) -> Vec<Share> {
    let has_durations =
        |member: &Member| member.records.iter().all(|record| !record.duration.is_nan());
    let is_timed = members.iter().all(has_durations);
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

    let count = members[0].records.len();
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
            waited: 0.0,
            late: Vec::new(),
            span: (member.records[0].created, member.records[count - 1].created),
            is_timed,
        };
        let mut last_late = f64::MIN;
        // The first may include start-up.
        for turn in 1..count {
            let arrived = arrival(member, turn);
            let mut waited = last[turn] - arrived;
            let late = arrived - usual[turn];
            if is_timed {
                share.waited += waited;
                share
                    .late
                    .extend((late >= LEAST_TIMED_LATENESS).then_some((late, member.indexes[turn])));
                continue;
            }
            // Calls that are queued together each show the same delay, which counts once.
            if member.is_repeated(turn) {
                waited -= last[turn + 1] - arrival(member, turn + 1);
            }
            share.waited += waited.clamp(0.0, member.pause_after(turn));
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
