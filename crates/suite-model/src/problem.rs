use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use crate::location::Source;
use crate::{Location, limits};

/// Something wrong or doubtful in a suite, or in what it needs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Problem {
    /// How much it matters.
    pub severity: Severity,
    /// The cause, and where possible the cure.
    pub message: String,
    /// Where it is. Without one, the message names the file.
    pub location: Option<Location>,
}

/// How much a [`Problem`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// It has no bearing on results.
    Note,
    /// The suite runs, but perhaps not as its author meant.
    Warning,
    /// The suite cannot run.
    Error,
}

impl Problem {
    /// Describes a problem.
    pub fn new(severity: Severity, message: impl Into<String>, location: Option<Location>) -> Self {
        Self { severity, message: message.into(), location }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(formatter, "{location}: ")?;
        }
        formatter.write_str(&self.message)
    }
}

/// Gathers one file's problems.
pub(crate) struct Problems {
    pub(crate) source: Arc<Source>,
    list: Vec<Problem>,
    /// Variants visit the same text many times, and one report for a place is enough.
    seen: HashSet<(usize, u8)>,
    counts: [usize; 3],
}

impl Problems {
    pub(crate) fn new(source: Arc<Source>) -> Self {
        Self { source, list: Vec::new(), seen: HashSet::new(), counts: [0; 3] }
    }

    pub(crate) fn error(&mut self, offset: usize, message: impl fmt::Display) {
        self.add(Severity::Error, offset, &message);
    }

    pub(crate) fn warning(&mut self, offset: usize, message: impl fmt::Display) {
        self.add(Severity::Warning, offset, &message);
    }

    pub(crate) fn note(&mut self, offset: usize, message: impl fmt::Display) {
        self.add(Severity::Note, offset, &message);
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.counts[Severity::Error as usize] > 0
    }

    /// Returns the problems in the order of the file.
    pub(crate) fn finish(mut self) -> Vec<Problem> {
        self.list
            .sort_by_key(|problem| problem.location.as_ref().map_or(usize::MAX, Location::offset));
        self.list
    }

    fn add(&mut self, severity: Severity, offset: usize, message: &dyn fmt::Display) {
        let count = &mut self.counts[severity as usize];
        if *count > limits::PROBLEMS || !self.seen.insert((offset, severity as u8)) {
            return;
        }
        *count += 1;
        self.list.push(if *count > limits::PROBLEMS {
            let (path, limit) = (self.source.path.display(), limits::PROBLEMS);
            let message = format!("{path} has more problems like these than the {limit} shown");
            Problem::new(severity, message, None)
        } else {
            Problem::new(severity, message.to_string(), Some(self.source.at(offset)))
        });
    }
}
