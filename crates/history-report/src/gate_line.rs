//! What the gate ruled.

use display_text::{counted, first_few, printable};
use result_compare::Decision;
use result_history::Change;
use result_report::as_given;

use crate::Report;

const NAMES_SHOWN: usize = 5;

impl Report<'_> {
    /// Whether the gate passes, and if not, why: one line with no control characters.
    pub fn gate_line(&self) -> Option<String> {
        let gating = self.gating?;
        let (ruling, latest) = (gating.ruling, counted(gating.latest, "commit"));
        let has_one_allowance = gating.gate.exceptions.values().all(Option::is_none);
        let allowance =
            if has_one_allowance { as_given(gating.gate.allowance) } else { "allowed".to_owned() };
        let list = |what: String, changes: &[Change], places: &[usize]| {
            let names = places.iter().map(|&place| {
                format!("{} at {}", self.name_of(&changes[place]), self.label_of(changes[place].at))
            });
            (!places.is_empty())
                .then(|| format!("{what}: {}.", first_few(names, NAMES_SHOWN).join(", ")))
        };
        let (changes, jumps) = (&self.analysis.changes, &self.analysis.unconfirmed);
        let sentences = [
            Some(match ruling.decision {
                Decision::Passes => format!(
                    "The gate passes. No step in the last {latest} is worse by more than {allowance}."
                ),
                Decision::Undecided => "The gate cannot decide.".to_owned(),
                _ => "The gate fails.".to_owned(),
            }),
            ruling
                .is_incomplete
                .then(|| "The latest results hold errors, or cannot be read.".to_owned()),
            list(format!("Worse by more than {allowance}"), changes, &ruling.regressed),
            list(format!("Perhaps worse by more than {allowance}"), changes, &ruling.suspected),
            list("Worse in the last commit alone".to_owned(), jumps, &ruling.unconfirmed),
            ruling.is_too_short.then(|| {
                "The last commit's traces have too little history on its machine.".to_owned()
            }),
        ];
        Some(printable(&Vec::from_iter(sentences.into_iter().flatten()).join(" ")).into_owned())
    }
}
