//! Verdicts for all the changes at once, so that 5% is the chance of any false alarm among them.

use crate::effect::Test;
use crate::estimate::ALPHA;
use crate::{Change, Verdict};

/// A change that has a test, and the fraction within which it counts as none.
pub(crate) struct Member<'a> {
    pub(crate) change: &'a mut Change,
    pub(crate) test: Test,
    pub(crate) tolerance: f64,
}

/// Holm's procedure, which holds however the traces depend on each other. Each of a gate's `looks`
/// gets an equal share of the chance.
pub(crate) fn decide(mut family: Vec<Member>, looks: u32) {
    family.sort_by(|a, b| a.test.cautious_p_value.total_cmp(&b.test.cautious_p_value));
    let (count, mut adjusted) = (family.len(), 0.0_f64);
    for (place, Member { change, test, tolerance }) in family.into_iter().enumerate() {
        let chances = (count - place) as f64 * f64::from(looks);
        adjusted = adjusted.max(test.cautious_p_value * chances).min(1.0);
        change.adjusted_p_value = Some(adjusted);
        change.verdict = verdict(change, adjusted < ALPHA, tolerance);
    }
}

fn verdict(change: &Change, is_real: bool, tolerance: f64) -> Verdict {
    let is_small = change
        .relative_interval
        .is_some_and(|ends| ends.low.abs().max(ends.high.abs()) <= tolerance + crate::SLACK);
    match change.direction.zip(change.relative) {
        _ if is_small => Verdict::Unchanged,
        _ if !is_real => Verdict::Inconclusive,
        None => Verdict::Changed,
        Some((direction, relative)) if direction.harm(relative) > 0.0 => Verdict::Regressed,
        Some(_) => Verdict::Improved,
    }
}
