//! A Kalman filter and smoother over a level and its drift, in units of the noise.
//!
//! After de Jong and Penzer, one pass gives the size of a step and of a spike at every place,
//! given the events that are there already.

use std::collections::BTreeSet;
use std::ops::{Bound, RangeBounds};

use super::noise::Noise;
use super::{Event, Series};

/// The variance that an event adds. It is wide enough for any size, and leaves doubles some digits.
const WIDE: f64 = 1e6;

/// Places in a series.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Events {
    pub(super) steps: BTreeSet<usize>,
    pub(super) spikes: BTreeSet<usize>,
}

/// An event's size and the variance of that, were it the only one not known.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub(super) size: f64,
    pub(super) variance: f64,
}

pub(super) struct Pass {
    start: usize,
    steps: Vec<Estimate>,
    spikes: Vec<Estimate>,
    /// The squares of the one-step errors, each over its variance.
    pub(super) squares: f64,
    /// The logarithms of those variances, less what the events' width adds.
    pub(super) log_variances: f64,
}

/// What the filter leaves at one place.
struct Filtered {
    error: f64,
    /// One over the variance of that. Dividing once is much quicker.
    precision: f64,
    /// For the level and the drift, on the way to the next place.
    gain: [f64; 2],
    /// How much of the drift is left at the next place.
    memory: f64,
    /// What a step and a spike here have added.
    added: [f64; 2],
}

impl Pass {
    /// Only filters, for the likelihood.
    pub(super) fn forward(series: &Series, noise: Noise, events: &Events) -> Self {
        Self::filter(series, 0..series.values.len(), noise, events).0
    }

    pub(super) fn over(
        series: &Series,
        places: impl RangeBounds<usize>,
        noise: Noise,
        events: &Events,
    ) -> Self {
        let start = if let Bound::Included(&start) = places.start_bound() { start } else { 0 };
        let end =
            if let Bound::Excluded(&end) = places.end_bound() { end } else { series.values.len() };
        let (mut pass, filtered) = Self::filter(series, start..end, noise, events);
        pass.smooth(&filtered);
        pass
    }

    pub(super) fn step(&self, place: usize) -> Estimate {
        self.steps[place - self.start]
    }

    pub(super) fn spike(&self, place: usize) -> Estimate {
        self.spikes[place - self.start]
    }

    fn filter(
        series: &Series,
        places: std::ops::Range<usize>,
        noise: Noise,
        events: &Events,
    ) -> (Self, Vec<Filtered>) {
        let mut added = vec![[0.0; 2]; places.len()];
        for (kind, known) in [&events.steps, &events.spikes].into_iter().enumerate() {
            known.range(places.clone()).for_each(|place| added[place - places.start][kind] = WIDE);
        }
        added[0][0] = WIDE;
        let count = added.iter().flatten().filter(|&&variance| variance > 0.0).count();
        let mut pass = Self {
            start: places.start,
            steps: Vec::new(),
            spikes: Vec::new(),
            squares: 0.0,
            log_variances: -(count as f64) * WIDE.ln(),
        };

        let drift_variance = noise.drift * noise.drift;
        let mut state = [series.values[places.start] / noise.white, 0.0];
        // The variances of the level and of the drift, and their covariance.
        let (mut of_level, mut of_drift, mut of_both) = (0.0, drift_variance, 0.0);
        let mut filtered = Vec::with_capacity(places.len());
        let mut product = 1.0;
        for (place, added) in places.zip(added) {
            of_level += added[0];
            let error = series.values[place] / noise.white - state[0] - state[1];
            let variance = of_level + 2.0 * of_both + of_drift + 1.0 + added[1];
            let precision = 1.0 / variance;
            let gain = [(of_level + of_both) * precision, (of_drift + of_both) * precision];
            pass.squares += error * error * precision;
            // A logarithm for each place would be most of the time.
            product *= variance;
            if product > 1e200 {
                pass.log_variances += std::mem::replace(&mut product, 1.0).ln();
            }

            let distance =
                series.commits.get(place + 1).map_or(1, |next| next - series.commits[place]);
            let memory =
                if distance == 1 { noise.memory } else { noise.memory.powi(distance as i32) };
            state = [state[0] + gain[0] * error, memory * (state[1] + gain[1] * error)];
            of_level -= gain[0] * gain[0] * variance;
            of_both = memory * (of_both - gain[0] * gain[1] * variance);
            of_drift = drift_variance
                + memory * memory * (of_drift - gain[1] * gain[1] * variance - drift_variance);
            filtered.push(Filtered {
                error,
                precision,
                gain: [gain[0], memory * gain[1]],
                memory,
                added,
            });
        }
        pass.log_variances += product.ln();
        (pass, filtered)
    }

    /// `pull` and `weight` are the r and N of Durbin and Koopman's smoother.
    fn smooth(&mut self, filtered: &[Filtered]) {
        let (mut pull, mut weight) = ([0.0; 2], [[0.0; 2]; 2]);
        let dot = |a: [f64; 2], b: [f64; 2]| a[0] * b[0] + a[1] * b[1];
        self.steps.reserve_exact(filtered.len());
        self.spikes.reserve_exact(filtered.len());
        for &Filtered { error, precision, gain, memory, added } in filtered.iter().rev() {
            let weighed = |vector| weight.map(|row| dot(row, vector));
            let surprise = error * precision - dot(gain, pull);
            self.spikes.push(Estimate::new(
                surprise,
                precision + dot(gain, weighed(gain)),
                added[1],
            ));

            let columns = [[1.0 - gain[0], -gain[1]], [-gain[0], memory - gain[1]]];
            pull = columns.map(|column| error * precision + dot(column, pull));
            let weighed = columns.map(weighed);
            weight = columns.map(|row| weighed.map(|column| precision + dot(row, column)));
            self.steps.push(Estimate::new(pull[0], weight[0][0], added[0]));
        }
        self.steps.reverse();
        self.spikes.reverse();
    }
}

impl Estimate {
    fn new(pull: f64, weight: f64, added: f64) -> Self {
        let variance = 1.0 / weight;
        Self { size: pull * variance, variance: (variance - added).max(1e-3) }
    }

    /// How many standard errors it is from nothing.
    pub(super) fn errors(self) -> f64 {
        self.size.abs() / self.variance.sqrt()
    }

    pub(super) fn event(self, place: usize, noise: Noise) -> Event {
        Event {
            place,
            range: [place; 2],
            size: self.size * noise.white,
            error: self.variance.sqrt() * noise.white,
        }
    }
}
