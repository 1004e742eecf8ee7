use result_tracker::Series;

use crate::Pairing;
use crate::effect::Effect;
use crate::samples::{Sample, Samples};

/// The runs between two looks at an interval. It is even, so that each side goes first equally often.
const STRIDE: usize = 6;

/// Up to so many runs, pairs that are far out on one side call for more. By then trimming seldom
/// hides what happens in a third of all runs.
const RUNS_FOR_LOPSIDED: usize = 48;

/// Says when a trace has enough runs. It looks at how wide the interval is, and never at where it
/// lies: stopping as soon as a change seemed real would make up changes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PrecisionRule {
    /// How far the interval may reach to each side, as a fraction.
    pub reach: f64,
    /// The runs after which to stop anyway.
    pub max_runs: u32,
}

impl PrecisionRule {
    /// No trace meets the rule with fewer runs.
    pub const MIN_RUNS: u32 = 2 * STRIDE as u32;

    /// Asks for intervals within ±`reach`, in at most `max_runs`.
    pub fn new(reach: f64, max_runs: u32) -> Self {
        Self { reach, max_runs }
    }

    /// Whether to ask [`is_met`](Self::is_met) after this many runs. Each look is another chance
    /// to stop by luck.
    pub fn is_due(runs: u64) -> bool {
        runs.is_multiple_of(STRIDE as u64)
    }

    /// Whether the interval is narrow enough, and was so at the look before. A spread that was
    /// small by luck seldom stays so.
    pub fn is_met(self, baseline: Option<&Series>, candidate: &Series) -> bool {
        let is_narrow = |samples: &Samples| reach(samples).is_some_and(|reach| reach <= self.reach);
        let is_settled = |samples: &Samples| {
            samples.candidate.runs.len() >= RUNS_FOR_LOPSIDED
                || baseline.is_none()
                || Effect::of(samples).far_runs.is_none_or(|far| !far.are_lopsided())
        };
        let mut samples = samples(baseline, candidate).filter(is_narrow).filter(is_settled);
        samples.as_mut().is_some_and(|samples| {
            let earlier = samples.candidate.runs.len().saturating_sub(STRIDE);
            samples.baseline.truncate(earlier);
            samples.candidate.truncate(earlier);
            earlier >= STRIDE && is_narrow(samples)
        })
    }

    /// How far the interval of the paired ratio reaches, or with no baseline that of the trace's
    /// own level. Nothing, if there are too few values to tell.
    pub fn reach_of(baseline: Option<&Series>, candidate: &Series) -> Option<f64> {
        reach(&samples(baseline, candidate)?)
    }
}

fn samples(baseline: Option<&Series>, candidate: &Series) -> Option<Samples> {
    if let Some(baseline) = baseline {
        return Samples::of(baseline, candidate, Pairing::Paired)
            .filter(|samples| !samples.candidate.runs.is_empty());
    }
    let candidate = Sample::of(candidate);
    let level = vec![candidate.summary().median; candidate.runs.len()];
    let baseline = Sample { runs: candidate.runs.clone(), values: level };
    Some(Samples { baseline, candidate, pairing: Pairing::Paired, unmatched: 0 })
}

fn reach(samples: &Samples) -> Option<f64> {
    let effect = Effect::of(samples);
    let (test, change) = (effect.test?, effect.to_change(None));
    if test.interval.low == test.interval.high {
        return Some(0.0);
    }
    // In points of the baseline, as reports show it, and as a share of the ratio if that is more.
    let (ends, ratio) =
        (change.relative_interval?, change.ratio.filter(|_| change.difference.is_none()));
    let reach = (ends.high - ends.low) / 2.0 / ratio.map_or(1.0, |ratio| ratio.min(1.0));
    Some(if reach.is_nan() { f64::INFINITY } else { reach })
}
