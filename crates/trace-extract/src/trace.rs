use crate::{Choice, Pattern};

/// One named series of values, and how each run yields the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    graphs: Vec<String>,
    units: String,
    units_are_assumed: bool,
    pub(crate) source: Source,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    Output(Rule),
    Total(Vec<Option<usize>>),
}

/// How to find a value in a run's output.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rule {
    /// Finds the value.
    pub value: Pattern,
    /// How many matches to leave out at the start, as warm-up iterations.
    pub skip: u32,
    /// What to make of the other matches. With none, the first is the value, and is in doubt
    /// if a later one differs.
    pub choice: Option<Choice>,
    /// The value when the pattern does not match.
    pub default: Option<f64>,
    /// Finds a standard deviation that the benchmark computed itself.
    pub stddev: Option<Pattern>,
}

impl Rule {
    /// A rule with no default and no standard deviation.
    pub fn new(value: Pattern) -> Self {
        Self { value, skip: 0, choice: None, default: None, stddev: None }
    }
}

impl Trace {
    /// A trace that is read from the output.
    pub fn measured(graphs: Vec<String>, units: String, rule: Rule) -> Self {
        Self { graphs, units, units_are_assumed: false, source: Source::Output(rule) }
    }

    /// The geometric mean of a group, named `Total` below `group`. Each part is the index of an
    /// earlier trace in the same list, or `None` for a member that never has a value.
    pub fn total(mut group: Vec<String>, units: String, parts: Vec<Option<usize>>) -> Self {
        group.push("Total".to_owned());
        Self { graphs: group, units, units_are_assumed: false, source: Source::Total(parts) }
    }

    /// Marks its units as a default that nobody chose.
    pub fn assume_units(&mut self) {
        self.units_are_assumed = true;
    }

    /// Whether its units are only a default, and so do not say which way is better.
    pub fn units_are_assumed(&self) -> bool {
        self.units_are_assumed
    }

    /// The names from the suite's root down to this trace.
    pub fn graphs(&self) -> &[String] {
        &self.graphs
    }

    /// The graphs, joined by `/`.
    pub fn name(&self) -> String {
        self.graphs.join("/")
    }

    /// What the values count.
    pub fn units(&self) -> &str {
        &self.units
    }

    /// How the value is found. A total has no rule.
    pub fn rule(&self) -> Option<&Rule> {
        match &self.source {
            Source::Output(rule) => Some(rule),
            Source::Total(_) => None,
        }
    }
}
