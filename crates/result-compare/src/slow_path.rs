//! Runs that are far from the rest. Trimming hides them, which is right for a disturbance, since
//! that strikes either side. A slow path strikes one side more often, or harder.

use crate::effect::Scale;
use crate::estimate::Uncertainty;
use crate::samples::{Samples, median};
use crate::{Interval, Pairing};

/// A run is far if it is this many median deviations from the median, or about 4 standard ones.
const FAR_DEVIATIONS: f64 = 6.0;
/// It must also be this fraction away.
const FAR_FRACTION: f64 = 0.05;
/// Fewer runs than this are not trimmed.
const LEAST_RUNS: usize = 5;

/// The far runs of one trace.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FarRuns {
    /// How far each is, signed by what it does to the candidate's mean against the baseline's.
    distances: Vec<f64>,
    /// The chance that a disturbance gives a positive distance.
    upward_chance: f64,
    /// The baseline's mean of all runs, and the candidate's.
    pub(crate) means: [f64; 2],
    /// From the one to the other, as a fraction of the baseline's magnitude.
    pub(crate) relative: f64,
    pub(crate) relative_interval: Interval,
    /// The standard error that the far runs alone give `relative`.
    pub(crate) error: f64,
}

impl FarRuns {
    /// `scaled` are the baseline's and the candidate's values on `scale`.
    pub(crate) fn of(samples: &Samples, scale: Scale, scaled: [&[f64]; 2]) -> Option<Self> {
        let [old, new] = scaled;
        if old.len().min(new.len()) < LEAST_RUNS {
            return None;
        }
        let least = scale.of_relative(FAR_FRACTION);
        let is_paired = samples.pairing == Pairing::Paired;
        let distances = if is_paired {
            far_distances(&differences(old, new), least)
        } else {
            let of_baseline = far_distances(old, least).into_iter().map(|distance| -distance);
            of_baseline.chain(far_distances(new, least)).collect()
        };
        if distances.is_empty() {
            return None;
        }

        let sides = [&samples.baseline.values[..], &samples.candidate.values];
        let means = sides.map(mean);
        let fraction = |value: f64| if value == 0.0 { 0.0 } else { value / means[0].abs() };
        let parts = if is_paired {
            vec![variance_of_mean(&differences(sides[0], sides[1]))]
        } else {
            sides.map(variance_of_mean).to_vec()
        };
        let level = samples.baseline.summary().median.abs();
        let in_units = |distance: &f64| match scale {
            Scale::Logarithmic => level * distance.abs().exp_m1(),
            Scale::Linear { unit, .. } => unit * distance,
        };
        let squares: f64 = distances.iter().map(|distance| in_units(distance).powi(2)).sum();
        let far_runs = Self {
            upward_chance: new.len() as f64 / (old.len() + new.len()) as f64,
            distances,
            means,
            relative: fraction(means[1] - means[0]),
            relative_interval: Uncertainty::of(&parts).interval(means[1] - means[0]).map(fraction),
            error: fraction(squares.sqrt() / new.len() as f64),
        };
        // Values near the limits of a float overflow here.
        (squares.is_finite() && parts.iter().all(|part| part.0.is_finite())).then_some(far_runs)
    }

    /// 1 if they raise the candidate's values on the whole, and else -1.
    pub(crate) fn sign(&self) -> f64 {
        self.distances.iter().sum::<f64>().signum()
    }

    /// How far those are that lie in the direction of `sign`, the farthest first.
    pub(crate) fn toward(&self, sign: f64) -> Vec<f64> {
        let signed = self.distances.iter().map(|distance| sign * distance);
        let mut distances = Vec::from_iter(signed.filter(|&distance| distance > 0.0));
        distances.sort_unstable_by(|a, b| b.total_cmp(a));
        distances
    }

    /// Whether nearly all lie on one side.
    pub(crate) fn are_lopsided(&self) -> bool {
        self.toward(self.sign()).len() >= 2 + 4 * self.toward(-self.sign()).len()
    }

    /// At least the chance that disturbances lean so far this way, by Chernoff's bound.
    /// If all of n lie on one side, it is 1 / 2ⁿ.
    pub(crate) fn p_value(&self) -> f64 {
        let sign = self.sign();
        let chance = if sign > 0.0 { self.upward_chance } else { 1.0 - self.upward_chance };
        let farthest = self.toward(sign).first().copied().unwrap_or(1.0);
        let bound_at = |rate: f64| {
            let term = |distance: &f64| {
                let size = rate * distance.abs() / farthest;
                let against = if sign * distance > 0.0 { 0.0 } else { 2.0 * size };
                against + (chance + (1.0 - chance) * (-2.0 * size).exp()).ln()
            };
            self.distances.iter().map(term).sum::<f64>()
        };
        // Every rate gives a true bound, so a few are enough.
        let rates = (-8..=12).map(|step| 1.5_f64.powi(step));
        rates.map(bound_at).fold(0.0, f64::min).exp()
    }
}

fn differences(old: &[f64], new: &[f64]) -> Vec<f64> {
    old.iter().zip(new).map(|(old, new)| new - old).collect()
}

fn far_distances(values: &[f64], least: f64) -> Vec<f64> {
    let centre = median(values.to_vec());
    let deviation = median(values.iter().map(|value| (value - centre).abs()).collect());
    let far = (FAR_DEVIATIONS * deviation).max(least);
    values.iter().map(|value| value - centre).filter(|distance| distance.abs() > far).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().map(|value| value / values.len() as f64).sum()
}

/// With its degrees of freedom.
fn variance_of_mean(values: &[f64]) -> (f64, f64) {
    let (centre, count) = (mean(values), values.len() as f64);
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    (squares / (count - 1.0) / count, count - 1.0)
}
