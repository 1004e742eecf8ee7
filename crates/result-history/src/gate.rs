//! Whether the latest commits made anything worse.

use result_compare::{Decision, Gate};

use crate::{Analysis, Change, History, Size};

/// With fewer values, a trace's noise is too little known for a step to show.
const LEAST_VALUES: usize = 6;

/// What a gate holds against the latest commits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ruling {
    /// What it comes to.
    pub decision: Decision,
    /// The places among the changes of those that are shown to be beyond their allowance.
    pub regressed: Vec<usize>,
    /// Those that seem to be, or have no direction. Under a strict gate, also those that may be.
    pub suspected: Vec<usize>,
    /// The places among the unconfirmed jumps of those that seem to be.
    pub unconfirmed: Vec<usize>,
    /// Whether the last commit's traces have too little history to be judged.
    pub is_too_short: bool,
    /// Whether the last commit's results hold errors, or are lacking.
    pub is_incomplete: bool,
}

impl Analysis {
    /// Judges the steps at the `latest` commits that have not been taken back. `lacks_last` says
    /// that the newest file could not be read.
    pub fn judge(&self, history: &History, gate: &Gate, latest: usize, lacks_last: bool) -> Ruling {
        let first = history.commits.len().saturating_sub(latest);
        // The size that is furthest beyond its allowance, and that allowance.
        let worst = |change: &Change| -> Option<(Size, f64)> {
            let allowance = |trace: usize| gate.allowance_for(&history.traces[trace].name);
            match change.trace {
                Some(trace) => Some((change.size, allowance(trace)?)),
                None if change.members.is_empty() => Some((change.size, gate.allowance)),
                None => {
                    let members = change
                        .members
                        .iter()
                        .filter_map(|(trace, size)| Some((*size, allowance(*trace)?)));
                    members.max_by(|a, b| (a.0.harm()[0] - a.1).total_cmp(&(b.0.harm()[0] - b.1)))
                }
            }
        };

        let (mut regressed, mut suspected) = (Vec::new(), Vec::new());
        for (place, change) in self.changes.iter().enumerate() {
            let stands = change.at >= first && change.taken_back_at.is_none();
            let Some((size, allowance)) = worst(change).filter(|_| stands) else { continue };
            let [least, estimate, most] = size.harm();
            if least > allowance && size.direction.is_some() {
                regressed.push(place);
            } else if estimate > allowance || (gate.strict && most > allowance) {
                suspected.push(place);
            }
        }
        let seems_worse = |change: &Change| {
            worst(change).is_some_and(|(size, allowance)| size.harm()[1] > allowance)
        };
        let unconfirmed = Vec::from_iter(
            (0..self.unconfirmed.len()).filter(|&it| seems_worse(&self.unconfirmed[it])),
        );

        let last = history.commits.len().checked_sub(1);
        let mut current =
            history.traces.iter().filter(|trace| trace.commits.last().copied() == last);
        let is_too_short = current.all(|trace| trace.values.len() < LEAST_VALUES);
        let is_incomplete =
            lacks_last || history.commits.last().is_some_and(|commit| commit.errors > 0);
        let decision = if is_incomplete {
            Decision::Incomplete
        } else if !regressed.is_empty() {
            Decision::Regressed
        } else if is_too_short || !suspected.is_empty() || !unconfirmed.is_empty() {
            Decision::Undecided
        } else {
            Decision::Passes
        };
        Ruling { decision, regressed, suspected, unconfirmed, is_too_short, is_incomplete }
    }
}
