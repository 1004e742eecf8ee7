//! The sides' results to a [`Comparison`].

use std::collections::{HashMap, HashSet};

use result_tracker::Results;

use crate::family::Member;
use crate::rare::{Evidence, Family};
use crate::{Caveat, Change, Comparison, Direction, Gate, Note, Overall, Ranking, Row, Verdict};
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
    compare_sides(baseline, &[candidate], settings)
}

/// Compares each candidate with the baseline. All share one chance of a false alarm.
pub fn compare_sides(
    baseline: &Results,
    candidates: &[&Results],
    settings: &Settings,
) -> Result<Comparison, UnequalCounts> {
    let mut parts = Vec::new();
    for (side, candidate) in (1..).zip(candidates) {
        parts.push(Part::new([baseline, candidate], side, settings)?);
    }
    let family = Family {
        traces: parts.iter().map(|part| part.rows.len()).sum(),
        looks: candidates.iter().map(|side| side.looks()).fold(baseline.looks(), u32::max),
    };
    let members = parts.iter_mut().flat_map(|part| part.members(settings.tolerance));
    family::decide(members.collect(), family.looks);

    let (mut rows, mut overalls, mut caveats) = (Vec::new(), Vec::new(), Vec::new());
    for mut part in parts {
        part.weigh_rare_events(baseline, family);
        rows.append(&mut part.rows);
        overalls.extend(part.overall);
        part.caveats.retain(|caveat| !caveats.contains(caveat));
        caveats.append(&mut part.caveats);
    }
    if candidates.len() > 1 {
        group_by_trace(&mut rows);
    }
    let ranking = Ranking::of(&[&[baseline], candidates].concat(), &rows, settings);
    let Settings { pairing, tolerance, .. } = *settings;
    Ok(Comparison { rows, overalls, ranking, pairing, tolerance, caveats, family })
}

/// One candidate's part of a comparison.
struct Part {
    rows: Vec<Row>,
    overall: Option<Overall>,
    /// The places of the rows that are in the overall mean.
    averaged: Vec<usize>,
    caveats: Vec<Caveat>,
}

impl Part {
    /// Its verdicts are yet to be decided.
    fn new(sides: [&Results; 2], side: usize, settings: &Settings) -> Result<Self, UnequalCounts> {
        let [baseline, candidate] = sides;
        let mut seen = HashSet::new();
        let planned = candidate.planned().iter().chain(baseline.planned());
        let (mut rows, mut effects, mut unmatched) = (Vec::new(), Vec::new(), 0);
        for trace in planned.filter(|trace| seen.insert(&trace.graphs)) {
            let compared = row::compare(sides, &trace.graphs, &trace.units, settings)?;
            rows.push(Row { side, ..compared.row });
            effects.push(compared.effect);
            unmatched += compared.unmatched;
        }
        novelty::mark(&mut rows, baseline);
        let errors = novelty::errors_that_count(&rows, sides, settings.gate.as_ref());
        let caveats = caveats::find(baseline, candidate, settings.pairing, unmatched, errors);

        let mut part = Self { rows, overall: None, averaged: Vec::new(), caveats };
        let mean = settings.has_overall.then(|| overall::mean(&part.rows, &effects)).flatten();
        if let Some((effect, direction, places)) = mean {
            let change = effect.to_change(direction);
            part.overall = Some(Overall { side, traces: places.len(), change });
            part.averaged = places;
        }
        Ok(part)
    }

    fn members(&mut self, tolerance: f64) -> impl Iterator<Item = Member<'_>> {
        let of_rows = self.rows.iter_mut().filter_map(|row| member(&mut row.change, row.tolerance));
        // The mean of one trace is that trace, and no further chance of a false alarm.
        let overall = self.overall.as_mut().filter(|overall| overall.traces > 1);
        of_rows.chain(overall.and_then(|overall| member(&mut overall.change, tolerance)))
    }

    fn weigh_rare_events(&mut self, baseline: &Results, family: Family) {
        let rows = &mut self.rows;
        for row in rows.iter_mut().filter(|row| looks_real(&row.change)) {
            row.note = Some(Note::CouldBeChance);
        }
        let has_baseline_failed = baseline.runnables().iter().any(|runnable| runnable.failures > 0);
        rare::weigh(rows, family, has_baseline_failed || baseline.retries() > 0);

        let Some(overall) = &mut self.overall else { return };
        let hides_harm =
            |&place: &usize| rows[place].slow_path.max(rows[place].flakiness) > Evidence::None;
        if let [only] = self.averaged[..] {
            overall.change = rows[only].change.clone();
        } else if overall.change.verdict != Verdict::Regressed
            && self.averaged.iter().any(hides_harm)
        {
            overall.change.verdict = Verdict::Inconclusive;
        }
    }
}

fn group_by_trace(rows: &mut [Row]) {
    let mut first_places = HashMap::new();
    for (place, row) in rows.iter().enumerate() {
        first_places.entry(row.graphs.clone()).or_insert(place);
    }
    rows.sort_by_cached_key(|row| first_places[&row.graphs]);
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
