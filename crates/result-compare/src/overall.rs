//! The geometric mean of many traces' ratios.

use std::collections::BTreeMap;

use crate::effect::{Effect, Scale, Test};
use crate::estimate::Uncertainty;
use crate::{Direction, Row};

/// Returns the mean, its direction, and the places of the rows that are in it.
pub(crate) fn mean(
    rows: &[Row],
    effects: &[Option<Effect>],
) -> Option<(Effect, Option<Direction>, Vec<usize>)> {
    let mut members: Vec<(&Effect, Option<Direction>, usize)> = (rows.iter().enumerate())
        .filter(|(_, row)| row.total_of().is_none())
        .filter_map(|(place, row)| Some((effects[place].as_ref()?, row.change.direction, place)))
        .filter(|(effect, ..)| effect.scale == Scale::Logarithmic)
        .collect();
    // One trace that lacks a direction or an interval must not cost the mean its own.
    if members.iter().any(|(_, direction, _)| direction.is_some()) {
        members.retain(|(_, direction, _)| direction.is_some());
    }
    if members.iter().any(|(effect, ..)| effect.test.is_some()) {
        members.retain(|(effect, ..)| effect.test.is_some());
    }
    let first = members.first()?.1;
    let is_mixed = members.iter().any(|(_, direction, _)| *direction != first);
    let share = (members.len() as f64).recip();
    let weighted: Vec<(&Effect, f64)> = (members.iter())
        .map(|&(effect, direction, _)| {
            (
                effect,
                direction.filter(|_| is_mixed).map_or(share, |direction| direction.harm(share)),
            )
        })
        .collect();

    let value: f64 = weighted.iter().map(|(effect, weight)| effect.value * weight).sum();
    let tests = || members.iter().filter_map(|(effect, ..)| effect.test);
    let test = tests().map(|test| test.by_luck).reduce(f64::min).map(|least| {
        // Luck with the modes of one trace can carry the mean, unless the others spread it.
        let uncertainty = Uncertainty::of(&variances(&weighted));
        let is_carried =
            weighted.iter().any(|(effect, weight)| (effect.value * weight / value) >= 0.5);
        let by_luck = if is_carried || uncertainty.p_value(value).is_none() {
            (least / share).min(1.0)
        } else {
            0.0
        };
        Test::new(value, &uncertainty, tests().any(|test| test.is_trimmed), by_luck)
    });
    let effect =
        Effect { value, scale: Scale::Logarithmic, parts: Vec::new(), test, far_runs: None };
    let places = members.iter().map(|&(.., place)| place).collect();
    Some((effect, if is_mixed { Some(Direction::LowerIsBetter) } else { first }, places))
}

/// Traces of one run err together, so their errors are added up before they are squared.
/// Returns a variance for each number of degrees of freedom.
fn variances(weighted: &[(&Effect, f64)]) -> Vec<(f64, f64)> {
    let mut by_run: BTreeMap<(usize, u64), (f64, u64)> = BTreeMap::new();
    let mut by_freedom: BTreeMap<(usize, u64), f64> = BTreeMap::new();
    for (effect, weight) in weighted {
        for (side, part) in effect.parts.iter().enumerate() {
            let freedom = part.mean.freedom as u64;
            *by_freedom.entry((side, freedom)).or_default() += part.hidden * weight * weight;
            for (&run, error) in part.runs.iter().zip(&part.mean.errors) {
                let (sum, least) = by_run.entry((side, run)).or_insert((0.0, freedom));
                (*sum, *least) = (*sum + error * weight, freedom.min(*least));
            }
        }
    }
    for ((side, _), (error, freedom)) in by_run {
        *by_freedom.entry((side, freedom)).or_default() += error * error;
    }
    by_freedom.into_iter().map(|((_, freedom), variance)| (variance, freedom as f64)).collect()
}
