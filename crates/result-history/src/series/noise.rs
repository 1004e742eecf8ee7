//! How much a series jitters and drifts.

use super::Series;
use super::kalman::{Events, Pass};
use crate::robust::quantile;

/// An exact count is taken to have this much, so that all else can be measured against it.
const LEAST_NOISE: f64 = 1e-4;
/// Kinds of drift: its standard deviation in units of the noise, the share of it that is left after
/// a commit, and the logarithm of how often it is met. The last are nearly trends.
const DRIFTS: [(f64, f64, f64); 8] = [
    (0.35, 0.9, -1.5),
    (0.55, 0.9, 0.0),
    (0.8, 0.9, 0.0),
    (1.2, 0.9, -1.5),
    (2.0, 0.97, -4.0),
    (5.0, 0.99, -5.0),
    (20.0, 0.999, -5.0),
    (80.0, 0.9995, -5.0),
];

#[derive(Clone, Copy)]
pub(super) struct Noise {
    /// The standard deviation of what is new with each value.
    pub(super) white: f64,
    pub(super) drift: f64,
    pub(super) memory: f64,
    /// The degrees of freedom behind `white`.
    pub(super) freedom: f64,
}

impl Noise {
    pub(super) fn first_guess(series: &Series) -> Self {
        let moves = || series.values.windows(2).map(|pair| (pair[1] - pair[0]).abs());
        let count = series.values.len() as f64;
        // With a coarse clock most moves are none, and only a higher quantile sees the noise.
        let high = if count >= 20.0 { quantile(moves(), 0.85) / 2.04 } else { 0.0 };
        let white = (quantile(moves(), 0.5) / 0.954).max(high);
        let (drift, memory, _) = DRIFTS[2];
        Self { white: at_least(series, white), drift, memory, freedom: count - 1.0 }
    }

    /// The likeliest, if these are the series' events.
    pub(super) fn given(series: &Series, events: &Events) -> Self {
        let count =
            series.values.len().saturating_sub(1 + events.steps.len() + events.spikes.len());
        let freedom = (count as f64).max(1.0);
        let fits = DRIFTS.map(|(drift, memory, prior)| {
            let pass =
                Pass::forward(series, Self { white: LEAST_NOISE, drift, memory, freedom }, events);
            let white = at_least(series, LEAST_NOISE * (pass.squares / freedom).sqrt());
            let squares = pass.squares * (LEAST_NOISE / white).powi(2);
            let likelihood = prior - freedom * white.ln() - (squares + pass.log_variances) / 2.0;
            (likelihood, Self { white, drift, memory, freedom })
        });
        fits.into_iter()
            .reduce(|best, next| if next.0 > best.0 { next } else { best })
            .expect("there are some")
            .1
    }

    pub(super) fn is_like(self, other: Self) -> bool {
        self.drift == other.drift && (self.white / other.white - 1.0).abs() < 0.02
    }
}

fn at_least(series: &Series, white: f64) -> f64 {
    white.max(series.least_noise).max(LEAST_NOISE)
}
