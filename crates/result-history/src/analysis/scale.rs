//! A trace's values to the scale that steps are found on, and back.

use result_compare::{Direction, Interval, Settings};

use crate::machine::Scaled;
use crate::series::Event;
use crate::{Size, Trace};

/// So many standard errors make a 95% interval.
const REACH: f64 = 1.96;

#[derive(Clone, Copy)]
pub(super) struct Scale {
    direction: Option<Direction>,
    /// Values of zero or less have no logarithm. They are divided by this, the largest.
    linear_unit: Option<f64>,
}

impl Scale {
    /// That of a step in all these traces. Unless all are scores or rates, it is a time's.
    pub(super) fn of_all(scales: &[Self]) -> Self {
        let has = |direction| scales.iter().any(|scale| scale.direction == Some(direction));
        let direction =
            [Direction::LowerIsBetter, Direction::HigherIsBetter].into_iter().find(|it| has(*it));
        Self { direction, linear_unit: None }
    }

    pub(super) fn of(trace: &Trace, settings: &Settings) -> Self {
        let of_units = Direction::of_units(&trace.units).filter(|_| !trace.units_are_assumed);
        let largest =
            trace.values.iter().map(|value| value.abs()).fold(f64::MIN_POSITIVE, f64::max);
        Self {
            direction: settings.directions.get(&trace.name).copied().or(of_units),
            linear_unit: trace.values.iter().any(|&value| value <= 0.0).then_some(largest),
        }
    }

    pub(super) fn has_direction(self) -> bool {
        self.direction.is_some()
    }

    fn sign(self) -> f64 {
        self.direction.map_or(1.0, |direction| direction.harm(1.0))
    }

    pub(super) fn apply(self, trace: &Trace, is_echo: bool) -> Scaled {
        let scaled =
            |value: &f64| self.sign() * self.linear_unit.map_or(value.ln(), |unit| value / unit);
        Scaled {
            commits: trace.commits.clone(),
            values: trace.values.iter().map(scaled).collect(),
            least_noise: if self.linear_unit.is_none() { trace.least_noise } else { 0.0 },
            is_logarithmic: self.linear_unit.is_none(),
            is_echo,
        }
    }

    pub(super) fn undo(self, value: f64) -> f64 {
        let value = self.sign() * value;
        self.linear_unit.map_or(value.exp(), |unit| value * unit).clamp(f64::MIN, f64::MAX)
    }

    /// What a move from `level` comes to, as after / before. Both are on this scale.
    pub(super) fn ratio(self, level: f64, size: f64) -> Option<f64> {
        let before = self.undo(level);
        (before > 0.0).then(|| (self.undo(level + size) / before).clamp(0.0, f64::MAX))
    }

    /// `level` is the one before the step, on this scale.
    pub(super) fn size(self, level: f64, step: &Event) -> Size {
        let before = self.undo(level);
        let [a, b] =
            [-REACH, REACH].map(|errors| self.ratio(level, step.size + errors * step.error));
        Size {
            ratio: self.ratio(level, step.size),
            interval: a.zip(b).map(|(a, b)| Interval { low: a.min(b), high: a.max(b) }),
            levels: [before, self.undo(level + step.size)],
            direction: self.direction,
        }
    }
}
