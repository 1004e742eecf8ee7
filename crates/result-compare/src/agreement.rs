//! Whether two ways of measuring give the same change.

use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use crate::estimate::{TrimmedMean, Uncertainty};

/// Logarithms of ratios that are this close are the same for any purpose.
const NEGLIGIBLE: f64 = 0.02;
/// So are those that differ by this share of their size.
const NEGLIGIBLE_SHARE: f64 = 0.05;

/// The chance that two sets of pairs differ as they do, if both measure the same ratio and the
/// second is no noisier. A pair is the baseline's value and the candidate's. Nothing, if either set has too few that are positive.
///
/// ```
/// let alone = [[100.0, 150.0], [102.0, 152.0], [99.0, 149.0]];
/// let shared = [[200.0, 201.0], [204.0, 203.0], [198.0, 199.0]];
/// assert!(result_compare::chance_of_agreement([&alone, &shared]).unwrap() < 0.001);
/// ```
pub fn chance_of_agreement(methods: [&[[f64; 2]]; 2]) -> Option<f64> {
    let [first, second] = methods.map(|pairs| {
        let changes = pairs.iter().map(|[old, new]| new.ln() - old.ln());
        let changes = Vec::from_iter(changes.filter(|change| change.is_finite()));
        (changes.len() >= 2).then(|| TrimmedMean::of(&changes))
    });
    let (first, second) = (first?, second?);
    let negligible = NEGLIGIBLE + NEGLIGIBLE_SHARE * first.value.abs();
    let excess = (first.value - second.value).abs() - negligible;
    let parts = [&first, &second].map(|mean| (mean.variance(), mean.freedom));
    let of_size =
        if excess > 0.0 { Uncertainty::of(&parts).p_value(excess).unwrap_or(0.0) } else { 1.0 };
    Some(of_size.min(chance_of_spread(&first, &second)))
}

/// The chance that the second is so much noisier than the first, if they are equally so.
fn chance_of_spread(first: &TrimmedMean, second: &TrimmedMean) -> f64 {
    let ratio = second.variance() / (first.variance() + (NEGLIGIBLE / 4.0).powi(2));
    FisherSnedecor::new(second.freedom, first.freedom)
        .map_or(1.0, |distribution| distribution.sf(ratio))
}
