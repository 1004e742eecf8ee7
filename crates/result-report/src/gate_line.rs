//! What the gate ruled, and what would decide it if it could not.

use display_text::{counted, first_few, printable};
use result_compare::{Decision, Note, Row, Ruling};

use crate::Report;
use crate::number::as_given;

const NAMES_SHOWN: usize = 5;

impl Report<'_> {
    /// Whether the gate does not pass, or passes a trace whose interval allows a regression.
    pub fn gate_has_doubts(&self) -> bool {
        self.ruling.is_some_and(|ruling| !ruling.passes() || !ruling.unproven.is_empty())
    }

    /// Whether the gate passes, and if not, why: one line with no control characters.
    pub fn gate_line(&self) -> Option<String> {
        let (ruling, rows) = (self.ruling?, &self.comparison?.rows[..]);
        let has_one_allowance = ruling.gate.exceptions.values().all(Option::is_none);
        let allowance =
            if has_one_allowance { as_given(ruling.gate.allowance) } else { "allowed".to_owned() };
        let list = |what: String, charged: &[usize]| {
            let names =
                charged.iter().map(|&row| printable(&self.label_of(&rows[row])).into_owned());
            (!charged.is_empty())
                .then(|| format!("{what}: {}.", first_few(names, NAMES_SHOWN).join(", ")))
        };
        let unproven =
            list(format!("The intervals allow more than {allowance} for"), &ruling.unproven);
        let (in_doubt, undirected): (Vec<usize>, Vec<usize>) = ruling
            .unjudged
            .iter()
            .partition(|&&row| matches!(rows[row].note, Some(Note::InDoubt(_))));

        let (failing, worse): (Vec<usize>, Vec<usize>) =
            ruling.regressed.iter().partition(|&&row| rows[row].fails_more_often());

        let decision = ruling.decision();
        let sentences = match decision {
            Decision::Passes if unproven.is_none() => {
                vec![Some(format!("The gate passes. No trace is worse by more than {allowance}."))]
            }
            Decision::Passes => {
                vec![Some(format!("The gate passes. No trace seems worse by more than {allowance}.")), unproven]
            }
            _ => vec![
                Some(if decision == Decision::Undecided { "The gate cannot decide." } else { "The gate fails." }.to_owned()),
                list(format!("Worse by more than {allowance}"), &worse),
                list("Crashing or timing out more often".to_owned(), &failing),
                list("Missing".to_owned(), &ruling.missing).or_else(|| unfit(ruling)),
                list(format!("Seemingly worse by more than {allowance}, but among so many tests that is unproven"), &ruling.suspected),
                unproven.filter(|_| ruling.gate.strict),
                more_runs(ruling, rows).filter(|_| decision == Decision::Undecided),
                list("Changed, with no units that say which way is better".to_owned(), &undirected)
                    .map(|list| list + " Give the suite `units`, or use --lower-is-better or --higher-is-better."),
                list("In doubt".to_owned(), &in_doubt)
                    .map(|list| list + " Fix what the notes name, or use --gate-skip."),
            ],
        };
        Some(Vec::from_iter(sentences.into_iter().flatten()).join(" "))
    }
}

fn unfit(ruling: &Ruling) -> Option<String> {
    match ruling.unfit.first() {
        Some(caveat) => Some(format!("It cannot judge, since {caveat}.")),
        None => (ruling.compared == 0).then(|| "There are no traces to compare.".to_owned()),
    }
}

fn more_runs(ruling: &Ruling, rows: &[Row]) -> Option<String> {
    let mut open =
        ruling.suspected.iter().chain(ruling.unproven.iter().filter(|_| ruling.gate.strict));
    match ruling.runs_to_decide {
        Some(runs @ ..10_000) => Some(format!(
            "About {} would decide it; a gate goes on up to --max-runs.",
            counted(runs.next_multiple_of(10), "run")
        )),
        Some(_) => {
            Some("An estimate is too near its allowance for more runs to decide it.".to_owned())
        }
        None if open.any(|&row| rows[row].change.p_value.is_none()) => {
            Some("A trace needs several runs to be judged; or use --gate-skip.".to_owned())
        }
        None => None,
    }
}
