use std::collections::HashSet;

use display_text::{first_few, printable};
use result_compare::{Comparison, Note, Ruling, Verdict};
use result_tracker::{Results, Secrets};
use schemars::JsonSchema;

const DOUBTS_SHOWN: usize = 5;

/// Results, and what was concluded from them, ready to be shown.
#[derive(Clone, Copy, Debug, JsonSchema)]
#[schemars(
    with = "crate::json::Document",
    description = "Results, and what was concluded from them."
)]
pub struct Report<'a> {
    pub(crate) candidate: &'a Results,
    pub(crate) baseline: Option<&'a Results>,
    pub(crate) comparison: Option<&'a Comparison>,
    pub(crate) ruling: Option<&'a Ruling>,
    pub(crate) advice: Option<&'a str>,
}

impl<'a> Report<'a> {
    /// Values with nothing to compare them with.
    pub fn of_one_side(results: &'a Results) -> Self {
        Self { candidate: results, baseline: None, comparison: None, ruling: None, advice: None }
    }

    /// `comparison` must be of these two sides, and `ruling` of that comparison.
    pub fn of_two_sides(
        baseline: &'a Results,
        candidate: &'a Results,
        comparison: &'a Comparison,
        ruling: Option<&'a Ruling>,
    ) -> Self {
        Self {
            candidate,
            baseline: Some(baseline),
            comparison: Some(comparison),
            ruling,
            advice: None,
        }
    }

    /// Adds a sentence on what to try next.
    pub fn with_advice(self, advice: Option<&'a str>) -> Self {
        Self { advice, ..self }
    }

    /// The places of the table's lines, with those first that most need attention: by the gate,
    /// by their verdict, and then, if there are more than fit, by the size of their change.
    pub(crate) fn by_attention(&self, room: usize) -> Vec<usize> {
        let Some(comparison) = self.comparison else {
            return (0..self.candidate.planned().len()).collect();
        };
        let rows = &comparison.rows;
        let charged =
            self.ruling.iter().flat_map(|ruling| ruling.suspected.iter().chain(&ruling.unjudged));
        let charged = HashSet::<&usize>::from_iter(charged);
        let size =
            |place: usize| rows[place].change.ratio.map_or(f64::INFINITY, |ratio| ratio.ln().abs());
        let mut places = Vec::from_iter(0..rows.len());
        if rows.len() > room {
            places.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
        }
        places.sort_by_key(|place| {
            let verdict = rows[*place].change.verdict;
            if charged.contains(place) { verdict.min(Verdict::Changed) } else { verdict }
        });
        places
    }

    /// Both sides' errors, each once. One that only one of two sides has starts with that side.
    pub fn errors(&self) -> Vec<String> {
        let sides = [self.baseline.unwrap_or(self.candidate), self.candidate];
        let [old, new] = sides.map(|side| HashSet::<&String>::from_iter(side.errors()));
        let mut seen = HashSet::new();
        let errors =
            sides.into_iter().flat_map(Results::errors).filter(|error| seen.insert(*error));
        let labelled = errors.map(|error| match (old.contains(error), new.contains(error)) {
            (true, true) => error.clone(),
            (true, false) => format!("Baseline: {error}"),
            (false, _) => format!("Candidate: {error}"),
        });
        // Only quoted output can hold a secret, and the file may be from a runner that masks none.
        let masked = labelled.map(|error| match error.split_once('\n') {
            Some((cause, output)) => format!("{cause}\n{}", Secrets::default().mask(output)),
            None => error,
        });
        masked.collect()
    }

    /// What weakens the comparison, each as a sentence without its full stop.
    pub fn warnings(&self) -> Vec<String> {
        let caveats = self.comparison.iter().flat_map(|comparison| &comparison.caveats);
        let warnings = caveats.map(ToString::to_string).chain(self.doubts());
        warnings.map(|warning| printable(&warning).into_owned()).collect()
    }

    /// Why the first few traces whose values are in doubt are so.
    fn doubts(&self) -> Vec<String> {
        let doubt = |name: String, doubt: &String| format!("{name} gets no verdict, since {doubt}");
        let doubts: Vec<String> = match self.comparison {
            Some(comparison) => (comparison.rows.iter())
                .filter_map(|row| match &row.note {
                    Some(Note::InDoubt(reason)) => Some(doubt(row.name(), reason)),
                    _ => None,
                })
                .collect(),
            None => (self.candidate.traces().iter())
                .filter_map(|series| {
                    Some(format!(
                        "{} is in doubt: {}",
                        series.name(),
                        series.remarks().doubt.as_ref()?
                    ))
                })
                .collect(),
        };
        first_few(doubts.iter(), DOUBTS_SHOWN)
    }
}
