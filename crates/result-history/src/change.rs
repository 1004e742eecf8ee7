//! A step, as it is reported.

use result_compare::{Direction, Interval, Verdict};

/// A step in one trace, or in all.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// The trace's place in the history. Nothing, for a step in every trace of its setting.
    pub trace: Option<usize>,
    /// The place of its setting.
    pub setting: usize,
    /// The place of the first commit after it that has the trace.
    pub at: usize,
    /// The last commit that is surely before it, and the first that is surely after it.
    pub bounds: [usize; 2],
    /// How large it is. For every trace it is the usual one's, as a time would show it
    /// unless all are scores or rates.
    pub size: Size,
    /// Regressed, improved, or with no direction changed.
    pub verdict: Verdict,
    /// For a step in every trace: the place of each, and its size there.
    pub members: Vec<(usize, Size)>,
    /// The commit of a later step that takes it back, if there is one.
    pub taken_back_at: Option<usize>,
}

/// How large a step is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Size {
    /// After / before. Nothing, if the level before is zero or less.
    pub ratio: Option<f64>,
    /// Its 95% interval.
    pub interval: Option<Interval>,
    /// The levels before and after, in the trace's units. For every trace, the first is 1.
    pub levels: [f64; 2],
    /// Which way is better, if that is known.
    pub direction: Option<Direction>,
}

impl Size {
    /// How much worse it is, as a fraction: at least, by its estimate, and at most. With no
    /// direction, either way is worse.
    pub(crate) fn harm(&self) -> [f64; 3] {
        let [before, after] = self.levels;
        let relative = self.ratio.map_or((after - before) / before.abs(), |ratio| ratio - 1.0);
        let [low, high] =
            self.interval.map_or([relative; 2], |ends| [ends.low - 1.0, ends.high - 1.0]);
        let sign = self.direction.map_or(relative.signum(), |direction| direction.harm(1.0));
        let (a, b) = (sign * low, sign * high);
        [a.min(b), sign * relative, a.max(b)]
    }

    pub(crate) fn verdict(&self) -> Verdict {
        match self.direction {
            None => Verdict::Changed,
            Some(_) if self.harm()[1] > 0.0 => Verdict::Regressed,
            Some(_) => Verdict::Improved,
        }
    }
}
