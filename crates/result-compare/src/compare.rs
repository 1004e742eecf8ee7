//! Two sides' results to a [`Comparison`].

use std::collections::{HashMap, HashSet};

use result_tracker::Results;

use crate::family::Member;
use crate::rare::{Evidence, Family};
use crate::{Change, Comparison, Direction, Gate, Note, Overall, Verdict};
use crate::{caveats, family, novelty, overall, rare, row};

/// Whether each of the candidate's values belongs with one of the baseline's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pairing {
    /// They were measured in turn. Values match by their recorded runs, or else by position.
    Paired,
    /// They were measured apart, so that drift cannot be told from change.
    Unpaired,
}

/// How to compare.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// How values match.
    pub pairing: Pairing,
    /// A trace whose interval is within this fraction is unchanged: 0.01, unless set.
    pub tolerance: f64,
    /// Directions by trace name, which override those of the units.
    pub directions: HashMap<String, Direction>,
    /// Whether a mean over the traces makes sense. It does, unless set.
    pub has_overall: bool,
    /// The gate that will judge the comparison. No trace's tolerance is then above its allowance.
    pub gate: Option<Gate>,
}

impl Settings {
    /// A tolerance of 1%, and directions from the units.
    pub fn new(pairing: Pairing) -> Self {
        Self { pairing, tolerance: 0.01, directions: HashMap::new(), has_overall: true, gate: None }
    }
}

/// A trace cannot be paired by position.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "cannot pair {name} by position: the baseline has {baseline} values, and the candidate {candidate}"
)]
#[non_exhaustive]
pub struct UnequalCounts {
    /// The trace.
    pub name: String,
    /// How many values the baseline has.
    pub baseline: usize,
    /// How many the candidate has.
    pub candidate: usize,
}

/// Compares every trace that either side planned or has.
pub fn compare(
    baseline: &Results,
    candidate: &Results,
    settings: &Settings,
) -> Result<Comparison, UnequalCounts> {
    let mut seen = HashSet::new();
    let planned = candidate.planned().iter().chain(baseline.planned());
    let traces = planned.filter(|trace| seen.insert(&trace.graphs));
    let sides = [baseline, candidate];
    let (mut rows, mut effects, mut unmatched) = (Vec::new(), Vec::new(), 0);
    for trace in traces {
        let compared = row::compare(sides, &trace.graphs, &trace.units, settings)?;
        rows.push(compared.row);
        effects.push(compared.effect);
        unmatched += compared.unmatched;
    }
    novelty::mark(&mut rows, baseline);
    let errors = novelty::errors_that_count(&rows, sides, settings.gate.as_ref());
    let family = Family { traces: rows.len(), looks: baseline.looks().max(candidate.looks()) };

    let mean = settings.has_overall.then(|| overall::mean(&rows, &effects)).flatten();
    let mut overall = mean.as_ref().map(|(effect, direction, places)| Overall {
        traces: places.len(),
        change: effect.to_change(*direction),
    });
    let mut members =
        Vec::from_iter(rows.iter_mut().filter_map(|row| member(&mut row.change, row.tolerance)));
    // The mean of one trace is that trace, and no further chance of a false alarm.
    if let Some(overall) = overall.as_mut().filter(|overall| overall.traces > 1) {
        members.extend(member(&mut overall.change, settings.tolerance));
    }
    family::decide(members, family.looks);
    for row in rows.iter_mut().filter(|row| looks_real(&row.change)) {
        row.note = Some(Note::CouldBeChance);
    }
    let has_baseline_failed = baseline.runnables().iter().any(|runnable| runnable.failures > 0);
    rare::weigh(&mut rows, family, has_baseline_failed || baseline.retries() > 0);

    if let (Some(overall), Some((.., places))) = (&mut overall, &mean) {
        let hides_harm =
            |&place: &usize| rows[place].slow_path.max(rows[place].flakiness) > Evidence::None;
        if let [only] = places[..] {
            overall.change = rows[only].change.clone();
        } else if overall.change.verdict != Verdict::Regressed && places.iter().any(hides_harm) {
            overall.change.verdict = Verdict::Inconclusive;
        }
    }
    let Settings { pairing, tolerance, .. } = *settings;
    let caveats = caveats::find(baseline, candidate, pairing, unmatched, errors);
    Ok(Comparison { rows, overall, pairing, tolerance, caveats, family })
}

fn member(change: &mut Change, tolerance: f64) -> Option<Member<'_>> {
    let (test, _) = change.test?;
    Some(Member { change, test, tolerance })
}

/// Whether a reader would take the interval for proof, though the verdict does not.
fn looks_real(change: &Change) -> bool {
    change.verdict == Verdict::Inconclusive
        && change.relative_interval.is_some_and(|ends| ends.low > 0.0 || ends.high < 0.0)
}
