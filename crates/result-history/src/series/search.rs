//! Which events best explain a series, given its noise.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Series;
use super::kalman::{Estimate, Events, Pass};
use super::noise::Noise;

/// What each event costs, as the logarithm of the odds against it.
const STEP_COST: f64 = 5.4;
const SPIKE_COST: f64 = 4.5;
/// A machine is seldom faster for one run.
const DIP_COST: f64 = 9.0;
/// A smaller step is more often drift and seldom matters, so it costs up to so much more.
const SMALL_STEP: f64 = 0.02;
const SMALL_STEP_COST: f64 = 6.0;
/// A step that takes back the one before costs so much less, since its size was to be expected.
const REVERT_BONUS: f64 = 2.0;
/// Either edge of a change that was taken back may be so far short of paying for itself alone.
const BENEFIT_OF_DOUBT: f64 = 3.0;
/// Events that are further apart hardly bear on each other.
const NEAR: usize = 20;
/// So many values on each side of a step are looked at when it is moved or dropped.
const WINDOW: usize = 60;
/// Up to so many values between two steps may be spikes instead.
const LONGEST_BURST: usize = 3;
const MOST_PASSES: usize = 40;

pub(super) struct Search<'a> {
    series: &'a Series<'a>,
    noise: Noise,
}

#[derive(Clone, Copy)]
struct Candidate {
    score: f64,
    place: usize,
    is_step: bool,
}

impl<'a> Search<'a> {
    pub(super) fn new(series: &'a Series<'a>, noise: Noise) -> Self {
        Self { series, noise }
    }

    pub(super) fn run(&self) -> Events {
        let mut events = Events::default();
        self.add(&mut events, -BENEFIT_OF_DOUBT);
        // A long series nearly always changes somewhere, but most steps have the same events around them.
        let mut considered = BTreeMap::new();
        for _ in 0..3 {
            let before = events.clone();
            self.join_spikes(&mut events);
            for &place in &before.steps {
                let around = within(&events, &self.window(place));
                if events.steps.contains(&place) && considered.get(&place) != Some(&around) {
                    self.reconsider(place, &mut events);
                    if within(&events, &self.window(place)) == around {
                        considered.insert(place, around);
                    }
                }
            }
            self.drop_weak_spikes(&mut events);
            self.add(&mut events, 0.0);
            if events == before {
                break;
            }
        }
        events
    }

    /// The first and last place where the step would score within `margin` of what it does.
    pub(super) fn range_of(&self, place: usize, events: &Events, margin: f64) -> [usize; 2] {
        let window = self.window(place);
        let mut without = within(events, &window);
        without.steps.remove(&place);
        let scores = self.step_scores(place, &window, &without, &self.pass(&window, &without));
        let own = scores.iter().find(|it| it.place == place).map_or(f64::INFINITY, |it| it.score);
        let likely = scores.iter().filter(|it| it.score >= own - margin).map(|it| it.place);
        likely.fold([place; 2], |[first, last], it| [first.min(it), last.max(it)])
    }

    fn len(&self) -> usize {
        self.series.values.len()
    }

    /// Each pass adds the strongest events that are far apart, so that passes do not grow with the length.
    fn add(&self, events: &mut Events, least_step: f64) {
        for _ in 0..MOST_PASSES {
            let pass = Pass::over(self.series, .., self.noise, events);
            let mut candidates = Vec::new();
            for place in 0..self.len() {
                let (step, spike) = (pass.step(place), pass.spike(place));
                if spike.errors() > 2.0 && !events.spikes.contains(&place) {
                    let score = self.evidence(spike) - spike_cost(spike);
                    candidates.extend((score > 0.0).then_some(Candidate {
                        score,
                        place,
                        is_step: false,
                    }));
                }
                if step.errors() > 2.0 && self.may_step(place, events) {
                    let score = self.evidence(step) - self.step_cost(place, step);
                    candidates.extend((score > least_step).then_some(Candidate {
                        score,
                        place,
                        is_step: true,
                    }));
                }
            }
            candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
            let Some(best) = candidates.first().map(|best| best.score) else { return };
            let mut is_taken = vec![false; self.len()];
            // A strong event makes weaker candidates far around it.
            for Candidate { score, place, is_step } in candidates {
                if score >= best / 2.0 - BENEFIT_OF_DOUBT / 2.0 && !is_taken[place] {
                    is_taken[place.saturating_sub(NEAR)..self.len().min(place + NEAR)].fill(true);
                    if is_step { &mut events.steps } else { &mut events.spikes }.insert(place);
                }
            }
        }
    }

