//! Whether the latest commits made anything worse.

use result_compare::{Decision, Gate};

use crate::robust::{median, spread};
use crate::{Analysis, Change, Curve, History, Trace};

/// With fewer values, a trace's noise is too little known for a step to show.
const LEAST_VALUES: usize = 6;
/// A trace's level now is the median of so many values, and its level before that of so many.
const VALUES_NOW: usize = 3;
const VALUES_BEFORE: usize = 7;
/// With no step, a trace must be so many standard errors beyond its allowance to be suspected.
const SURE: f64 = 4.0;

/// What a gate holds against the latest commits.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Ruling {
    /// Steps that are shown to be beyond their allowance.
    pub regressed: Vec<Charge>,
    /// Steps that seem to be, or have no direction. Under a strict gate, also those that may be.
    pub suspected: Vec<Charge>,
    /// Jumps at the last commit that seem to be.
    pub unconfirmed: Vec<Charge>,
    /// The places of traces that have become that much worse with no step. Under a strict gate,
    /// also of those that may have.
    pub slipped: Vec<usize>,
    /// The places of traces that stopped in the latest commits, as when one is renamed or fails.
    pub vanished: Vec<usize>,
    /// Whether the last commit's traces have too little history to be judged.
    pub is_too_short: bool,
    /// Whether files were left out that may be the newest.
    pub has_strays: bool,
    /// Whether the last commit's results hold errors, or are lacking.
    pub is_incomplete: bool,
}

/// A change that a gate holds against a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Charge {
    /// The trace's place. Nothing, for every trace.
    pub trace: Option<usize>,
    /// The commit's place.
    pub at: usize,
}

impl Ruling {
    /// What it comes to.
    pub fn decision(&self) -> Decision {
        let doubts = self.suspected.len()
            + self.unconfirmed.len()
            + self.slipped.len()
            + self.vanished.len();
        if self.is_incomplete {
            Decision::Incomplete
        } else if !self.regressed.is_empty() {
            Decision::Regressed
        } else if self.is_too_short || self.has_strays || doubts > 0 {
            Decision::Undecided
        } else {
            Decision::Passes
        }
    }
}

impl Analysis {
    /// Judges the steps at the `latest` commits that have not been taken back. `lacks_last` says
    /// that the newest file could not be read.
    pub fn judge(&self, history: &History, gate: &Gate, latest: usize, lacks_last: bool) -> Ruling {
        let (first, mut ruling) = (history.start_of_latest(latest), Ruling::default());
        let allowance = |trace: Option<usize>| {
            trace.map_or(Some(gate.allowance), |trace| {
                gate.allowance_for(&history.traces[trace].name)
            })
        };
        let recent = || self.changes.iter().filter(|change| change.at >= first);
        let standing = recent().filter(|change| change.taken_back_at.is_none());
        let all =
            standing.map(|it| (it, true)).chain(self.unconfirmed.iter().map(|it| (it, false)));
        for (change, is_confirmed) in all {
            let own = [(change.trace, change.size)];
            let members =
                Vec::from_iter(change.members.iter().map(|&(trace, size)| (Some(trace), size)));
            let is_worse = change.size.harm()[1] > gate.allowance;
            for &(trace, size) in if members.is_empty() { &own[..] } else { &members } {
                let ([least, estimate, most], Some(allowance)) = (size.harm(), allowance(trace))
                else {
                    continue;
                };
                let list = if !is_confirmed && estimate > allowance {
                    &mut ruling.unconfirmed
                } else if is_confirmed && least > allowance && size.direction.is_some() {
                    &mut ruling.regressed
                } else if is_confirmed
                    && (estimate > allowance || (gate.strict && most > allowance))
                {
                    &mut ruling.suspected
                } else {
                    continue;
                };
                let charge =
                    Charge { trace: if is_worse { change.trace } else { trace }, at: change.at };
                list.extend((!list.contains(&charge)).then_some(charge));
            }
        }
        ruling.suspected.retain(|charge| !ruling.regressed.contains(charge));

        let last = history.commits.len().saturating_sub(1);
        for (place, (trace, curve)) in history.traces.iter().zip(&self.curves).enumerate() {
            let Some(allowance) = allowance(Some(place)) else { continue };
            let has_step = |change: &Change| {
                change.setting == trace.setting && change.trace.is_none_or(|it| it == place)
            };
            // The values before an older step say nothing of the latest commits.
            let since = self.changes.iter().filter(|it| has_step(it)).map(|it| it.at).max();
            if trace.has_stopped(last) && trace.commits.last().is_some_and(|it| it + 1 >= first) {
                ruling.vanished.push(place);
            } else if since.is_none_or(|at| at < first)
                && has_slipped(trace, curve, [since.unwrap_or(0), first], allowance, gate.strict)
            {
                ruling.slipped.push(place);
            }
        }
        let mut current = history.traces.iter().filter(|trace| trace.commits.last() == Some(&last));
        ruling.is_too_short = current.all(|trace| trace.values.len() < LEAST_VALUES);
        ruling.has_strays = !history.strays.is_empty();
        ruling.is_incomplete =
            lacks_last || history.commits.last().is_some_and(|commit| commit.errors > 0);
        ruling
    }
}

/// Creeping, flips and frequent spikes hide steps. This goes by the values before and after `first` alone.
fn has_slipped(
    trace: &Trace,
    curve: &Curve,
    [since, first]: [usize; 2],
    allowance: f64,
    is_strict: bool,
) -> bool {
    let [oldest, start] = [since, first].map(|at| trace.commits.partition_point(|&it| it < at));
    let before = start.saturating_sub(VALUES_BEFORE).max(oldest)..start;
    let now = trace.values.len().saturating_sub(VALUES_NOW).max(start)..trace.values.len();
    if before.len() < VALUES_NOW || now.is_empty() {
        return false;
    }
    // What was taken for the machine may be the other traces' code, so it must show as measured too.
    let [steadied, measured] = curve.badness.each_ref().map(|values| {
        let [before, now] =
            [&before, &now].map(|places| median(values[places.clone()].iter().copied()));
        if curve.has_direction { now - before } else { (now - before).abs() }
    });
    let excess = steadied.min(measured) - allowance.ln_1p();
    let moves = || curve.badness[0].windows(2).map(|pair| pair[1] - pair[0]);
    let usual = median(moves());
    let error = spread(moves().map(|size| size - usual))
        * (1.0 / now.len() as f64 + 1.0 / before.len() as f64).sqrt();
    if is_strict {
        return excess > -2.0 * error;
    }
    excess > SURE * error && now.len() == VALUES_NOW && curve.two_levels.is_none()
}
