//! A series that creeps one way.

use super::{Fit, Series};

/// A slope needs so many standard errors. Those leave drift out, and are too small by about three.
const LEAST_ERRORS: f64 = 6.0;
/// And over the whole series it must come to so many times the noise.
const LEAST_RISE: f64 = 4.0;

/// A steady trend passes for a staircase. This fits again without it, while that takes no more steps.
pub(super) fn take_out(series: &Series, mut fit: Fit) -> Fit {
    let span = (series.commits[series.commits.len() - 1] - series.commits[0]) as f64;
    while let Some(slope) = slope(series, &fit) {
        let pairs = series.commits.iter().zip(series.values);
        let values = Vec::from_iter(pairs.map(|(&commit, value)| value - slope * commit as f64));
        let level = Series { values: &values, ..*series }.fit_events();
        let steps = level.steps.len().cmp(&fit.steps.len());
        if steps.is_le() {
            fit = Fit { trend: Some(slope * span), ..level };
        }
        // The stairs hid some of the slope.
        if steps.is_ge() {
            break;
        }
    }
    fit
}

/// The slope for each commit that the stretches between steps share, if it is plain.
fn slope(series: &Series, fit: &Fit) -> Option<f64> {
    let commits = Vec::from_iter(series.commits.iter().map(|&commit| commit as f64));
    let pairs = fit.residuals(&commits).into_iter().zip(fit.residuals(series.values));
    let (mut products, mut squares) = (0.0, 0.0);
    for (commit, value) in pairs.filter_map(|(commit, value)| commit.zip(value)) {
        products += commit * value;
        squares += commit * commit;
    }
    let (slope, noise) = (products / squares, fit.noise?.white);
    let (errors, rise) = (squares.sqrt() / noise, (commits.last()? - commits[0]) / noise);
    (slope.abs() * errors > LEAST_ERRORS && slope.abs() * rise > LEAST_RISE).then_some(slope)
}
