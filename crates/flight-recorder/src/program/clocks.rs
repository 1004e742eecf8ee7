//! How far one rank's clock is from another's, judged by the collectives that they share.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::members::Member;

/// How late a device's completion may be discovered, in nanoseconds.
const POLLING: f64 = 100e6;
/// The standard deviation of the difference between two such delays.
const POLLING_NOISE: f64 = 41e6;
/// Clocks that agree to within this are taken to be synchronised.
pub(super) const SYNCHRONISED: f64 = 3e6;
/// No rank is late by this much at every call.
const WRONG_CLOCK: f64 = 2e9;
/// A call site with fewer collectives says nothing of clocks.
const LEAST_SAMPLES: usize = 3;
/// No more collectives than this are needed.
const MOST_SAMPLES: usize = 512;

/// A rank that is always late looks like one whose clock is ahead. This says which to believe,
/// where the dumps allow both.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    ClocksDiffer,
    ClocksAgree,
}

/// For each dump, the nanoseconds by which its clock is ahead, by way of the largest groups.
pub(super) fn offsets(dumps: usize, groups: &[Vec<Member>], reading: Reading) -> Vec<f64> {
    let mut left: Vec<&Vec<Member>> =
        groups.iter().filter(|members| members[0].records.len() > LEAST_SAMPLES).collect();
    left.sort_by_key(|members| (Reverse(members.len()), Reverse(members[0].records.len())));
    let mut offsets: Vec<Option<f64>> = vec![None; dumps];
    while !left.is_empty() {
        let is_known = |member: &Member| offsets[member.position].is_some();
        let next = left.iter().position(|members| members.iter().any(is_known)).unwrap_or(0);
        let members = left.remove(next);
        let reference = members.iter().find(|member| is_known(member)).unwrap_or(&members[0]);
        let base = offsets[reference.position].unwrap_or(0.0);
        for member in members {
            offsets[member.position]
                .get_or_insert_with(|| base + offset(member, reference, reading));
        }
    }
    offsets.into_iter().map(|offset| offset.unwrap_or(0.0)).collect()
}

fn offset(own: &Member, other: &Member, reading: Reading) -> f64 {
    let count = own.records.len();
    let mut by_site: FxHashMap<u32, Samples> = FxHashMap::default();
    let mut completions = Vec::new();
    let mut last_poll = i64::MIN;
    let is_on_host = own.dump.site(own.records[0]).call.is_on_host();
    for turn in count.saturating_sub(MOST_SAMPLES).max(1)..count {
        let (ours, theirs) = (own.records[turn], other.records[turn]);
        let samples = by_site.entry(theirs.site).or_default();
        samples.apart.push(ours.created.saturating_sub(theirs.created) as f64);
        samples.shorter_spans.push(own.pause_before(turn).min(other.pause_before(turn)));
        // Entries that one poll found are one sample, and those found at the dump are none.
        if let (Some(our_end), Some(their_end)) = (ours.completed_at(), theirs.completed_at())
            && (is_on_host || ours.created.saturating_sub(last_poll) as f64 >= POLLING / 2.0)
            && ours.is_retired
            && theirs.is_retired
        {
            last_poll = ours.created;
            completions.push(our_end.saturating_sub(their_end) as f64);
        }
    }

    let mut sites: Vec<(f64, f64)> = Vec::new();
    let mut all = Vec::new();
    for mut samples in by_site.into_values() {
        all.extend(&samples.apart);
        if samples.apart.len() >= LEAST_SAMPLES {
            sites.push((median(&mut samples.shorter_spans), median(&mut samples.apart)));
        }
    }
    // A call that closely follows another is reached by all at once.
    sites.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let simultaneous = sites.first().map_or_else(|| median(&mut all), |site| site.1);
    let ever_agree = sites.iter().any(|site| site.1.abs() <= SYNCHRONISED);
    let lead_by_turns =
        sites.iter().any(|site| site.1 < 0.0) && sites.iter().any(|site| site.1 > 0.0);
    let by_calls = if ever_agree || lead_by_turns { 0.0 } else { simultaneous };

    // All members leave a collective together.
    if completions.len() < LEAST_SAMPLES {
        return if reading == Reading::ClocksAgree && by_calls.abs() < WRONG_CLOCK {
            0.0
        } else {
            by_calls
        };
    } else if is_on_host {
        return median(&mut completions);
    }
    let mean = completions.iter().sum::<f64>() / completions.len() as f64;
    let mut error = (4.0 * POLLING_NOISE / (completions.len() as f64).sqrt()).min(POLLING);
    // Steps that keep time with the polls give the same error again and again.
    if completions.iter().all(|apart| (apart - mean).abs() < POLLING / 4.0) {
        error = POLLING;
    }
    if reading == Reading::ClocksAgree && mean.abs() <= error {
        0.0
    } else if (by_calls - mean).abs() <= error {
        by_calls
    } else if mean.abs() <= error {
        0.0
    } else {
        by_calls.clamp(mean - error, mean + error)
    }
}

#[derive(Default)]
struct Samples {
    apart: Vec<f64>,
    shorter_spans: Vec<f64>,
}

/// The lower of the middle two, and zero for no values.
pub(super) fn median(values: &mut [f64]) -> f64 {
    match values.len() {
        0 => 0.0,
        count => *values.select_nth_unstable_by((count - 1) / 2, f64::total_cmp).1,
    }
}
