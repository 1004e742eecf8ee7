//! Trimmed means and their uncertainty, after Tukey, McLaughlin and Yuen.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::Interval;

/// The chance of an error that intervals and verdicts allow.
pub(crate) const ALPHA: f64 = 0.05;

/// The chance of a false alarm that slow paths are allowed, and that failed attempts are. Both
/// tests use far less than they are allowed, and the trimmed test less than [`ALPHA`].
pub(crate) const RARE_ALPHA: f64 = 0.01;

/// The mean that verdicts go by, and its standard error. Nothing, with fewer than two values.
///
/// ```
/// let (mean, _) = result_compare::trimmed_mean(&[1.0, 2.0, 3.0, 4.0, 90.0]).unwrap();
/// assert_eq!(mean, 3.0);
/// ```
pub fn trimmed_mean(values: &[f64]) -> Option<(f64, f64)> {
    let mean = (values.len() >= 2).then(|| TrimmedMean::of(values))?;
    Some((mean.value, mean.variance().sqrt()))
}

/// A mean without the lowest and the highest fifth of the values.
pub(crate) struct TrimmedMean {
    pub(crate) value: f64,
    /// Each value's share in the error, in their order. The squares add up to the mean's variance.
    pub(crate) errors: Vec<f64>,
    /// Degrees of freedom. There are none with one value.
    pub(crate) freedom: f64,
}

impl TrimmedMean {
    /// There must be a value.
    pub(crate) fn of(values: &[f64]) -> Self {
        let mut sorted = values.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let cut = values.len() / 5;
        let kept = &sorted[cut..values.len() - cut];
        let (low, high, count) = (kept[0], kept[kept.len() - 1], kept.len() as f64);

        // Measured from the lowest, so that equal values give exactly that value and no error.
        let pulled_in = || values.iter().map(|value| value.clamp(low, high) - low);
        let centre = pulled_in().sum::<f64>() / values.len() as f64;
        let scale = (count * (count - 1.0)).max(1.0).sqrt();
        Self {
            value: low + kept.iter().map(|value| value - low).sum::<f64>() / count,
            errors: pulled_in().map(|value| (value - centre) / scale).collect(),
            freedom: count - 1.0,
        }
    }

    pub(crate) fn variance(&self) -> f64 {
        self.errors.iter().map(|error| error * error).sum()
    }

    pub(crate) fn is_trimmed(&self) -> bool {
        self.freedom + 1.0 < self.errors.len() as f64
    }
}

/// The error of a sum of independent estimates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Uncertainty {
    pub(crate) standard_error: f64,
    /// None, if there is no error.
    distribution: Option<StudentsT>,
}

impl Uncertainty {
    /// Each part is a variance and its degrees of freedom. They combine by Satterthwaite's rule.
    pub(crate) fn of(parts: &[(f64, f64)]) -> Self {
        let variance: f64 = parts.iter().map(|(variance, _)| variance).sum();
        let shares = parts.iter().map(|(part, freedom)| (part / variance).powi(2) / freedom);
        let distribution = StudentsT::new(0.0, 1.0, shares.sum::<f64>().recip()).ok();
        Self { standard_error: variance.sqrt(), distribution }
    }

    pub(crate) fn interval(&self, value: f64) -> Interval {
        let errors = self.distribution.map_or(0.0, |t| t.inverse_cdf(1.0 - ALPHA / 2.0));
        let reach = errors * self.standard_error;
        Interval { low: value - reach, high: value + reach }
    }

    /// Against a true value of zero. Without an error to go by, there is none.
    pub(crate) fn p_value(&self, value: f64) -> Option<f64> {
        self.distribution.map(|t| (2.0 * t.sf(value.abs() / self.standard_error)).min(1.0))
    }
}
