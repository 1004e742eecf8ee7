//! Signs of a coarse clock, whose equal readings would pass for precision.

/// Values this close differ only by the arithmetic that made them.
const JITTER: f64 = 1e-8;
/// A wider gap to a value that is there once is taken for a disturbed run.
const WIDEST_LONE_STEP: f64 = 0.25;

/// If a value repeats: the least gap between two that looks like a step of the clock.
pub(crate) fn step(values: &[f64]) -> Option<f64> {
    let mut values = values.to_vec();
    values.sort_unstable_by(f64::total_cmp);
    let readings = Vec::from_iter(values.chunk_by(|low, high| high - low <= JITTER * high.abs()));
    let steps = readings.windows(2).filter_map(|pair| {
        let (low, high) = (pair[0][0], pair[1][0]);
        let is_step =
            pair.iter().all(|alike| alike.len() > 1) || high - low <= WIDEST_LONE_STEP * low.abs();
        Some(high - low).filter(|gap| is_step && gap.is_finite())
    });
    steps.reduce(f64::min).filter(|_| readings.len() < values.len())
}
