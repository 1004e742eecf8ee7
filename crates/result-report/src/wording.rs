//! The sentences that every form of report shares.

use std::collections::BTreeMap;

use display_text::{counted, first_few, printable};
use result_compare::{Change, Direction};

use crate::Report;
use crate::number::as_given;

const NAMES_SHOWN: usize = 5;

impl Report<'_> {
    /// How many traces have each verdict, as in `1 regressed, 4 unchanged`.
    pub(crate) fn headline(&self) -> String {
        let Some(comparison) = self.comparison else {
            return format!("Results of {}", counted(self.candidate.planned().len(), "trace"));
        };
        let mut counts = BTreeMap::new();
        comparison.rows.iter().for_each(|row| *counts.entry(row.change.verdict).or_insert(0) += 1);
        let counts = Vec::from_iter(
            counts.iter().map(|(verdict, count)| format!("{count} {}", verdict.name())),
        );
        if counts.is_empty() { "No traces".to_owned() } else { counts.join(", ") }
    }

    /// Whether the gate fails, or passes a trace that seems worse than it allows.
    pub fn gate_has_doubts(&self) -> bool {
        self.ruling.is_some_and(|ruling| !ruling.passes() || !ruling.suspected.is_empty())
    }

    /// Whether the gate passes, and if not, why: one line with no control characters.
    pub fn gate_line(&self) -> Option<String> {
        let (ruling, rows) = (self.ruling?, &self.comparison?.rows);
        let allowance = as_given(ruling.gate.allowance);
        let charge = |charged: &[usize], what: String| {
            let names = charged.iter().map(|&row| printable(&rows[row].name()).into_owned());
            (!charged.is_empty())
                .then(|| format!("{what}: {}.", first_few(names, NAMES_SHOWN).join(", ")))
        };
        let unfit = ruling.unfit.first().map(|caveat| format!("It cannot judge, since {caveat}."));
        let lack = unfit.or(rows.is_empty().then(|| "There are no traces.".to_owned()));
        let suspects =
            charge(&ruling.suspected, " These seem to be, with no such verdict".to_owned());
        let charges = [
            charge(&ruling.regressed, format!("Worse by more than {allowance}")),
            charge(&ruling.unproven, format!("Not shown to be within {allowance}")),
            charge(&ruling.missing, "Missing".to_owned()).or(lack),
        ];
        Some(match (ruling.passes(), ruling.gate.strict) {
            (true, true) => format!(
                "The gate passes. Every trace is shown to be no more than {allowance} worse."
            ),
            (true, false) => {
                format!(
                    "The gate passes. No trace is proven worse by more than {allowance}.{}",
                    suspects.unwrap_or_default()
                )
            }
            (false, _) => format!(
                "The gate fails. {}",
                Vec::from_iter(charges.into_iter().flatten()).join(" ")
            ),
        })
    }
}

/// The mean has no units to say which way is good.
pub(crate) fn mean_direction(change: &Change) -> &'static str {
    match change.direction {
        Some(Direction::HigherIsBetter) => " (higher is better)",
        Some(_) => " (lower is better)",
        None => "",
    }
}