    /// One value at either end could as well be a spike.
    fn may_step(&self, place: usize, events: &Events) -> bool {
        (2..self.len() - 1).contains(&place) && !events.steps.contains(&place)
    }

    /// Tries other explanations of what one step explains.
    fn reconsider(&self, place: usize, events: &mut Events) {
        let window = self.window(place);
        let current = within(events, &window);
        let mut without = current.clone();
        without.steps.remove(&place);
        let mut bare = without.clone();
        bare.spikes.retain(|spike| spike.abs_diff(place) > LONGEST_BURST);
        let mut options = Vec::new();
        let mut best = (self.score(&window, &current), current.clone());
        let bare = Some(bare).filter(|bare| *bare != without);
        for mut moved in [without.clone()].into_iter().chain(bare) {
            let pass = self.pass(&window, &moved);
            if moved == without {
                best = better(best, (self.score_of(&pass, &window, &without), without.clone()));
            }
            let scores = self.step_scores(place, &window, &moved, &pass);
            moved.steps.extend(
                scores.iter().max_by(|a, b| a.score.total_cmp(&b.score)).map(|it| it.place),
            );
            options.push(moved);
        }

        let next = without.steps.range(place..).next().copied();
        if let Some(next) = next.filter(|&next| next - place <= NEAR) {
            let mut neither = without.clone();
            neither.steps.remove(&next);
            options.push(neither.clone());
            if next - place <= LONGEST_BURST {
                neither.spikes.extend(place..next);
                options.push(neither.clone());
                // A spike just before or after a step looks like two steps.
                for kept in [place, next] {
                    let mut one = neither.clone();
                    one.steps.insert(kept);
                    options.push(one);
                }
            }
        }

        options.retain(|option| *option != current);
        options.dedup();
        for option in options {
            best = better(best, (self.score(&window, &option), option));
        }
        for (all, chosen) in
            [(&mut events.steps, best.1.steps), (&mut events.spikes, best.1.spikes)]
        {
            for old in Vec::from_iter(all.range(window.clone()).copied()) {
                all.remove(&old);
            }
            all.extend(chosen);
        }
    }

    /// A short change that was taken back is first found as a row of spikes.
    fn join_spikes(&self, events: &mut Events) {
        let spikes = Vec::from_iter(events.spikes.iter().copied());
        for row in spikes.chunk_by(|a, b| b - a <= LONGEST_BURST).filter(|row| row.len() > 1) {
            let edges = [row[0], row[row.len() - 1] + 1].into_iter();
            let edges = Vec::from_iter(edges.filter(|&place| self.may_step(place, events)));
            let join = |events: &mut Events| {
                events.spikes.retain(|spike| !row.contains(spike));
                events.steps.extend(&edges);
            };
            let window = self.window(row[0]);
            let current = within(events, &window);
            let mut joined = current.clone();
            join(&mut joined);
            let is_long = row[row.len() - 1] - row[0] >= LONGEST_BURST;
            if is_long
                && row[row.len() - 1] < window.end
                && self.score(&window, &joined) > self.score(&window, &current)
            {
                join(events);
            }
        }
    }

