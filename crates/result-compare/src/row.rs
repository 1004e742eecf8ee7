//! One trace's two series to a row, whose verdict is yet to be decided.

use result_tracker::{Results, Series};

use crate::effect::{Effect, Scale};
use crate::rare::Evidence;
use crate::samples::{Sample, Samples};
use crate::{Change, Direction, Failures, Note, Row, Settings, UnequalCounts, Verdict};

pub(crate) struct Compared {
    pub(crate) row: Row,
    pub(crate) effect: Option<Effect>,
    /// How many values were left out for want of their other half.
    pub(crate) unmatched: usize,
}

/// `sides` are the baseline's results, and the candidate's.
pub(crate) fn compare(
    sides: [&Results; 2],
    graphs: &[String],
    units: &str,
    settings: &Settings,
) -> Result<Compared, UnequalCounts> {
    let series = sides.map(|results| results.trace(graphs));
    let row = bare_row(sides, series, graphs, units, settings);
    let mut compared = Compared { row, effect: None, unmatched: 0 };
    let ([Some(old), Some(new)], None) = (series, &compared.row.note) else { return Ok(compared) };

    let samples = Samples::of(old, new, settings.pairing).ok_or_else(|| UnequalCounts {
        name: new.name(),
        baseline: old.values().len(),
        candidate: new.values().len(),
    })?;
    compared.unmatched = samples.unmatched;
    compared.effect = fill_in(&mut compared.row, &samples);
    if compared.row.change.direction.is_none() && has_assumed_units(series) {
        compared.row.note.get_or_insert(Note::NoUnits);
    }
    Ok(compared)
}

/// It has a note if the sides cannot be compared.
fn bare_row(
    sides: [&Results; 2],
    series: [Option<&Series>; 2],
    graphs: &[String],
    units: &str,
    settings: &Settings,
) -> Row {
    let name = graphs.join("/");
    let of_units = || Direction::of_units(units).filter(|_| !has_assumed_units(series));
    let mut change = Change::missing(settings.directions.get(&name).copied().or_else(of_units));
    let together =
        sides.map(|results| results.runnable_of(graphs).is_some_and(|own| own.ran_together));
    let note = match series {
        [None, None] => Some(Note::NoValues),
        [None, _] => Some(Note::NoBaseline),
        [_, None] => Some(Note::NoCandidate),
        [Some(old), Some(new)] if old.units() != new.units() => {
            Some(Note::OtherUnits(old.units().to_owned()))
        }
        _ if together[0] != together[1] => Some(Note::InDoubt(
            "only one side shared its core, which lengthens every time".to_owned(),
        )),
        [Some(old), Some(new)] => old.remarks().doubt_beside(new.remarks()).map(Note::InDoubt),
    };
    if matches!(note, Some(Note::InDoubt(_))) {
        change.verdict = Verdict::Inconclusive;
    }
    let allowance = settings.gate.as_ref().and_then(|gate| gate.allowance_for(&name));
    let [baseline, candidate] = series.map(|side| side.map(|series| Sample::of(series).summary()));
    Row {
        side: 1,
        graphs: graphs.to_vec(),
        units: units.to_owned(),
        baseline,
        candidate,
        usual: change.clone(),
        change,
        note,
        ran_together: together == [true; 2],
        tolerance: settings.tolerance.min(allowance.unwrap_or(f64::INFINITY)),
        far_runs: None,
        slow_path: Evidence::None,
        failures: Failures::of(sides, graphs),
        flakiness: Evidence::None,
    }
}

fn has_assumed_units(series: [Option<&Series>; 2]) -> bool {
    series.into_iter().flatten().any(|series| series.remarks().units_are_assumed)
}

fn fill_in(row: &mut Row, samples: &Samples) -> Option<Effect> {
    if samples.baseline.runs.is_empty() {
        row.note = Some(Note::NoPairs);
        return None;
    } else if samples.unmatched > 0 {
        row.baseline = Some(samples.baseline.summary());
        row.candidate = Some(samples.candidate.summary());
    }
    let mut effect = Effect::of(samples);
    row.change = effect.to_change(row.change.direction);
    row.usual = row.change.clone();
    row.far_runs = effect.far_runs.take();
    row.align_levels();
    row.note = match effect.test {
        None => Some(Note::TooFewRuns),
        Some(_) if effect.scale != Scale::Logarithmic => Some(Note::ByDifference),
        Some(_) => None,
    };
    Some(effect)
}
