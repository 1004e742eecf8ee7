//! Two sides' results to a [`Comparison`].

use std::collections::{HashMap, HashSet};

use result_tracker::{PlannedTrace, Results, Series};

use crate::effect::{Effect, Scale};
use crate::samples::{Sample, Samples};
use crate::{Change, Comparison, Direction, Note, Overall, Row, Verdict, caveats, family, overall};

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
}

impl Settings {
    /// A tolerance of 1%, and directions from the units.
    pub fn new(pairing: Pairing) -> Self {
        Self { pairing, tolerance: 0.01, directions: HashMap::new(), has_overall: true }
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
    let (mut rows, mut effects, mut unmatched) = (Vec::new(), Vec::new(), 0);
    for trace in planned.filter(|trace| seen.insert(&trace.graphs)) {
        let (old, new) = (baseline.trace(&trace.graphs), candidate.trace(&trace.graphs));
        let mut row = missing_row(trace, old, new, settings);
        let samples = old.zip(new).filter(|_| row.note.is_none()).map(|(old, new)| {
            Samples::of(old, new, settings.pairing).ok_or_else(|| UnequalCounts {
                name: row.name(),
                baseline: old.values().len(),
                candidate: new.values().len(),
            })
        });
        let samples = samples.transpose()?;
        unmatched += samples.as_ref().map_or(0, |samples| samples.unmatched);
        effects.push(samples.and_then(|samples| fill_in(&mut row, &samples)));
        rows.push(row);
    }

    let mean = settings.has_overall.then(|| overall::mean(&rows, &effects)).flatten();
    let mut overall = mean.as_ref().map(|(effect, direction, places)| Overall {
        traces: places.len(),
        change: effect.to_change(*direction),
    });
    let of_rows =
        rows.iter_mut().zip(&effects).map(|(row, effect)| (&mut row.change, effect.as_ref()));
    // The mean of one trace is that trace, and no further chance of a false alarm.
    let of_mean = (overall.iter_mut().filter(|overall| overall.traces > 1))
        .map(|overall| (&mut overall.change, mean.as_ref().map(|(effect, ..)| effect)));
    let tested =
        of_rows.chain(of_mean).filter_map(|(change, effect)| Some((change, effect?.test?)));
    family::decide(tested.collect(), settings.tolerance);

    if let (Some(overall), Some((.., places))) = (&mut overall, &mean)
        && let [only] = places[..]
    {
        overall.change = rows[only].change.clone();
    }
    rows.iter_mut()
        .filter(|row| looks_real(&row.change))
        .for_each(|row| row.note = Some(Note::CouldBeChance));
    let Settings { pairing, tolerance, .. } = *settings;
    let caveats = caveats::find(baseline, candidate, pairing, unmatched);
    Ok(Comparison { rows, overall, pairing, tolerance, caveats })
}

/// It has a note if the sides cannot be compared.
fn missing_row(
    trace: &PlannedTrace,
    old: Option<&Series>,
    new: Option<&Series>,
    settings: &Settings,
) -> Row {
    let direction = settings.directions.get(&trace.graphs.join("/")).copied();
    let [baseline, candidate] =
        [old, new].map(|side| side.map(|series| Sample::of(series).summary()));
    Row {
        graphs: trace.graphs.clone(),
        units: trace.units.clone(),
        baseline,
        candidate,
        change: Change::missing(direction.or_else(|| Direction::of_units(&trace.units))),
        note: match (old, new) {
            (None, None) => Some(Note::NoValues),
            (None, _) => Some(Note::NoBaseline),
            (_, None) => Some(Note::NoCandidate),
            (Some(old), Some(new)) => {
                (old.units() != new.units()).then(|| Note::OtherUnits(old.units().to_owned()))
            }
        },
    }
}

fn fill_in(row: &mut Row, samples: &Samples) -> Option<Effect> {
    if samples.baseline.runs.is_empty() {
        row.note = Some(Note::NoPairs);
        return None;
    } else if samples.unmatched > 0 {
        (row.baseline, row.candidate) =
            (Some(samples.baseline.summary()), Some(samples.candidate.summary()));
    }
    let effect = Effect::of(samples);
    row.change = effect.to_change(row.change.direction);
    row.note = match effect.test {
        None => Some(Note::TooFewRuns),
        Some(_) if effect.scale != Scale::Logarithmic => Some(Note::ByDifference),
        Some(_) => effect.lopsided.clone(),
    };
    Some(effect)
}

/// Whether a reader would take the interval for proof, though the verdict does not.
fn looks_real(change: &Change) -> bool {
    change.verdict == Verdict::Inconclusive
        && change.relative_interval.is_some_and(|ends| ends.low > 0.0 || ends.high < 0.0)
}
