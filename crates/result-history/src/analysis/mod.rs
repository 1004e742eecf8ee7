//! A history to its changes.

mod changes;
mod scale;

use std::collections::HashSet;

use result_compare::Settings;

use self::changes::{Changes, LEAST_TREND};
use self::scale::Scale;
use crate::robust::median;
use crate::{Change, History, setting};

/// What was found in a history.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Analysis {
    /// The newest first, and within a commit the worst.
    pub changes: Vec<Change>,
    /// Jumps at the last commit that are unlike the history's spikes. They may yet be either.
    pub unconfirmed: Vec<Change>,
    /// One for each of the history's traces.
    pub curves: Vec<Curve>,
    /// For each setting: each commit's place, and how slow the machine was there against its
    /// median. It is empty where too few traces tell.
    pub machines: Vec<Vec<(usize, f64)>>,
    /// For each setting, how many times slower the machine's slow speed is, if it flips between two.
    pub two_speeds: Vec<Option<f64>>,
    /// For each setting, how many times slower all traces have become by creeping, if they have.
    pub shared_trends: Vec<Option<f64>>,
}

/// A trace, as its steps were found in it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Curve {
    /// Each of its values, without the machine's passing moves.
    pub steadied: Vec<f64>,
    /// For each stretch between steps: the place of its first value, and its median.
    pub levels: Vec<(usize, f64)>,
    /// How many times worse its worse level is, if it flips between two by itself.
    pub two_levels: Option<f64>,
    /// Last / first apart from its steps, if it creeps steadily one way.
    pub trend: Option<f64>,
    /// Its values steadied and as measured, on a scale where more is worse and 0.01 is 1%.
    pub(crate) badness: [Vec<f64>; 2],
    pub(crate) has_direction: bool,
}

impl History {
    /// Finds the steps. Of `settings` it heeds the directions, and the tolerance, within which a
    /// step is not reported.
    pub fn analyse(&self, settings: &Settings) -> Analysis {
        let mut analysis =
            Analysis { curves: vec![Curve::default(); self.traces.len()], ..Analysis::default() };
        let mut members = vec![Vec::new(); self.settings.len()];
        self.traces
            .iter()
            .enumerate()
            .for_each(|(place, trace)| members[trace.setting].push(place));
        for (setting, places) in members.iter().enumerate() {
            self.analyse_setting(setting, places, settings, &mut analysis);
        }
        for list in [&mut analysis.changes, &mut analysis.unconfirmed] {
            let key = |change: &Change| {
                (std::cmp::Reverse(change.at), change.trace.is_some(), change.verdict)
            };
            let size = |change: &Change| change.size.harm()[1].abs();
            list.sort_by(|a, b| key(a).cmp(&key(b)).then(size(b).total_cmp(&size(a))));
        }
        analysis
    }

    fn analyse_setting(
        &self,
        setting: usize,
        places: &[usize],
        settings: &Settings,
        analysis: &mut Analysis,
    ) {
        let scales =
            Vec::from_iter(places.iter().map(|&place| Scale::of(&self.traces[place], settings)));
        let traces = places.iter().map(|&place| &self.traces[place]);
        let names = HashSet::<_>::from_iter(traces.clone().map(|trace| trace.name.as_str()));
        let scaled = Vec::from_iter(traces.zip(&scales).map(|(trace, scale)| {
            let is_echo = trace.name.rsplit_once('/').is_some_and(|it| names.contains(it.0));
            scale.apply(trace, is_echo)
        }));
        let allowance = settings.gate.as_ref().map_or(f64::INFINITY, |gate| gate.allowance);
        let tolerance = settings.tolerance.min(allowance).ln_1p();
        let mut found = setting::find(&scaled, self.commits.len(), tolerance);

        let slowness = found.slowness.as_ref();
        let usual = median(slowness.into_iter().flat_map(|it| it.values.iter().copied()));
        let known = slowness.into_iter().flat_map(|it| it.commits.iter().zip(&it.values));
        analysis
            .machines
            .push(known.map(|(&commit, value)| (commit, (value - usual).exp())).collect());
        analysis.two_speeds.push(slowness.and_then(|it| it.fit.mode_gap).map(f64::exp));
        let trend = slowness.and_then(|it| it.fit.trend).filter(|it| it.abs() > LEAST_TREND);
        analysis.shared_trends.push(trend.map(f64::exp));
        // Slowness is known up to a constant, so each trace is put back at its own height.
        for (steadied, trace) in found.steadied.iter_mut().zip(&scaled) {
            let offset = median(steadied.iter().zip(&trace.values).map(|(own, raw)| raw - own));
            steadied.iter_mut().for_each(|value| *value += offset);
        }

        let changes =
            Changes { setting, places, scales: &scales, scaled: &scaled, found: &found, tolerance };
        analysis.changes.extend(changes.confirmed());
        analysis.unconfirmed.extend(changes.unconfirmed(self.commits.len() - 1));
        for (own, &place) in places.iter().enumerate() {
            analysis.curves[place] = changes.curve(own);
        }
    }
}
