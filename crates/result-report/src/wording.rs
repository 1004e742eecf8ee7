//! The sentences that every form of report shares.

use std::collections::BTreeMap;

use display_text::counted;
use result_compare::{Change, Direction, Row};

use crate::Report;

impl Report<'_> {
    /// A row's trace, and its side if there are several candidates.
    pub(crate) fn label_of(&self, row: &Row) -> String {
        if self.has_several_candidates() {
            format!("{} ({})", row.name(), self.name_of(row.side))
        } else {
            row.name()
        }
    }

    /// How many traces have each verdict, as in `1 regressed, 4 unchanged`.
    pub(crate) fn headline(&self) -> String {
        let Some(comparison) = self.comparison else {
            return format!("Results of {}", counted(self.last_side().planned().len(), "trace"));
        };
        let mut counts = BTreeMap::new();
        comparison.rows.iter().for_each(|row| *counts.entry(row.change.verdict).or_insert(0) += 1);
        let counts = Vec::from_iter(
            counts.iter().map(|(verdict, count)| format!("{count} {}", verdict.name())),
        );
        if counts.is_empty() { "No traces".to_owned() } else { counts.join(", ") }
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

/// The start of a text, and an ellipsis if it has more than `most` bytes.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    if text.len() <= most {
        text.to_owned()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(most)])
    }
}
