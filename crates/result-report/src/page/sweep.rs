//! Each trace against a numeric parameter, in a box 400 units wide and 220 high.

use display_text::printable;
use result_compare::Row;

use crate::Report;
use crate::number::Scale;

const MOST_PLOTS: usize = 48;
const LEFT: f64 = 66.0;
const RIGHT: f64 = 380.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 190.0;
/// Labels that are closer would overlap.
const LABEL_WIDTH: f64 = 34.0;

pub(super) struct Sweep {
    pub(super) parameter: String,
    /// The place and text of each label below a plot.
    pub(super) ticks: Vec<(f32, String)>,
    /// What each curve is, if there are several.
    pub(super) curves: Vec<String>,
    pub(super) plots: Vec<Plot>,
}

pub(super) struct Plot {
    pub(super) name: String,
    pub(super) units: String,
    /// The place and text of each label on the left.
    pub(super) levels: Vec<(f32, String)>,
    pub(super) curves: Vec<Vec<Point>>,
}

pub(super) struct Point {
    pub(super) x: f32,
    pub(super) y: f32,
    /// The ends of its interval.
    pub(super) ends: [f32; 2],
    pub(super) title: String,
}

/// Values to places, by their logarithms if they span much.
struct Axis {
    range: [f64; 2],
    places: [f64; 2],
}

impl Axis {
    fn of(values: impl Iterator<Item = f64> + Clone, places: [f64; 2]) -> Option<Self> {
        Some(Self { range: [values.clone().reduce(f64::min)?, values.reduce(f64::max)?], places })
    }

    fn is_logarithmic(&self) -> bool {
        self.range[0] > 0.0 && self.range[1] >= 16.0 * self.range[0]
    }

    fn place(&self, value: f64) -> f32 {
        let scaled = |value: f64| if self.is_logarithmic() { value.ln() } else { value / 2.0 };
        let [low, high] = self.range.map(scaled);
        let share = if high > low { (scaled(value) - low) / (high - low) } else { 0.5 };
        (self.places[0] + share * (self.places[1] - self.places[0])).round() as f32
    }

    fn middle(&self) -> f64 {
        let [low, high] = self.range;
        if self.is_logarithmic() { low.sqrt() * high.sqrt() } else { low.midpoint(high) }
    }
}

impl Sweep {
    /// Nothing, unless the last parameter of every side is a number. The sides go through its
    /// values once for each curve.
    pub(super) fn of(report: &Report) -> Option<Self> {
        let mut settings = Vec::new();
        for side in &report.sides {
            let (name, text) = side.origins().first()?.parameters.last()?;
            let value: f64 = text.trim().parse().ok().filter(|value: &f64| value.is_finite())?;
            settings.push((name, text, value));
        }
        let values = Vec::from_iter(settings.iter().map(|(.., value)| *value));
        let length = (1..values.len()).find(|&it| values[it] == values[0]).unwrap_or(values.len());
        let axis = Axis::of(values.iter().copied(), [LEFT, RIGHT]).filter(|_| length > 1)?;

        let mut ticks = Vec::from_iter(
            settings[..length]
                .iter()
                .map(|(_, text, value)| (axis.place(*value), text.trim().to_owned())),
        );
        ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
        ticks.dedup_by(|next, kept| f64::from(next.0 - kept.0) < LABEL_WIDTH);
        let places = Vec::from_iter(values.iter().map(|&value| axis.place(value)));
        let traces = report.comparison?.rows.chunk_by(|a, b| a.graphs == b.graphs);
        let first_sides = (0..values.len()).step_by(length).filter(|_| length < values.len());
        Some(Self {
            parameter: printable(settings[0].0).into_owned(),
            ticks,
            curves: first_sides
                .map(|side| format!("{} …", printable(&report.name_of(side))))
                .collect(),
            plots: traces
                .filter_map(|rows| plot(rows, &places, length, report))
                .take(MOST_PLOTS)
                .collect(),
        })
    }
}

/// `places` has each side's along the parameter, and `length` is the number of sides in a curve.
fn plot(rows: &[Row], places: &[f32], length: usize, report: &Report) -> Option<Plot> {
    let baseline = rows[0].baseline?.level;
    // Each side, with its level and the ends of its interval.
    let mut levels = vec![(0, [baseline; 3])];
    for row in rows {
        let Some(level) = row.candidate.map(|side| side.level) else { continue };
        let ends = row.change.interval.map(|ends| [ends.low, ends.high].map(|end| end * baseline));
        let [low, high] = ends.filter(|ends| ends[1].is_finite()).unwrap_or([level; 2]);
        levels.push((row.side, [level, low, high]));
    }
    let axis = Axis::of(levels.iter().flat_map(|(_, values)| *values), [BOTTOM, TOP])?;
    let scale = Scale::fitting(&rows[0].units, axis.middle());

    let mut curves = Vec::from_iter(places.chunks(length).map(|_| Vec::new()));
    for (side, [level, low, high]) in levels {
        let title = format!("{}: {} {}", report.name_of(side), scale.show(level), scale.units);
        curves[side / length].push(Point {
            x: places[side],
            y: axis.place(level),
            ends: [low, high].map(|end| axis.place(end)),
            title: printable(&title).into_owned(),
        });
    }
    curves.iter_mut().for_each(|points| points.sort_by(|a, b| a.x.total_cmp(&b.x)));
    let mut labelled = vec![axis.range[0], axis.middle(), axis.range[1]];
    labelled.dedup();
    let kind = if axis.is_logarithmic() { ", logarithmic" } else { "" };
    Some(Plot {
        name: printable(&rows[0].name()).into_owned(),
        units: format!("{}{kind}", printable(&scale.units)),
        levels: labelled.into_iter().map(|value| (axis.place(value), scale.show(value))).collect(),
        curves,
    })
}
