//! Values over the commits, in a box 1,000 units wide and 200 high.

use std::fmt::Write;

const WIDTH: usize = 1000;
const HEIGHT: f64 = 200.0;
/// The least range of a chart, as a share of its values. In less, noise would look like news.
const LEAST_RANGE: f64 = 0.02;

/// How values and commits become places.
pub(crate) struct Frame {
    commits: usize,
    /// The points of a line that lie within so many units become its highest and its lowest.
    grain: usize,
    pub(crate) range: [f64; 2],
}

impl Frame {
    /// It holds all `levels`, and `values` but for spikes that would flatten the rest.
    pub(crate) fn new(commits: usize, grain: usize, values: &[f64], levels: &[f64]) -> Self {
        let mut sorted = values.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let cut = sorted.len() / 25;
        let usual = levels.iter().copied().chain([sorted[cut], sorted[sorted.len() - 1 - cut]]);
        let (low, high) =
            usual.fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it)));
        let room = high / 2.0 - low / 2.0;
        // The newest value is the news, spike or not.
        let newest = values[values.len() - 1];
        let low = (low - room).max(sorted[0]).min(low).min(newest);
        let high = (high + room).min(sorted[sorted.len() - 1]).max(high).max(newest);
        let lacking =
            (LEAST_RANGE * high.abs().max(low.abs()) / 2.0 - (high / 2.0 - low / 2.0)).max(0.0);
        Self { commits, grain, range: [low - lacking, high + lacking] }
    }

    pub(crate) fn x(&self, commit: usize) -> i64 {
        ((2 * commit + 1) * WIDTH / (2 * self.commits)) as i64
    }

    /// Where a step before this commit is drawn.
    pub(crate) fn x_before(&self, commit: usize) -> i64 {
        (commit * WIDTH / self.commits) as i64
    }

    /// A value beyond the range runs off the edge.
    fn y(&self, value: f64) -> i64 {
        let [low, high] = self.range.map(|end| end / 2.0);
        let share = if high > low { (value / 2.0 - low) / (high - low) } else { 0.5 };
        (HEIGHT * (1.0 - share.clamp(-0.1, 1.1))).round() as i64
    }

    /// An SVG path. Moves take fewer bytes than places, which counts with a million points.
    pub(crate) fn line(&self, commits: &[usize], values: &[f64]) -> String {
        let points = Vec::from_iter(
            commits.iter().zip(values).map(|(&commit, &value)| (self.x(commit), self.y(value))),
        );
        let (mut path, mut last) = (String::new(), None);
        for column in points.chunk_by(|a, b| a.0 / self.grain as i64 == b.0 / self.grain as i64) {
            let places = || 0..column.len();
            let ends =
                [places().min_by_key(|&it| column[it].1), places().max_by_key(|&it| column[it].1)];
            for (x, y) in places().filter(|&it| ends.contains(&Some(it))).map(|it| column[it]) {
                let _ = match last.replace((x, y)) {
                    None => write!(path, "M{x} {y}l0 0"),
                    Some((from_x, from_y)) if y < from_y => {
                        write!(path, " {}{}", x - from_x, y - from_y)
                    }
                    Some((from_x, from_y)) => write!(path, " {} {}", x - from_x, y - from_y),
                };
            }
        }
        path
    }

    /// A path of flat lines. Each of `levels` has the commit where it starts, and the last ends after `end`.
    pub(crate) fn stairs(&self, levels: &[(usize, f64)], end: usize) -> String {
        let ends = levels.iter().skip(1).map(|(commit, _)| *commit).chain([end + 1]);
        let stair = |(&(start, level), end): (&(usize, f64), usize)| {
            format!("M{} {}H{}", self.x_before(start), self.y(level), self.x_before(end))
        };
        levels.iter().zip(ends).map(stair).collect()
    }
}
