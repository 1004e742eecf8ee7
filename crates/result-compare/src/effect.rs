//! One trace's samples to the size of its change, and how sure that is.

use crate::estimate::{TrimmedMean, Uncertainty};
use crate::samples::{Sample, Samples};
use crate::slow_path::FarRuns;
use crate::{Change, Direction, Interval, Pairing, Verdict, modes, rounding};

/// With fewer runs, equal values may be a coincidence of rounding.
const LEAST_EXACT_RUNS: usize = 3;

/// On normal noise a trimmed test's p-value is too small, by 1.25 times at 0.05 and twice at
/// 0.0001, and stopping once an interval is narrow adds to that. This power makes up for both.
const TAIL_CORRECTION: f64 = 0.9;

/// Candidate less baseline, on a [`Scale`].
pub(crate) struct Effect {
    pub(crate) value: f64,
    pub(crate) scale: Scale,
    /// The pairs, or else each side.
    pub(crate) parts: Vec<Part>,
    /// None, if there are too few runs.
    pub(crate) test: Option<Test>,
    /// The runs that trimming hides, if any are far from the rest.
    pub(crate) far_runs: Option<FarRuns>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Test {
    value: f64,
    pub(crate) uncertainty: Uncertainty,
    pub(crate) interval: Interval,
    pub(crate) p_value: f64,
    /// What the verdict goes by.
    pub(crate) cautious_p_value: f64,
    pub(crate) by_luck: f64,
    pub(crate) is_trimmed: bool,
}

impl Effect {
    /// Each side must have a value.
    pub(crate) fn of(samples: &Samples) -> Self {
        let scale = Scale::of(samples);
        let sides = [&samples.baseline, &samples.candidate];
        let [old, new] =
            sides.map(|side| Vec::from_iter(side.values.iter().map(|&value| scale.apply(value))));
        let is_paired = samples.pairing == Pairing::Paired;
        let is_exact = sides.iter().all(|side| side.is_constant()) || (is_paired && old == new);
        let steps = sides
            .iter()
            .filter_map(|side| Some(scale.of_step(rounding::step(&side.values)?, side)));
        // A rounded value stands for any within its step, whose variance is a twelfth of the step's square.
        let rounding =
            steps.reduce(f64::min).filter(|_| !is_exact).map_or(0.0, |step| step * step / 12.0);
        let part = |runs: &[u64], values: &[f64], rounding: f64| {
            let mean = TrimmedMean::of(values);
            let hidden =
                rounding * values.len() as f64 / (mean.freedom * (mean.freedom + 1.0)).max(1.0);
            Part { runs: runs.to_vec(), mean, hidden }
        };

        let (value, by_luck, parts) = if is_paired {
            let changes: Vec<f64> = old.iter().zip(&new).map(|(old, new)| new - old).collect();
            let pairs = part(&sides[0].runs, &changes, 2.0 * rounding);
            let value = pairs.mean.value;
            (value, modes::chance_of_pairs(&changes, value), vec![pairs])
        } else {
            let parts =
                vec![part(&sides[0].runs, &old, rounding), part(&sides[1].runs, &new, rounding)];
            let (level, value) = (parts[0].mean.value, parts[1].mean.value - parts[0].mean.value);
            (value, modes::chance_of_sides([&old, &new], level, value), parts)
        };
        let least_runs = if is_exact { LEAST_EXACT_RUNS } else { 2 };
        let test = (old.len().min(new.len()) >= least_runs).then(|| {
            let variances =
                parts.iter().map(|part| (part.mean.variance() + part.hidden, part.mean.freedom));
            let is_trimmed = parts.iter().any(|part| part.mean.is_trimmed());
            Test::new(value, &Uncertainty::of(&Vec::from_iter(variances)), is_trimmed, by_luck)
        });
        let far_runs = FarRuns::of(samples, scale, [&old, &new]);
        Self { value, scale, parts, test, far_runs }
    }

    /// Its verdict is yet to be decided.
    pub(crate) fn to_change(&self, direction: Option<Direction>) -> Change {
        let interval = self.test.map(|test| test.interval);
        let finite = |value: f64| value.clamp(f64::MIN, f64::MAX);
        let mut change = Change::missing(direction);
        change.verdict = Verdict::Inconclusive;
        change.test = self.test.map(|test| (test, self.scale));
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

    /// How large a step of `side` is on this scale.
    fn of_step(self, step: f64, side: &Sample) -> f64 {
        match self {
            Self::Logarithmic => (step / side.summary().median).min(1.0),
            Self::Linear { unit, .. } => step / unit,
        }
    }

    /// How far from the baseline a value is on this scale, if it differs by the fraction `relative`.
    pub(crate) fn of_relative(self, relative: f64) -> f64 {
        match self {
            Self::Logarithmic => relative.max(-1.0).ln_1p(),
            Self::Linear { baseline, .. } => relative * baseline.abs(),
        }
    }

    fn apply(self, value: f64) -> f64 {
        match self {
            Self::Logarithmic => value.ln(),
            Self::Linear { unit, .. } => value / unit,
        }
    }
}

impl Test {
    /// `by_luck` is the least that the p-value can honestly be.
    pub(crate) fn new(
        value: f64,
        uncertainty: &Uncertainty,
        is_trimmed: bool,
        by_luck: f64,
    ) -> Self {
        let by_luck = if value == 0.0 { 1.0 } else { by_luck };
        let mut test = Self {
            value,
            uncertainty: *uncertainty,
            interval: uncertainty.interval(value),
            p_value: uncertainty.p_value(value).unwrap_or(by_luck),
            cautious_p_value: 1.0,
            by_luck,
            is_trimmed,
        };
        test.cautious_p_value = test.cautious_p_value_against(0.0);
        test
    }

    /// The p-value to go by, against a true value of `bound`.
    pub(crate) fn cautious_p_value_against(&self, bound: f64) -> f64 {
        let p_value = self.uncertainty.p_value(self.value - bound).unwrap_or(0.0);
        let corrected = if self.is_trimmed { p_value.powf(TAIL_CORRECTION) } else { p_value };
        corrected.max(self.by_luck)
    }

    /// How many standard errors the value is from `bound`.
    pub(crate) fn errors_from(&self, bound: f64) -> f64 {
        (self.value - bound).abs() / self.uncertainty.standard_error
    }
}
