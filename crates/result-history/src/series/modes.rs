//! A series that flips between two levels, as on a machine with two speeds.

use super::{Event, Fit, Series};
use crate::robust::median;

/// It takes so many steps of about one size in each direction.
const LEAST_FLIPS_EACH_WAY: usize = 2;
const LEAST_FLIPS: usize = 5;
/// Rarer ones, for so many values, are changes that came and went.
const MOST_VALUES_PER_FLIP: usize = 50;
/// A step that is so many times the gap between the levels is no flip.
const BEYOND: f64 = 1.6;

pub(super) fn set_flips_aside(fit: &mut Fit, series: &Series) {
    let gap = median(fit.steps.iter().map(|step| step.size.abs()));
    let is_flip = |step: &Event| {
        let is_forced = series.hint(step.place).is_infinite();
        !is_forced && step.size.abs() < BEYOND * gap + step.error
    };
    let alike = fit.steps.iter().filter(|step| is_flip(step) && step.size.abs() > gap / BEYOND);
    let signs = Vec::from_iter(alike.map(|step| step.size > 0.0));
    let rises = signs.iter().filter(|&&is_rise| is_rise).count();
    let turns = signs.windows(2).filter(|pair| pair[0] != pair[1]).count();
    let are_many = signs.len() >= LEAST_FLIPS.max(series.values.len() / MOST_VALUES_PER_FLIP);
    let go_back_and_forth =
        rises.min(signs.len() - rises) >= LEAST_FLIPS_EACH_WAY && 2 * turns >= signs.len();
    // An exact count does not feel the machine.
    let is_exact = fit.noise < 0.005 * gap;
    if are_many && go_back_and_forth && !is_exact {
        (fit.flips, fit.steps) = fit.steps.iter().partition(|step| is_flip(step));
        fit.mode_gap = Some(gap);
    }
}