    fn drop_weak_spikes(&self, events: &mut Events) {
        let pass = Pass::over(self.series, .., self.noise, events);
        events
            .spikes
            .retain(|&place| self.evidence(pass.spike(place)) > spike_cost(pass.spike(place)));
    }

    fn window(&self, place: usize) -> Range<usize> {
        place.saturating_sub(WINDOW)..self.len().min(place + WINDOW)
    }

    fn pass(&self, window: &Range<usize>, events: &Events) -> Pass {
        Pass::over(self.series, window.clone(), self.noise, events)
    }

    /// The score of a further step at each place near this one.
    fn step_scores(
        &self,
        place: usize,
        window: &Range<usize>,
        events: &Events,
        pass: &Pass,
    ) -> Vec<Candidate> {
        let near = place.saturating_sub(NEAR)..window.end.min(place + NEAR);
        let candidate = |place: usize| {
            let step = pass.step(place);
            Candidate {
                score: step.errors().powi(2) / 2.0 - self.step_cost(place, step),
                place,
                is_step: true,
            }
        };
        near.filter(|&it| self.may_step(it, events) && !events.spikes.contains(&it))
            .map(candidate)
            .collect()
    }

    /// The logarithm of the chance of the window's values and these events, up to a constant.
    fn score(&self, window: &Range<usize>, events: &Events) -> f64 {
        self.score_of(&self.pass(window, events), window, events)
    }

    fn score_of(&self, pass: &Pass, window: &Range<usize>, events: &Events) -> f64 {
        // The filter has already divided by each event's standard error.
        let width = |event: Estimate| event.variance.min(1e6).ln() / 2.0;
        let mut score = -self.tempered(pass.squares, window.len()) - pass.log_variances / 2.0;
        let mut before: Option<(usize, Estimate)> = None;
        for &place in events.steps.range(window.start + 1..window.end) {
            let step = pass.step(place);
            score -= self.step_cost(place, step) + width(step);
            if before.is_some_and(|(at, earlier)| place - at <= NEAR && takes_back(step, earlier)) {
                score += REVERT_BONUS;
            }
            before = Some((place, step));
        }
        for &place in events.spikes.range(window.clone()) {
            score -= spike_cost(pass.spike(place)) + width(pass.spike(place));
        }
        score
    }

    /// Half the square of an event's errors, or less where the noise rests on few values.
    fn evidence(&self, event: Estimate) -> f64 {
        self.tempered(event.errors().powi(2), 1)
    }

    /// As Student's distribution tempers the normal one, for `count` values.
    fn tempered(&self, squares: f64, count: usize) -> f64 {
        let freedom = self.noise.freedom;
        (freedom + count as f64) / 2.0 * (squares / freedom).ln_1p()
    }

    /// Small sizes are as likely as large ones by their logarithm, which costs a large one more.
    fn step_cost(&self, place: usize, step: Estimate) -> f64 {
        let smallness = (1.0 - (step.size * self.noise.white).abs() / SMALL_STEP).max(0.0);
        let cost = STEP_COST + SMALL_STEP_COST * smallness + step.errors().max(1.0).ln();
        cost - self.series.hint(place, step.size > 0.0)
    }
}

/// Of two scored explanations, the first unless the second is better.
fn better(first: (f64, Events), second: (f64, Events)) -> (f64, Events) {
    if second.0 > first.0 + 1e-6 { second } else { first }
}

fn spike_cost(spike: Estimate) -> f64 {
    spike.errors().max(1.0).ln() + if spike.size > 0.0 { SPIKE_COST } else { DIP_COST }
}

fn takes_back(step: Estimate, earlier: Estimate) -> bool {
    let sum = (step.size + earlier.size).abs();
    step.size * earlier.size < 0.0 && sum < 1.5 * (step.variance + earlier.variance).sqrt()
}

fn within(events: &Events, window: &Range<usize>) -> Events {
    Events {
        steps: events.steps.range(window.clone()).copied().collect(),
        spikes: events.spikes.range(window.clone()).copied().collect(),
    }
}
