//! One setting's steps, to what is reported.

use std::collections::BTreeMap;

use super::scale::Scale;
use crate::common::NEARLY_ALL;
use crate::machine::Scaled;
use crate::robust::median;
use crate::series::Event;
use crate::setting::{Findings, spans};
use crate::{Change, Curve, Size};

/// Whatever other traces did there, a step needs so many standard errors of its own.
const LEAST_ERRORS: f64 = 2.5;
/// A level beside a step is the median of at most so many values.
const LEVEL_VALUES: usize = 30;
/// A smaller trend over the whole history is not worth a word.
pub(super) const LEAST_TREND: f64 = 0.05;
/// With fewer traces, a step in all is reported for each.
const LEAST_FOR_ALL: usize = 3;
/// A jump is one of the usual spikes if more than this share of commits has one nearly as large.
const USUAL_SPIKES: f64 = 0.2;

/// A trace's number here is its place in these lists.
pub(super) struct Changes<'a> {
    pub(super) setting: usize,
    /// Each trace's place in the history.
    pub(super) places: &'a [usize],
    pub(super) scales: &'a [Scale],
    pub(super) scaled: &'a [Scaled],
    pub(super) found: &'a Findings,
    /// On the scale of steps.
    pub(super) tolerance: f64,
}

impl Changes<'_> {
    pub(super) fn confirmed(&self) -> Vec<Change> {
        let mut steps = Vec::new();
        for (trace, fit) in self.found.fits.iter().enumerate() {
            steps.extend(fit.steps.iter().map(|step| (trace, *step)));
        }
        let mut changes = Vec::new();
        let in_all = self.steps_in_all(&steps);
        for (number, common) in in_all.iter().enumerate() {
            let is_there =
                |(trace, step): &(usize, Event)| spans(&self.scaled[*trace], step, common.place);
            let there = Vec::from_iter(steps.iter().copied().filter(is_there));
            steps.retain(|own| !is_there(own) || self.stands_apart(own, common));
            let taken_back_at = taken_back(common, in_all[number + 1..].iter());
            changes.push(Change { taken_back_at, ..self.of_all(common, &there) });
        }
        steps.retain(|(_, step)| self.is_reported(step));
        for (number, (trace, step)) in steps.iter().enumerate() {
            let mut change = self.of_one(*trace, step);
            let later = steps[number + 1..].iter().take_while(|(other, _)| other == trace);
            change.taken_back_at =
                taken_back(step, later.map(|(_, it)| it)).map(|it| self.scaled[*trace].commits[it]);
            changes.push(change);
        }
        changes
    }

    /// Those of the machine's slowness, or where that is not known, those that nearly all traces have.
    fn steps_in_all(&self, steps: &[(usize, Event)]) -> Vec<Event> {
        let common = self.found.common.iter().filter(|common| common.is_in_all);
        let mut in_all = Vec::from_iter(common.map(|common| common.event));
        let mut by_commit: BTreeMap<(usize, bool), Vec<Event>> = BTreeMap::new();
        for (trace, step) in steps
            .iter()
            .filter(|(trace, step)| self.is_reported(step) && self.scaled[*trace].is_logarithmic)
        {
            by_commit
                .entry((self.scaled[*trace].commits[step.place], step.size > 0.0))
                .or_default()
                .push(*step);
        }
        let least = (NEARLY_ALL * self.places.len() as f64).max(LEAST_FOR_ALL as f64);
        for ((commit, _), steps) in by_commit {
            if steps.len() as f64 >= least && in_all.iter().all(|known| known.place != commit) {
                let (size, error) = (
                    median(steps.iter().map(|it| it.size)),
                    median(steps.iter().map(|it| it.error)),
                );
                in_all.push(Event { place: commit, range: [commit; 2], size, error });
            }
        }
        in_all.sort_by_key(|step| step.place);
        in_all
    }

    /// Whether neither the machine nor a change of all the code would have moved a trace so.
    fn stands_apart(&self, (trace, step): &(usize, Event), common: &Event) -> bool {
        let (size, own) = (common.size.abs(), step.size * common.size.signum());
        let load = self.found.loads[*trace];
        let is_opposed = own < -LEAST_ERRORS * step.error && own < load * size;
        is_opposed || own - LEAST_ERRORS * step.error > 2.0 * size * load.max(1.0)
    }

    fn is_reported(&self, step: &Event) -> bool {
        step.size.abs() > self.tolerance.max(LEAST_ERRORS * step.error)
    }

    /// Spikes at the commit `last`, beyond those that the history is full of.
    pub(super) fn unconfirmed(&self, last: usize) -> Vec<Change> {
        let spikes = self.found.fits.iter().flat_map(|fit| &fit.spikes);
        let mut sizes = Vec::from_iter(spikes.map(|spike| spike.size.abs()));
        sizes.sort_by(f64::total_cmp);
        let mut jumps = Vec::new();
        for (trace, fit) in self.found.fits.iter().enumerate() {
            let is_last = |spike: &&Event| self.scaled[trace].commits[spike.place] == last;
            let spike = fit.spikes.last().filter(is_last);
            jumps.extend(spike.map(|spike| (trace, self.as_measured(trace, spike))));
        }
        let commits = self.scaled.iter().map(|trace| trace.commits.len()).max().unwrap_or(0) as f64;
        let is_unusual = |spike: &Event| {
            let least = 0.75 * spike.size.abs();
            let alike = sizes.len() - sizes.partition_point(|&size| size < least);
            let now = jumps.iter().filter(|(_, jump)| jump.size.abs() >= least).count();
            let per_commit = (alike - now) as f64 / commits;
            let are_many = now as f64 > 3.0 * per_commit + 3.0;
            spike.size.abs() > self.tolerance && (per_commit < USUAL_SPIKES || are_many)
        };
        let unusual = jumps.iter().filter(|(_, spike)| is_unusual(spike));
        let mut changes = Vec::from_iter(unusual.map(|(trace, spike)| self.of_one(*trace, spike)));

        if let Some(slowness) = &self.found.slowness
            && let Some((spike, earlier)) = slowness.fit.spikes.split_last()
            && slowness.commits[spike.place] == last
        {
            let usual = earlier
                .iter()
                .map(|it| it.size.abs())
                .chain(slowness.fit.mode_gap)
                .fold(0.0, f64::max);
            if spike.size.abs() > (1.5 * usual).max(self.tolerance) {
                changes.push(self.of_all(&Event { place: last, range: [last; 2], ..*spike }, &[]));
            }
        }
        changes
    }

    /// In one commit, a move of most traces may be the code's. It must not be laid on the others.
    fn as_measured(&self, trace: usize, spike: &Event) -> Event {
        let values = &self.scaled[trace].values;
        let before = median(values[spike.place.saturating_sub(5)..spike.place].iter().copied());
        let measured = values[spike.place] - before;
        Event { size: spike.size.clamp(measured.min(0.0), measured.max(0.0)), ..*spike }
    }

    pub(super) fn curve(&self, trace: usize) -> Curve {
        let (values, scale, fit) =
            (&self.found.steadied[trace], self.scales[trace], &self.found.fits[trace]);
        let steps = fit.steps.iter().filter(|step| self.is_reported(step)).map(|step| step.place);
        let bounds = Vec::from_iter([0].into_iter().chain(steps).chain([values.len()]));
        let level = |ends: &[usize]| {
            (ends[0], scale.undo(median(values[ends[0]..ends[1]].iter().copied())))
        };
        Curve {
            steadied: values.iter().map(|&value| scale.undo(value)).collect(),
            levels: bounds.windows(2).map(level).collect(),
            badness: [values.clone(), self.scaled[trace].values.clone()],
            has_direction: scale.has_direction(),
            two_levels: fit.mode_gap.map(f64::exp),
            trend: fit
                .trend
                .filter(|trend| trend.abs() > LEAST_TREND.max(self.tolerance))
                .and_then(|trend| scale.ratio(values[0], trend)),
        }
    }

    fn size(&self, trace: usize, step: &Event) -> Size {
        let earlier =
            self.found.fits[trace].steps.iter().map(|it| it.place).filter(|&it| it < step.place);
        let start = earlier.max().unwrap_or(0).max(step.place.saturating_sub(LEVEL_VALUES));
        self.scales[trace]
            .size(median(self.found.steadied[trace][start..step.place].iter().copied()), step)
    }

    fn of_one(&self, trace: usize, step: &Event) -> Change {
        let (commits, size) = (&self.scaled[trace].commits, self.size(trace, step));
        Change {
            trace: Some(self.places[trace]),
            setting: self.setting,
            at: commits[step.place],
            bounds: [commits[step.range[0] - 1], commits[step.range[1]]],
            size,
            verdict: size.verdict(),
            members: Vec::new(),
            taken_back_at: None,
        }
    }

    fn of_all(&self, common: &Event, steps: &[(usize, Event)]) -> Change {
        let of_times = steps.iter().filter(|(trace, _)| self.scaled[*trace].is_logarithmic);
        let usual =
            if steps.is_empty() { common.size } else { median(of_times.map(|(_, it)| it.size)) };
        let size = Scale::of_all(self.scales).size(0.0, &Event { size: usual, ..*common });
        let before = self
            .scaled
            .iter()
            .filter_map(|trace| trace.commits.iter().rfind(|&&it| it < common.range[0]));
        let moved = steps.iter().filter(|(_, step)| step.size.abs() > self.tolerance);
        Change {
            trace: None,
            setting: self.setting,
            at: common.place,
            bounds: [before.copied().max().unwrap_or(0), common.range[1]],
            size,
            verdict: size.verdict(),
            members: moved
                .map(|(trace, step)| (self.places[*trace], self.size(*trace, step)))
                .collect(),
            taken_back_at: None,
        }
    }
}

/// The place of the later step after which less than a quarter of this one is left.
fn taken_back<'a>(step: &Event, later: impl Iterator<Item = &'a Event>) -> Option<usize> {
    let mut left = step.size;
    for next in later {
        left += next.size;
        if left / step.size < 0.25 || left.abs() < 2.0 * step.error.hypot(next.error) {
            return Some(next.place);
        }
    }
    None
}
