//! A series that flips between two levels, as on a machine with two speeds.

use super::{Event, Fit};
use crate::robust::median;

/// It takes so many steps of about one size in each direction.
const LEAST_FLIPS_EACH_WAY: usize = 2;
/// And so many in all, where a spike of that size counts as two.
const LEAST_FLIPS: usize = 5;
/// Rarer ones, for so many values, are changes that came and went.
const MOST_VALUES_PER_FLIP: usize = 50;
/// A step that is so many times the gap between the levels is no flip.
const BEYOND: f64 = 1.6;
/// Nor is one that has lasted so many times as long as any that ended.
const OUTLASTS: usize = 3;

pub(super) fn set_flips_aside(fit: &mut Fit, values: &[f64], noise: f64) {
    let gap = median(fit.steps.iter().map(|step| step.size.abs()));
    let is_small = |step: &Event| step.size.abs() < BEYOND * gap + step.error;
    let is_alike = |step: &&Event| is_small(step) && step.size.abs() > gap / BEYOND;
    let signs = Vec::from_iter(fit.steps.iter().filter(is_alike).map(|step| step.size > 0.0));
    let rises = signs.iter().filter(|&&is_rise| is_rise).count();
    let turns = signs.windows(2).filter(|pair| pair[0] != pair[1]).count();
    let count = signs.len() + 2 * fit.spikes.iter().filter(is_alike).count();
    let are_many = count >= LEAST_FLIPS && signs.len() >= values.len() / MOST_VALUES_PER_FLIP;
    let go_back_and_forth =
        rises.min(signs.len() - rises) >= LEAST_FLIPS_EACH_WAY && 2 * turns >= signs.len();
    // An exact count does not feel the machine.
    let is_exact = noise < 0.005 * gap;
    if !are_many || !go_back_and_forth || is_exact {
        return;
    }

    let stays = Vec::from_iter(fit.steps.iter().map(|step| stay(step, values)));
    let longest = |step: &Event| {
        let same_way = fit.steps.iter().zip(&stays).filter(|(it, _)| it.size * step.size > 0.0);
        same_way.filter(|(it, _)| is_alike(it)).filter_map(|(_, stay)| *stay).max().unwrap_or(0)
    };
    let lasts = |step: &Event| {
        stay(step, values).is_none() && values.len() - step.place > OUTLASTS * longest(step)
    };
    (fit.flips, fit.steps) =
        fit.steps.iter().partition(|step| is_small(step) && !(is_alike(step) && lasts(step)));
    fit.mode_gap = Some(gap);
}

/// How many values it takes until three in a row are mostly back where they were before the step.
fn stay(step: &Event, values: &[f64]) -> Option<usize> {
    let before = median(values[step.place.saturating_sub(3)..step.place].iter().copied());
    let is_back = |three: &[f64]| (median(three.iter().copied()) - before) / step.size < 0.5;
    values[step.place..].windows(3).position(is_back).map(|place| place + 1)
}
