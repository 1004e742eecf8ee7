use std::collections::HashSet;

use display_text::{first_few, printable};
use result_compare::{Comparison, Explanation, Note, Ruling, Verdict};
use result_tracker::{Results, Secrets};
use schemars::JsonSchema;

use crate::Section;

const DOUBTS_SHOWN: usize = 5;

/// Results, and what was concluded from them, ready to be shown.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(
    with = "crate::json::Document",
    description = "Results, and what was concluded from them."
)]
pub struct Report<'a> {
    /// There is at least one. Of several, the first is the baseline.
    pub(crate) sides: Vec<&'a Results>,
    /// For each side, any name that it was given.
    names: Vec<Option<&'a str>>,
    pub(crate) comparison: Option<&'a Comparison>,
    pub(crate) ruling: Option<&'a Ruling>,
    pub(crate) advice: Option<&'a str>,
    pub(crate) explanations: &'a [Explanation],
    pub(crate) conclusion: Option<&'a Section>,
}

impl<'a> Report<'a> {
    /// Values with nothing to compare them with.
    pub fn of_one_side(results: &'a Results) -> Self {
        Self::new(vec![results])
    }

    /// `comparison` must be of these two sides, and `ruling` of that comparison.
    pub fn of_two_sides(
        baseline: &'a Results,
        candidate: &'a Results,
        comparison: &'a Comparison,
        ruling: Option<&'a Ruling>,
    ) -> Self {
        Self::of_sides(baseline, &[candidate], comparison, ruling)
    }

    /// The same, for any number of candidates.
    pub fn of_sides(
        baseline: &'a Results,
        candidates: &[&'a Results],
        comparison: &'a Comparison,
        ruling: Option<&'a Ruling>,
    ) -> Self {
        Self {
            comparison: Some(comparison),
            ruling,
            ..Self::new([&[baseline], candidates].concat())
        }
    }

    fn new(sides: Vec<&'a Results>) -> Self {
        let name = |side: &&'a Results| side.origins().first()?.side.as_deref();
        Self {
            names: sides.iter().map(name).collect(),
            sides,
            comparison: None,
            ruling: None,
            advice: None,
            explanations: &[],
            conclusion: None,
        }
    }

    /// Adds a sentence on what to try next.
    pub fn with_advice(self, advice: Option<&'a str>) -> Self {
        Self { advice, ..self }
    }

    /// Calls the sides by these names, in order, whatever their results say.
    pub fn with_names(mut self, names: &'a [String]) -> Self {
        self.names.iter_mut().zip(names).for_each(|(own, name)| *own = Some(name));
        self
    }

    /// Adds the functions whose costs moved.
    pub fn with_explanations(self, explanations: &'a [Explanation]) -> Self {
        Self { explanations, ..self }
    }

    /// Adds the answer that the comparison led to. It follows the table in a text, and leads a page
    /// or Markdown. JSON leaves it out.
    pub fn with_conclusion(self, conclusion: &'a Section) -> Self {
        Self { conclusion: Some(conclusion), ..self }
    }

    /// Whether no side has a trace.
    pub fn is_empty(&self) -> bool {
        self.sides.iter().all(|side| side.planned().is_empty())
    }

    pub(crate) fn last_side(&self) -> &'a Results {
        self.sides[self.sides.len() - 1]
    }

    pub(crate) fn has_several_candidates(&self) -> bool {
        self.sides.len() > 2
    }

    /// What the side at this place is called. The baseline's place is 0.
    pub fn name_of(&self, side: usize) -> String {
        match (self.names.get(side).copied().flatten(), side) {
            (Some(name), _) => name.to_owned(),
            (None, 0) => "baseline".to_owned(),
            (None, _) if self.has_several_candidates() => format!("candidate {side}"),
            (None, _) => "candidate".to_owned(),
        }
    }

    /// A sentence that says what the table's columns stand for, if the sides have names.
    pub(crate) fn legend(&self) -> Option<String> {
        let described = |side: usize| {
            let revision = self.sides[side].origins().first().and_then(|it| it.revision.as_ref());
            let name = self.names[side]?;
            Some(match revision.filter(|it| !it.is_modified).and_then(|it| it.subject.as_ref()) {
                Some(subject) => format!("{name} ({subject})"),
                None => name.to_owned(),
            })
        };
        let sentence = match self.sides.len() {
            1 => return None,
            2 => format!("The baseline is {}, and the candidate {}.", described(0)?, described(1)?),
            _ => format!("The baseline is {}.", described(0)?),
        };
        Some(printable(&sentence).into_owned())
    }

    /// The ranking, and then the explanations.
    pub(crate) fn sections(&self) -> Vec<Section> {
        let ranking = self.comparison.and_then(|comparison| comparison.ranking.as_ref());
        let ranking = ranking.map(|ranking| Section::of_ranking(ranking, self));
        ranking.into_iter().chain(self.explanations.iter().map(Section::of_explanation)).collect()
    }

    /// The places of the table's lines, with those first that most need attention: by the gate,
    /// by their verdict, and then, if there are more than fit, by the size of their change.
    pub(crate) fn by_attention(&self, room: usize) -> Vec<usize> {
        let Some(comparison) = self.comparison else {
            return (0..self.last_side().planned().len()).collect();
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

    /// All sides' errors, each once. One that not all have starts with the first side that does.
    pub fn errors(&self) -> Vec<String> {
        let sets = Vec::from_iter(
            self.sides.iter().map(|side| HashSet::<&String>::from_iter(side.errors())),
        );
        let (mut seen, mut labelled) = (HashSet::new(), Vec::new());
        for (side, results) in self.sides.iter().enumerate() {
            for error in results.errors().iter().filter(|error| seen.insert(*error)) {
                labelled.push(match side {
                    _ if sets.iter().all(|set| set.contains(error)) => error.clone(),
                    _ if self.has_several_candidates() => {
                        format!("{}: {error}", self.name_of(side))
                    }
                    0 => format!("Baseline: {error}"),
                    _ => format!("Candidate: {error}"),
                });
            }
        }
        // Only quoted output can hold a secret, and the file may be from a runner that masks none.
        let masked = labelled.into_iter().map(|error| match error.split_once('\n') {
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
        let mut doubts: Vec<String> = match self.comparison {
            Some(comparison) => (comparison.rows.iter())
                .filter_map(|row| match &row.note {
                    Some(Note::InDoubt(reason)) => Some(doubt(row.name(), reason)),
                    _ => None,
                })
                .collect(),
            None => (self.last_side().traces().iter())
                .filter_map(|series| {
                    Some(format!(
                        "{} is in doubt: {}",
                        series.name(),
                        series.remarks().doubt.as_ref()?
                    ))
                })
                .collect(),
        };
        doubts.dedup();
        first_few(doubts.iter(), DOUBTS_SHOWN)
    }
}
