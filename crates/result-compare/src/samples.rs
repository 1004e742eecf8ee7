//! Which values of two series are compared with which.

use std::collections::BTreeMap;

use result_tracker::Series;

use crate::{Pairing, Summary};

/// One value for each run.
#[derive(Default)]
pub(crate) struct Sample {
    /// Recorded numbers, or else positions.
    pub(crate) runs: Vec<u64>,
    pub(crate) values: Vec<f64>,
}

/// When paired, both have the same runs.
pub(crate) struct Samples {
    pub(crate) baseline: Sample,
    pub(crate) candidate: Sample,
    pub(crate) pairing: Pairing,
    /// How many runs were left out for want of their other half.
    pub(crate) unmatched: usize,
}

impl Samples {
    /// Nothing, if they must pair by position and their counts differ.
    pub(crate) fn of(baseline: &Series, candidate: &Series, pairing: Pairing) -> Option<Self> {
        let has_runs = baseline.runs().is_some() && candidate.runs().is_some();
        let by_position = pairing == Pairing::Paired && !has_runs;
        let [mut baseline, mut candidate] = [baseline, candidate].map(|series| {
            if by_position { Sample::by_position(series) } else { Sample::of(series) }
        });
        let all = baseline.runs.len() + candidate.runs.len();
        if pairing == Pairing::Paired && baseline.runs != candidate.runs {
            if by_position {
                return None;
            }
            baseline = baseline.within(&candidate.runs);
            candidate = candidate.within(&baseline.runs);
        }
        let unmatched = all - baseline.runs.len() - candidate.runs.len();
        Some(Self { baseline, candidate, pairing, unmatched })
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = f64> {
        self.baseline.values.iter().chain(&self.candidate.values).copied()
    }
}

impl Sample {
    /// A suite may name a trace twice. Values of one run are not independent, so they count as one.
    pub(crate) fn of(series: &Series) -> Self {
        let Some(runs) = series.runs() else { return Self::by_position(series) };
        if runs.is_sorted_by(|earlier, later| earlier < later) {
            let runs = runs.iter().map(|run| run.0).collect();
            return Self { runs, values: series.values().to_vec() };
        }
        let mut by_run: BTreeMap<u64, Vec<f64>> = BTreeMap::new();
        for (run, &value) in runs.iter().zip(series.values()) {
            by_run.entry(run.0).or_default().push(value);
        }
        let mean =
            |values: Vec<f64>| values.iter().map(|value| value / values.len() as f64).sum::<f64>();
        let (runs, values) = by_run.into_iter().map(|(run, values)| (run, mean(values))).unzip();
        Self { runs, values }
    }

    fn by_position(series: &Series) -> Self {
        let values = series.values().to_vec();
        Self { runs: (0..values.len() as u64).collect(), values }
    }

    fn within(&self, runs: &[u64]) -> Self {
        let own = self.runs.iter().copied().zip(self.values.iter().copied());
        let (runs, values) = own.filter(|(run, _)| runs.binary_search(run).is_ok()).unzip();
        Self { runs, values }
    }

    pub(crate) fn truncate(&mut self, runs: usize) {
        self.runs.truncate(runs);
        self.values.truncate(runs);
    }

    pub(crate) fn is_constant(&self) -> bool {
        self.values.iter().all(|&value| value == self.values[0])
    }

    /// There must be a value.
    pub(crate) fn summary(&self) -> Summary {
        let median = median(self.values.clone());
        Summary { median, level: median, runs: self.values.len() }
    }
}

/// There must be a value.
pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
