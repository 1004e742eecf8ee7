//! One trace's samples to the size of its change, and how sure that is.

use crate::estimate::{TrimmedMean, Uncertainty};
use crate::samples::Samples;
use crate::{Change, Direction, Interval, Pairing, Verdict};

/// With fewer runs, equal values may be a coincidence of rounding.
const LEAST_EXACT_RUNS: usize = 3;

/// Candidate less baseline, on a [`Scale`].
pub(crate) struct Effect {
    pub(crate) value: f64,
    pub(crate) scale: Scale,
    /// The pairs, or else each side.
    pub(crate) parts: Vec<Part>,
    /// None, if there are too few runs.
    pub(crate) test: Option<Test>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scale {
    Logarithmic,
    /// Values are divided by `unit`, so that no square overflows. `baseline` is on this scale.
    Linear {
        unit: f64,
        baseline: f64,
        is_signed: bool,
    },
}

pub(crate) struct Part {
    pub(crate) runs: Vec<u64>,
    pub(crate) mean: TrimmedMean,
    /// The variance that rounded values hide.
    pub(crate) hidden: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Test {
    pub(crate) interval: Interval,
    pub(crate) p_value: f64,
    pub(crate) is_trimmed: bool,
}

impl Effect {
    /// Each side must have a value.
    pub(crate) fn of(samples: &Samples) -> Self {
        let scale = Scale::of(samples);
        let sides = [&samples.baseline, &samples.candidate];
        let [old, new] =
            sides.map(|side| Vec::from_iter(side.values.iter().map(|&value| scale.apply(value))));
        let is_exact = sides.iter().all(|side| side.is_constant())
            || (samples.pairing == Pairing::Paired && old == new);
        // A rounded value stands for any within its step, whose variance is a twelfth of the step's square.
        let rounding = if is_exact { 0.0 } else { finest_step(&old, &new).powi(2) / 12.0 };
        let part = |runs: &[u64], values: &[f64], rounding: f64| {
            let mean = TrimmedMean::of(values);
            let hidden =
                rounding * values.len() as f64 / (mean.freedom * (mean.freedom + 1.0)).max(1.0);
            Part { runs: runs.to_vec(), mean, hidden }
        };

        let (value, parts) = if samples.pairing == Pairing::Paired {
            let changes: Vec<f64> = old.iter().zip(&new).map(|(old, new)| new - old).collect();
            let pairs = part(&sides[0].runs, &changes, 2.0 * rounding);
            (pairs.mean.value, vec![pairs])
        } else {
            let parts =
                vec![part(&sides[0].runs, &old, rounding), part(&sides[1].runs, &new, rounding)];
            (parts[1].mean.value - parts[0].mean.value, parts)
        };
        let least_runs = if is_exact { LEAST_EXACT_RUNS } else { 2 };
        let test = (old.len().min(new.len()) >= least_runs).then(|| {
            let variances =
                parts.iter().map(|part| (part.mean.variance() + part.hidden, part.mean.freedom));
            let uncertainty = Uncertainty::of(&Vec::from_iter(variances));
            let p_value = uncertainty.p_value(value);
            Test {
                interval: uncertainty.interval(value),
                p_value: p_value.unwrap_or(if value == 0.0 {
                    1.0
                } else {
                    chance_of_constants(old.len(), new.len())
                }),
                is_trimmed: p_value.is_some() && parts.iter().any(|part| part.mean.is_trimmed()),
            }
        });
        Self { value, scale, parts, test }
    }

    /// Its verdict is yet to be decided.
    pub(crate) fn to_change(&self, direction: Option<Direction>) -> Change {
        let interval = self.test.map(|test| test.interval);
        let finite = |value: f64| value.clamp(f64::MIN, f64::MAX);
        let mut change = Change::missing(direction);
        change.verdict = Verdict::Inconclusive;
        change.p_value = self.test.map(|test| test.p_value);
        match self.scale {
            Scale::Logarithmic => {
                change.ratio = Some(finite(self.value.exp()));
                change.interval = interval.map(|ends| ends.map(|end| finite(end.exp())));
                change.relative = Some(self.value.exp_m1());
                change.relative_interval = interval.map(|ends| ends.map(f64::exp_m1));
            }
            Scale::Linear { unit, baseline, is_signed } => {
                let relative = |value: f64| if value == 0.0 { 0.0 } else { value / baseline.abs() };
                change.difference = Some(finite(self.value * unit));
                change.difference_interval =
                    interval.map(|ends| ends.map(|end| finite(end * unit)));
                change.relative = Some(relative(self.value));
                change.relative_interval = interval.map(|ends| ends.map(relative));
                if baseline > 0.0 && !is_signed {
                    let ratio = |value: f64| finite(1.0 + relative(value)).max(0.0);
                    change.ratio = Some(ratio(self.value));
                    change.interval = interval.map(|ends| ends.map(ratio));
                }
            }
        }
        change
    }
}

impl Scale {
    fn of(samples: &Samples) -> Self {
        if samples.values().all(|value| value > 0.0) {
            return Self::Logarithmic;
        }
        let unit = samples.values().map(f64::abs).fold(f64::MIN_POSITIVE, f64::max);
        let baseline = Vec::from_iter(samples.baseline.values.iter().map(|value| value / unit));
        let is_signed = samples.values().any(|value| value < 0.0);
        Self::Linear { unit, baseline: TrimmedMean::of(&baseline).value, is_signed }
    }

    fn apply(self, value: f64) -> f64 {
        match self {
            Self::Logarithmic => value.ln(),
            Self::Linear { unit, .. } => value / unit,
        }
    }
}

/// If a value repeats, as with a coarse clock: the least gap between two that differ. Otherwise zero.
fn finest_step(old: &[f64], new: &[f64]) -> f64 {
    let mut values = [old, new].concat();
    values.sort_unstable_by(f64::total_cmp);
    let gaps = || values.windows(2).map(|pair| pair[1] - pair[0]);
    let least = gaps().filter(|&gap| gap > 0.0).reduce(f64::min);
    least.filter(|_| gaps().any(|gap| gap == 0.0)).unwrap_or(0.0)
}

/// The most likely that any one source of noise can be to give each side a constant of its own.
fn chance_of_constants(old: usize, new: usize) -> f64 {
    let all_alike = |runs: usize| (runs as f64 / (old + new) as f64).powf(runs as f64);
    2.0 * all_alike(old) * all_alike(new)
}
