use crate::Pattern;

/// One named series of values, and how each run yields the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    graphs: Vec<String>,
    units: String,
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
    /// Finds the value. The first match wins.
    pub value: Pattern,
    /// The value when the pattern does not match.
    pub default: Option<f64>,
    /// Finds a standard deviation that the benchmark computed itself.
    pub stddev: Option<Pattern>,
}

impl Rule {
    /// A rule with no default and no standard deviation.
    pub fn new(value: Pattern) -> Self {
        Self { value, default: None, stddev: None }
    }
}

impl Trace {
    /// A trace that is read from the output.
    pub fn measured(graphs: Vec<String>, units: String, rule: Rule) -> Self {
        Self { graphs, units, source: Source::Output(rule) }
    }

    /// The geometric mean of a group, named `Total` below `group`. Each part is the index of an
    /// earlier trace in the same list, or `None` for a member that never has a value.
    pub fn total(mut group: Vec<String>, units: String, parts: Vec<Option<usize>>) -> Self {
        group.push("Total".to_owned());
        Self { graphs: group, units, source: Source::Total(parts) }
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
