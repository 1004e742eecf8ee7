//! One trace's values in the order of their runs, in a box 1,000 units wide and 300 high.

use result_tracker::{RunId, Series};

use crate::number::Scale;

pub(super) struct Chart {
    /// The points of the baseline, and of the candidate.
    pub(super) sides: [Option<String>; 2],
    pub(super) highest: String,
    pub(super) lowest: String,
    pub(super) units: String,
    pub(super) runs: usize,
}

impl Chart {
    /// About what it adds to the page, with its caption.
    pub(super) fn bytes(&self) -> usize {
        500 + self.sides.iter().flatten().map(String::len).sum::<usize>()
    }

    /// Nothing, if neither side has a value.
    pub(super) fn of(sides: [Option<&Series>; 2], is_paired: bool) -> Option<Self> {
        let present = || sides.into_iter().flatten();
        let values = || present().flat_map(Series::values).copied();
        let (lowest, highest) = (values().reduce(f64::min)?, values().reduce(f64::max)?);
        // The halves of a pair stay one above the other, though a side may lack some runs.
        let numbered: Option<Vec<&[RunId]>> = present().map(Series::runs).collect();
        let mut order = numbered
            .filter(|runs| is_paired && runs.iter().all(|runs| runs.is_sorted()))
            .unwrap_or_default()
            .concat();
        order.sort_unstable();
        order.dedup();
        let runs = if order.is_empty() {
            present().map(|series| series.values().len()).max()?
        } else {
            order.len()
        };

        let points = |series: &Series| {
            let points = series.values().iter().enumerate().map(|(index, value)| {
                let place = series
                    .runs()
                    .and_then(|own| order.binary_search(&own[index]).ok())
                    .unwrap_or(index);
                // Halved, so that no difference overflows.
                let height = (value / 2.0 - lowest / 2.0) / (highest / 2.0 - lowest / 2.0);
                let y = if height.is_nan() { 150.0 } else { 300.0 * (1.0 - height) };
                format!("{},{}", (2 * place + 1) * 500 / runs, y.round() as u32)
            });
            Vec::from_iter(points).join(" ")
        };
        let scale = Scale::fitting(present().next_back()?.units(), lowest);
        Some(Self {
            sides: sides.map(|side| side.map(points)),
            highest: scale.show(highest),
            lowest: scale.show(lowest),
            units: display_text::printable(&scale.units).into_owned(),
            runs,
        })
    }
}
