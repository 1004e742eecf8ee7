//! When a gate has seen enough runs.

use result_tracker::Results;

use crate::gate::{Standing, is_beyond, standing};
use crate::rare::{self, Family};
use crate::{Gate, Row, Settings, row};

/// Trimming can hide a slow path in a fifth of all runs. So many runs meet it 97 times in 100.
const LEAST_RUNS_TO_PASS: u64 = 16;

/// Says when to stop running a runnable that a gate will judge. It looks only at certain counts,
/// and each look gets an equal share of the chance of a false alarm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GateRule {
    /// The runs after which to stop anyway.
    pub max_runs: u32,
}

impl GateRule {
    /// Goes on up to `max_runs`.
    pub fn new(max_runs: u32) -> Self {
        Self { max_runs }
    }

    /// The count at which to look after the look at `runs`, unless that was the last.
    pub fn next_look(self, runs: u64) -> Option<u64> {
        // Each is about half as many again, and even, so that each side leads equally often.
        let mut counts =
            std::iter::successors(Some(6_u64), |count| Some((count * 3).div_ceil(4) * 2));
        let cap = u64::from(self.max_runs);
        (runs < cap).then(|| counts.find(|&count| count > runs).unwrap_or(cap).min(cap))
    }

    /// How many looks there can be, if the first is at `least_runs`.
    pub fn looks(self, least_runs: u64) -> u32 {
        std::iter::successors(Some(least_runs), |&runs| self.next_look(runs)).count() as u32
    }

    /// Whether more runs could change what the gate in `settings` makes of one trace.
    ///
    /// `sides` are the baseline's results so far and the candidate's, which must allow for this
    /// rule's [`looks`](Self::looks). `family` is the number of traces in the whole comparison.
    pub fn is_open(
        sides: [&Results; 2],
        graphs: &[String],
        settings: &Settings,
        family: usize,
    ) -> bool {
        let allowance =
            settings.gate.as_ref().and_then(|gate: &Gate| gate.allowance_for(&graphs.join("/")));
        let (Some(allowance), Some(series)) = (allowance, sides[1].trace(graphs)) else {
            return false;
        };
        let Ok(compared) = row::compare(sides, graphs, series.units(), settings) else {
            return false;
        };
        let family = Family { traces: family, looks: sides[1].looks() };
        let mut rows = [compared.row];
        rare::weigh(&mut rows, family, false);
        let [row] = &rows;
        match standing(row, allowance, family) {
            Standing::Regressed | Standing::Unjudged | Standing::Missing => false,
            Standing::Suspected | Standing::Unproven => true,
            Standing::Cleared => may_hide_something_rare(row, allowance),
        }
    }
}

fn may_hide_something_rare(row: &Row, allowance: f64) -> bool {
    let runs = row.candidate.map_or(0, |side| side.runs as u64);
    let may_have_slow_path = row.far_runs.as_ref().is_some_and(|far| {
        let ends = [far.relative - far.error, far.relative + far.error];
        ends.into_iter().any(|end| is_beyond(&row.usual, end, allowance))
    });
    runs < LEAST_RUNS_TO_PASS || may_have_slow_path || row.failures.is_some()
}
