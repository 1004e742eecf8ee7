//! How likely the commits between two measured ones are to hold the change.

use std::collections::HashMap;

use result_compare::{Row, trimmed_mean};
use result_tracker::{Results, Series};

use crate::pairs::Pairs;

/// A step that is a smaller part of the whole change is no answer.
pub(crate) const LEAST_SHARE: f64 = 0.2;
/// The parts of the whole change that a step may be, each with its chance. The ends' estimate
/// tends to be too large, since their runs stopped when it was large enough.
const SHARES: [(f64, f64); 5] = [(1.0, 0.45), (0.75, 0.3), (0.5, 0.15), (0.35, 0.05), (0.2, 0.05)];
/// The ends' noise counts as so many pairs of each gap, whose own few could look too steady.
const BORROWED_PAIRS: f64 = 6.0;
/// The most that a gap's own evidence counts for its halves. More would be slow to unlearn.
const MOST_INHERITED: f64 = 1.5;

/// The change that is looked for.
#[derive(Clone)]
pub(crate) struct Target {
    pub(crate) row: Row,
    /// Values far above this are compared by their logarithms. Zero has a place too.
    knee: f64,
    /// The whole change on that scale, with its sign.
    size: f64,
    /// The standard deviation of one pair, as a share of that.
    noise: f64,
}

impl Target {
    /// Nothing, if the trace has not changed in these results.
    pub(crate) fn new(row: &Row, sides: &[Results; 2]) -> Option<Self> {
        let levels = [row.baseline?, row.candidate?].map(|side| side.level.abs());
        let knee = 1e-3 * levels[0].max(levels[1]).max(f64::MIN_POSITIVE);
        let mut target = Self { row: row.clone(), knee, size: 1.0, noise: 0.0 };
        let changes = target.shares(&sides[0], &sides[1]);
        let (trimmed, error) = trimmed_mean(&changes)?;
        target.size = Some(trimmed).filter(|size| size.is_normal())?;
        target.noise = error * (changes.len() as f64).sqrt() / target.size.abs();
        Some(target)
    }

    /// The change in each round that has both values, as a share of the whole.
    pub(crate) fn shares(&self, old: &Results, new: &Results) -> Vec<f64> {
        let values = |results: &Results| {
            let series = results.trace(&self.row.graphs).filter(|it| it.units() == self.row.units);
            let runs = series.and_then(Series::runs).unwrap_or_default().iter().copied();
            let values = series.map_or(&[][..], Series::values).iter();
            Vec::from_iter(runs.zip(values.map(|value| (value / self.knee).asinh())))
        };
        let old = HashMap::<_, _>::from_iter(values(old));
        let changes = values(new).into_iter().filter_map(|(run, new)| Some(new - old.get(&run)?));
        changes.map(|change| change / self.size).collect()
    }

    /// Enough rounds to take the right half about nineteen times in twenty.
    pub(crate) fn rounds(&self) -> u32 {
        ((2.2 * self.noise).powi(2).clamp(4.0, 40.0) as u32).next_multiple_of(2)
    }

    /// The mean of `shares`, and its standard error.
    pub(crate) fn estimate(&self, shares: &[f64]) -> Estimate {
        let Some((share, error)) = trimmed_mean(shares) else {
            return Estimate { share: 0.0, error: f64::INFINITY };
        };
        let count = shares.len() as f64;
        let own = error * error * count * (count - 1.0);
        let variance = (own + BORROWED_PAIRS * self.noise.powi(2)) / (count - 1.0 + BORROWED_PAIRS);
        Estimate { share, error: (variance / count).sqrt().max(0.01) }
    }
}

/// A part of the whole change.
#[derive(Clone, Copy)]
pub(crate) struct Estimate {
    pub(crate) share: f64,
    pub(crate) error: f64,
}

impl Estimate {
    pub(crate) fn is_proven(self) -> bool {
        self.share >= LEAST_SHARE.max(3.0 * self.error)
    }

    pub(crate) fn is_ruled_out(self) -> bool {
        self.share < LEAST_SHARE && self.share + 3.0 * self.error < 1.5 * LEAST_SHARE
    }

    /// Whether it goes clearly the other way, and by much.
    pub(crate) fn is_reversal(self) -> bool {
        self.share + 3.0 * self.error < -0.5
    }

    /// The logarithm of how much likelier it is with a step than with none.
    fn evidence(self) -> f64 {
        let each = SHARES.map(|(step, chance)| {
            chance.ln() + step * (self.share - step / 2.0) / self.error.powi(2)
        });
        let most = each.into_iter().fold(f64::NEG_INFINITY, f64::max);
        most + each.iter().map(|own| (own - most).exp()).sum::<f64>().ln()
    }
}

/// The commits after the one at the place `from`, up to that at `to`.
#[derive(Clone)]
pub(crate) struct Gap {
    pub(crate) from: usize,
    pub(crate) to: usize,
    /// From each round that had both of those.
    pub(crate) shares: Vec<f64>,
    /// The evidence for the gaps that it was cut from.
    pub(crate) inherited: f64,
    /// The runs that were made to confirm it.
    pub(crate) fresh: Option<Pairs>,
}

impl Gap {
    pub(crate) fn new(from: usize, to: usize, shares: Vec<f64>) -> Self {
        Self { from, to, shares, inherited: 0.0, fresh: None }
    }

    /// The logarithm of its chance, up to a constant.
    pub(crate) fn weight(&self, target: &Target) -> f64 {
        ((self.to - self.from) as f64).ln() + self.evidence(target)
    }

    pub(crate) fn halves(
        &self,
        middle: usize,
        [first, second]: [Vec<f64>; 2],
        target: &Target,
    ) -> [Self; 2] {
        let inherited =
            self.inherited + target.estimate(&self.shares).evidence().min(MOST_INHERITED);
        [Self::new(self.from, middle, first), Self::new(middle, self.to, second)]
            .map(|half| Self { inherited, ..half })
    }

    fn evidence(&self, target: &Target) -> f64 {
        self.inherited + target.estimate(&self.shares).evidence()
    }
}
