//! Statistics that a few wild values do not move.

/// A normal distribution's standard deviation, for each of its median deviations.
const DEVIATIONS_PER_MEDIAN: f64 = 1.4826;
/// Tukey's biweight gives no weight beyond so many standard deviations.
const REACH: f64 = 4.0;

/// The value that a share of `values` lies below, or 0 if there are none.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    let place = last as f64 * share;
    let (_, &mut low, above) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
    let high = above.iter().copied().reduce(f64::min).unwrap_or(low);
    low + (high - low) * place.fract()
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

/// The standard deviation of values about zero.
pub(crate) fn spread(values: impl IntoIterator<Item = f64>) -> f64 {
    DEVIATIONS_PER_MEDIAN * median(values.into_iter().map(f64::abs))
}

/// The weight of a value that is so many standard deviations out.
pub(crate) fn biweight(deviations: f64) -> f64 {
    (1.0 - (deviations / REACH).powi(2)).max(0.0).powi(2)
}

/// The level that most of `measures` agree on. Each is a value and its standard deviation.
pub(crate) fn consensus(measures: &[(f64, f64)]) -> f64 {
    let mut level = median(measures.iter().map(|(value, _)| *value));
    // Where they agree less than they should, the middle ones must still count.
    let excess = spread(measures.iter().map(|(value, error)| (value - level) / error)).max(1.0);
    for _ in 0..3 {
        let (mut sum, mut weights) = (0.0, 0.0);
        for &(value, error) in measures {
            let weight = biweight((value - level) / (error * excess)) / (error * error);
            sum += weight * value;
            weights += weight;
        }
        if weights > 0.0 {
            level = sum / weights;
        }
    }
    level
}
