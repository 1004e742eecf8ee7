use std::collections::HashSet;

use result_compare::{Comparison, Ruling};
use result_tracker::Results;
use schemars::JsonSchema;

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
}

impl<'a> Report<'a> {
    /// Values with nothing to compare them with.
    pub fn of_one_side(results: &'a Results) -> Self {
        Self { candidate: results, baseline: None, comparison: None, ruling: None }
    }

    /// `comparison` must be of these two sides, and `ruling` of that comparison.
    pub fn of_two_sides(
        baseline: &'a Results,
        candidate: &'a Results,
        comparison: &'a Comparison,
        ruling: Option<&'a Ruling>,
    ) -> Self {
        Self { candidate, baseline: Some(baseline), comparison: Some(comparison), ruling }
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
        labelled.collect()
    }

    /// What weakens the comparison, each as a sentence without its full stop.
    pub fn warnings(&self) -> Vec<String> {
        self.comparison
            .iter()
            .flat_map(|comparison| &comparison.caveats)
            .map(ToString::to_string)
            .collect()
    }
}
