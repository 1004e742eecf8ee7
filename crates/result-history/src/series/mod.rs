//! The steps in one series of values.
//!
//! A value is a level, plus slow drift, plus noise. Two kinds of event are laid over that: a step
//! in the level, and a spike in one value. The events are those that best explain the series, where
//! each has to pay for itself.

mod kalman;
mod modes;
mod noise;
mod search;
mod trend;

use self::kalman::{Events, Pass};
use self::noise::Noise;
use self::search::Search;

/// Places whose step explains the series nearly as well, by this logarithm of the odds.
const NEARLY_AS_GOOD: f64 = 3.0;

/// What is known of a series.
pub(crate) struct Series<'a> {
    /// The place of each value's commit, rising.
    pub(crate) commits: &'a [usize],
    /// On a scale where more is worse, and 0.01 is 1%.
    pub(crate) values: &'a [f64],
    /// The standard deviation that repeats of one commit show. The noise is no less.
    pub(crate) least_noise: f64,
    /// For each commit of the history, the logarithm of how much likelier a fall and a rise are
    /// there than usual.
    pub(crate) hints: &'a [[f64; 2]],
}

/// What was found in a series.
#[derive(Clone, Default)]
pub(crate) struct Fit {
    pub(crate) steps: Vec<Event>,
    pub(crate) spikes: Vec<Event>,
    /// Nothing, for too few values.
    noise: Option<Noise>,
    /// If it flips between two levels: how far apart those are. Such flips are not among the steps.
    pub(crate) mode_gap: Option<f64>,
    pub(crate) flips: Vec<Event>,
    /// How far it has moved apart from its steps, if it does so steadily.
    pub(crate) trend: Option<f64>,
}

#[derive(Clone, Copy)]
pub(crate) struct Event {
    /// The place of its value, which for a step is the first after it.
    pub(crate) place: usize,
    /// The first and the last place where it may be.
    pub(crate) range: [usize; 2],
    pub(crate) size: f64,
    /// The standard error of that.
    pub(crate) error: f64,
}

impl Series<'_> {
    pub(crate) fn fit(&self) -> Fit {
        if self.values.len() < 3 {
            return Fit::default();
        }
        trend::take_out(self, self.fit_events())
    }

    fn fit_events(&self) -> Fit {
        let mut noise = Noise::first_guess(self);
        let mut events = Search::new(self, noise).run();
        // Steps pass for drift, and drift for steps, so each is estimated given the other.
        for _ in 0..2 {
            let better = Noise::given(self, &events);
            if better.is_like(noise) {
                break;
            }
            noise = better;
            events = Search::new(self, noise).run();
        }

        let (search, pass) = (Search::new(self, noise), Pass::over(self, .., noise, &events));
        let mut fit = Fit { noise: Some(noise), ..Fit::default() };
        for &place in &events.steps {
            let range = search.range_of(place, &events, NEARLY_AS_GOOD);
            fit.steps.push(Event { range, ..pass.step(place).event(place, noise) });
        }
        fit.spikes.extend(events.spikes.iter().map(|&place| pass.spike(place).event(place, noise)));
        modes::set_flips_aside(&mut fit, self.values, noise.white);
        fit
    }

    /// The step at this place, whether or not one was found. It stands for any that may be there.
    pub(crate) fn step_at(&self, place: usize, fit: &Fit) -> Option<Event> {
        let (mut events, mut range) = (Events::default(), [place; 2]);
        events.spikes.extend(fit.spikes.iter().map(|spike| spike.place));
        for step in fit.steps.iter().chain(&fit.flips) {
            if !step.may_be_at(place) {
                events.steps.insert(step.place);
            } else if step.place.abs_diff(place) == 1 {
                events.spikes.insert(step.place.min(place));
                range = [range[0].min(step.place), range[1].max(step.place)];
            }
        }
        events.steps.insert(place);
        let noise = fit.noise?;
        Some(Event {
            range,
            ..Pass::over(self, .., noise, &events).step(place).event(place, noise)
        })
    }

    /// The strongest hint for any commit since the value before.
    fn hint(&self, place: usize, is_rise: bool) -> f64 {
        let since = self.hints.get(self.commits[place - 1] + 1..=self.commits[place]);
        since.unwrap_or_default().iter().map(|it| it[usize::from(is_rise)]).fold(0.0, f64::max)
    }
}

impl Event {
    /// A spike beside a step makes it seem one value earlier or later.
    fn may_be_at(&self, place: usize) -> bool {
        self.place.abs_diff(place) <= 1 || (self.range[0]..=self.range[1]).contains(&place)
    }
}

impl Fit {
    /// Adds a step, in place of those that may be the same.
    pub(crate) fn impose(&mut self, step: Event) {
        self.steps.retain(|own| !own.may_be_at(step.place));
        self.steps.insert(self.steps.partition_point(|own| own.place < step.place), step);
    }

    /// Each value less the mean of its stretch between steps, or nothing for a spike.
    pub(crate) fn residuals(&self, values: &[f64]) -> Vec<Option<f64>> {
        let mut residuals = Vec::from_iter(values.iter().copied().map(Some));
        self.spikes.iter().for_each(|spike| residuals[spike.place] = None);
        let mut bounds =
            Vec::from_iter(self.steps.iter().chain(&self.flips).map(|step| step.place));
        bounds.extend([0, values.len()]);
        bounds.sort_unstable();
        for stretch in bounds.windows(2) {
            let stretch = &mut residuals[stretch[0]..stretch[1]];
            let mean =
                stretch.iter().flatten().sum::<f64>() / stretch.iter().flatten().count() as f64;
            stretch.iter_mut().flatten().for_each(|value| *value -= mean);
        }
        residuals
    }
}
