//! Several sides, from best to worst.

use result_tracker::Results;

use crate::estimate::ALPHA;
use crate::{Row, Settings, overall, row};

/// The sides in order, by the traces that all of them have.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ranking {
    /// The names of the traces that it goes by. Of several, it goes by their geometric mean.
    pub traces: Vec<String>,
    /// The best first.
    pub ranks: Vec<Rank>,
}

/// One side's place in a [`Ranking`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rank {
    /// Its place among the sides. The baseline's is 0.
    pub side: usize,
    /// How many times worse than the best it is.
    pub behind_best: f64,
    /// Whether it is shown to be worse than the side before it.
    pub is_behind_previous: bool,
}

impl Ranking {
    /// `rows` are grouped by trace. Where a mean makes no sense, the first trace decides.
    pub(crate) fn of(sides: &[&Results], rows: &[Row], settings: &Settings) -> Option<Self> {
        let ranks_all = |rows: &&[Row]| {
            rows.len() + 1 == sides.len()
                && rows[0].total_of().is_none()
                && rows.iter().all(|row| harm(row).is_some())
        };
        let traces = rows.chunk_by(|a, b| a.graphs == b.graphs).filter(ranks_all);
        let traces = Vec::from_iter(traces.take(if settings.has_overall { usize::MAX } else { 1 }));
        if sides.len() <= 2 || traces.is_empty() {
            return None;
        }

        let mut harms = vec![0.0; sides.len()];
        for row in traces.iter().copied().flatten() {
            harms[row.side] += harm(row)? / traces.len() as f64;
        }
        let mut order = Vec::from_iter(0..sides.len());
        order.sort_by(|&a, &b| harms[a].total_cmp(&harms[b]));
        // Any two sides might have come out as neighbours.
        let pairs = (sides.len() * (sides.len() - 1) / 2) as f64;
        let mut ranks = Vec::new();
        for (place, &side) in order.iter().enumerate() {
            let previous = place.checked_sub(1).map(|before| sides[order[before]]);
            let p_value =
                previous.and_then(|it| p_value_of_harm([it, sides[side]], &traces, settings));
            ranks.push(Rank {
                side,
                behind_best: (harms[side] - harms[order[0]]).exp().min(f64::MAX),
                is_behind_previous: p_value.is_some_and(|p_value| p_value * pairs < ALPHA),
            });
        }
        Some(Self { traces: traces.iter().map(|rows| rows[0].name()).collect(), ranks })
    }
}

/// The logarithm of how many times worse than the baseline a candidate is.
fn harm(row: &Row) -> Option<f64> {
    let ratio = row.change.ratio.filter(|ratio| *ratio > 0.0 && row.change.difference.is_none())?;
    Some(row.change.direction?.harm(ratio.ln()))
}

/// Nothing, unless the second side seems worse than the first.
fn p_value_of_harm(sides: [&Results; 2], traces: &[&[Row]], settings: &Settings) -> Option<f64> {
    let (mut rows, mut effects) = (Vec::new(), Vec::new());
    for trace in traces {
        let compared = row::compare(sides, &trace[0].graphs, &trace[0].units, settings).ok()?;
        rows.push(compared.row);
        effects.push(compared.effect);
    }
    let (effect, direction, _) = overall::mean(&rows, &effects)?;
    let test = effect.test.filter(|_| direction.is_some_and(|it| it.harm(effect.value) > 0.0))?;
    Some(test.cautious_p_value * f64::from(sides[0].looks()))
}
