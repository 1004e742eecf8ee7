//! What the gate ruled.

use display_text::{counted, first_few, printable};
use result_compare::Decision;
use result_history::Charge;
use result_report::as_given;

use crate::Report;
use crate::report::EVERY_TRACE;

const NAMES_SHOWN: usize = 5;

impl Report<'_> {
    /// Whether the gate passes, and if not, why: one line with no control characters.
    pub fn gate_line(&self) -> Option<String> {
        let gating = self.gating?;
        let (ruling, latest) = (gating.ruling, counted(gating.latest, "commit"));
        let has_one_allowance = gating.gate.exceptions.values().all(Option::is_none);
        let allowance =
            if has_one_allowance { as_given(gating.gate.allowance) } else { "allowed".to_owned() };
        let list = |what: String, names: Vec<String>| {
            (!names.is_empty())
                .then(|| format!("{what}: {}.", first_few(names.iter(), NAMES_SHOWN).join(", ")))
        };
        let name = |trace: &usize| self.history.traces[*trace].name.clone();
        let charged = |charges: &[Charge]| {
            let words = |it: &Charge| {
                format!(
                    "{} at {}",
                    it.trace.as_ref().map_or(EVERY_TRACE.to_owned(), name),
                    self.label_of(it.at)
                )
            };
            charges.iter().map(words).collect()
        };
        let slipped = if gating.gate.strict {
            "Not shown to be within"
        } else {
            "With no one step, worse by more than"
        };
        let sentences = [
            Some(match ruling.decision() {
                Decision::Passes => format!(
                    "The gate passes. No step in the last {latest} is worse by more than {allowance}."
                ),
                Decision::Undecided => "The gate cannot decide.".to_owned(),
                _ => "The gate fails.".to_owned(),
            }),
            ruling
                .is_incomplete
                .then(|| "The latest results hold errors, or cannot be read.".to_owned()),
            list(format!("Worse by more than {allowance}"), charged(&ruling.regressed)),
            list(format!("Perhaps worse by more than {allowance}"), charged(&ruling.suspected)),
            list("Worse in the last commit alone".to_owned(), charged(&ruling.unconfirmed)),
            list(format!("{slipped} {allowance}"), ruling.slipped.iter().map(name).collect()),
            list("No longer measured".to_owned(), ruling.vanished.iter().map(name).collect()),
            list(
                "These have no number, and may be the newest".to_owned(),
                self.history.strays.clone(),
            ),
            ruling.is_too_short.then(|| {
                "The last commit's traces have too little history on its machine.".to_owned()
            }),
        ];
        Some(printable(&Vec::from_iter(sentences.into_iter().flatten()).join(" ")).into_owned())
    }
}
