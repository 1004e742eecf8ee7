//! One file of a history, reduced to what steps are found in.

use std::sync::Arc;

use result_compare::trimmed_mean;
use result_tracker::{Machine, Results, Revision};

use crate::names::{Name, hash_in, is_hash};

/// One file's results, with one value for each trace.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The file's name.
    pub file: String,
    /// The commit that it measured, if that is known.
    pub revision: Option<Revision>,
    /// Whether the file itself gave that.
    pub(crate) records_revision: bool,
    pub(crate) name: Name,
    pub(crate) recipe: Vec<String>,
    pub(crate) errors: usize,
    /// Its processor and cores, where it says.
    pub(crate) hardware: String,
    /// Empty if it does not say, or ran on several.
    pub(crate) host: String,
    /// The name of its side, if parameters made that, or else a label that keeps it apart.
    pub(crate) variant: String,
    pub(crate) points: Vec<Point>,
    /// How many traces were left out because their values are in doubt.
    pub(crate) doubts: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Point {
    /// Its trace's name, a NUL, and its units. A history has millions of points, which share these.
    pub(crate) key: Arc<str>,
    pub(crate) value: f64,
    /// The standard error of that, as a fraction of it.
    pub(crate) error: f32,
    pub(crate) units_are_assumed: bool,
    pub(crate) ran_together: bool,
}

impl Entry {
    /// Sums up `results`, which are in the file of this name.
    pub fn new(file: String, results: &Results) -> Self {
        let origins = results.origins();
        let first = origins.first().cloned().unwrap_or_default();
        let fact = |label: &str| {
            first.machine.facts.iter().find(|(own, _)| own == label).map(|(_, it)| it.clone())
        };
        let hardware =
            [fact(Machine::CPU), fact(Machine::CORES).map(|cores| format!("{cores} cores"))];
        let has_one_host = origins.iter().all(|origin| origin.machine.host == first.machine.host);

        let (mut points, mut doubts) = (Vec::new(), 0);
        for series in results.traces() {
            if series.remarks().doubt.is_some() {
                doubts += 1;
                continue;
            }
            let (value, error) = trimmed_mean(series.values()).unwrap_or((series.values()[0], 0.0));
            let error = (error / value.abs()) as f32;
            points.push(Point {
                key: format!("{}\0{}", series.name(), series.units().replace('\0', "")).into(),
                value: if value.is_finite() { value } else { series.values()[0] },
                error: if error.is_finite() { error } else { 0.0 },
                units_are_assumed: series.remarks().units_are_assumed,
                ran_together: results
                    .runnable_of(series.graphs())
                    .is_some_and(|it| it.ran_together),
            });
        }
        Self {
            name: Name { hash: hash_in(&file).map(str::to_owned), ..Name::default() },
            records_revision: first.revision.is_some(),
            file,
            errors: results.errors().len(),
            hardware: Vec::from_iter(hardware.into_iter().flatten()).join(", "),
            host: if has_one_host { first.machine.host } else { String::new() },
            variant: first.side.filter(|_| !first.parameters.is_empty()).unwrap_or_default(),
            revision: first.revision,
            recipe: first.recipe,
            points,
            doubts,
        }
    }

    /// What may be its commit's hash, if it has no date to be ordered by: the one that it records,
    /// or else a word of its file's name.
    pub fn undated_hash(&self) -> Option<&str> {
        match &self.revision {
            Some(revision) => Some(revision.commit.as_str())
                .filter(|_| is_hash(&revision.commit) && revision.date.is_none()),
            None => self.name.hash.as_deref(),
        }
    }

    /// Its revision, if that is a number or a version that git does not know.
    pub(crate) fn build_number(&self) -> Option<&str> {
        let name = &self.revision.as_ref().filter(|it| it.date.is_none())?.commit;
        (!is_hash(name) && name.contains(|it: char| it.is_ascii_digit())).then_some(name)
    }

    /// The same for the files of one build.
    pub(crate) fn build(&self) -> String {
        match &self.revision {
            Some(revision) => revision.commit.clone(),
            None if self.name.order.is_empty() => self.file.clone(),
            None => format!("{:?} {:?}", self.name.order, self.name.hash),
        }
    }
}
