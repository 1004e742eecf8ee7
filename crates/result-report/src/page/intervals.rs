//! Each trace's interval, on one logarithmic axis that is 240 units wide.

use result_compare::{Change, Comparison};

use crate::number::percent_change;

const MIDDLE: f64 = 120.0;
const REACH: f64 = 112.0;
/// The ratios at which the axis may end.
const ENDS: [f64; 10] = [1.02, 1.05, 1.1, 1.2, 1.3, 1.5, 2.0, 3.0, 5.0, 10.0];

pub(super) struct Axis {
    end: f64,
    pub(super) labels: [String; 2],
    /// Where the tolerance starts, and its width.
    pub(super) band: (f32, f32),
}

pub(super) struct Mark {
    /// One beyond the axis sits at its edge.
    pub(super) point: f32,
    /// An end beyond the axis runs off its edge.
    pub(super) ends: Option<(f32, f32)>,
}

impl Axis {
    /// It holds most intervals, since a wild one would flatten the rest.
    pub(super) fn of(comparison: &Comparison) -> Self {
        let distance = |ratio: f64| ratio.max(ratio.recip());
        let reach = |change: &Change| {
            change
                .interval
                .map(|ends| distance(ends.low).max(distance(ends.high)))
                .or(change.ratio.map(distance))
        };
        let mut reaches =
            Vec::from_iter(comparison.rows.iter().filter_map(|row| reach(&row.change)));
        reaches.sort_by(f64::total_cmp);
        let usual = reaches.get(reaches.len().saturating_sub(1) * 4 / 5).copied().unwrap_or(1.0);
        // It stretches for those that are not much further out.
        let needed =
            reaches.into_iter().rfind(|&reach| reach <= usual.powi(3).max(1.5)).unwrap_or(usual);
        let end = ENDS.into_iter().find(|&end| end >= needed).unwrap_or(ENDS[ENDS.len() - 1]);

        let mut axis =
            Self { end, labels: [end.recip(), end].map(percent_change), band: (0.0, 0.0) };
        let [from, to] = [-1.0, 1.0].map(|sign| axis.place(1.0 + sign * comparison.tolerance));
        axis.band = (from, to - from);
        axis
    }

    pub(super) fn mark(&self, change: &Change) -> Option<Mark> {
        let ends = change.interval.map(|ends| (self.place(ends.low), self.place(ends.high)));
        Some(Mark { point: self.place(change.ratio?).clamp(4.0, 236.0), ends })
    }

    fn place(&self, ratio: f64) -> f32 {
        let place = MIDDLE + REACH * ratio.max(0.0).ln() / self.end.ln();
        ((place.clamp(0.0, 2.0 * MIDDLE) * 10.0).round() / 10.0) as f32
    }
}
