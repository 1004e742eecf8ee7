use crate::matcher::{Found, Matcher};
use crate::trace::Source;
use crate::translate::Mode;
use crate::{Pattern, PatternError, Rule, Trace, parse_number};

/// Reads a list of traces from one output after another. It holds their compiled patterns.
pub struct Extractor<'a> {
    traces: &'a [Trace],
    searches: Vec<Search<'a>>,
}

impl std::fmt::Debug for Extractor<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Extractor").field("traces", &self.traces).finish_non_exhaustive()
    }
}

enum Search<'a> {
    Output { rule: &'a Rule, value: Matcher<'a>, stddev: Option<Matcher<'a>> },
    Total(&'a [Option<usize>]),
}

/// What one output says of one trace. The errors are worded as V8's runner words them.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    /// The value, which is finite.
    pub value: Option<f64>,
    /// Why there is no value.
    pub value_error: Option<String>,
    /// The benchmark's own standard deviation, as it printed it.
    pub stddev: Option<String>,
    /// Why there is no standard deviation, though the rule asks for one.
    pub stddev_error: Option<String>,
}

impl<'a> Extractor<'a> {
    /// Prepares to read `traces`.
    pub fn new(traces: &'a [Trace]) -> Self {
        let matcher = |pattern: &'a Pattern| Matcher::new(pattern.as_str(), Mode::Search);
        let searches = traces.iter().map(|trace| match &trace.source {
            Source::Output(rule) => Search::Output {
                rule,
                value: matcher(&rule.value),
                stddev: rule.stddev.as_ref().map(matcher),
            },
            Source::Total(parts) => Search::Total(parts),
        });
        Self { traces, searches: searches.collect() }
    }

    /// Returns a reading for each trace, in order.
    pub fn read(&mut self, output: &str) -> Vec<Reading> {
        self.read_each(|_| Some(output), || false)
    }

    /// Like [`read`](Self::read), with a text of its own for the trace at each index. A trace
    /// with no text gets an empty reading, and so does a total that needs it. A search that has taken a
    /// second is abandoned once `should_stop` says so.
    pub fn read_each<'text>(
        &mut self,
        text_for: impl Fn(usize) -> Option<&'text str>,
        should_stop: impl Fn() -> bool,
    ) -> Vec<Reading> {
        let mut readings = Vec::with_capacity(self.traces.len());
        for (index, (trace, search)) in self.traces.iter().zip(&mut self.searches).enumerate() {
            let mut reading = Reading::default();
            let value = match search {
                Search::Total(parts) => total(trace, parts, &readings),
                Search::Output { rule, value, stddev } => text_for(index).map(|text| {
                    if let (Some(pattern), Some(matcher)) = (&rule.stddev, stddev) {
                        match find_stddev(matcher.find(text, &should_stop)) {
                            Ok(found) => reading.stddev = found,
                            Err(fault) => reading.stddev_error = Some(fault.told(pattern, trace)),
                        }
                    }
                    find_value(value.find(text, &should_stop), rule)
                        .map_err(|fault| fault.told(&rule.value, trace))
                }),
            };
            match value {
                Some(Ok(value)) => reading.value = Some(value),
                Some(Err(error)) => reading.value_error = Some(error),
                None => {}
            }
            readings.push(reading);
        }
        readings
    }
}

enum Fault {
    NoMatch,
    NotNumeric,
    NotFinite(f64),
    Abandoned(PatternError),
}

impl Fault {
    fn told(self, pattern: &Pattern, trace: &Trace) -> String {
        let (pattern, name) = (pattern.as_str(), trace.name());
        match self {
            Self::NoMatch => format!("Regexp \"{pattern}\" did not match for test {name}."),
            Self::NotNumeric => {
                format!("Regexp \"{pattern}\" returned a non-numeric for test {name}.")
            }
            Self::NotFinite(value) => {
                format!(
                    "Regexp \"{pattern}\" returned {value}, not a finite number, for test {name}."
                )
            }
            Self::Abandoned(cause) => {
                format!("Regexp \"{pattern}\" was abandoned for test {name}: {cause}.")
            }
        }
    }
}

fn find_value(found: Result<Found, PatternError>, rule: &Rule) -> Result<f64, Fault> {
    let value = match found.map_err(Fault::Abandoned)? {
        Found::Match(Some(text)) => parse_number(text).ok_or(Fault::NotNumeric)?,
        Found::Match(None) | Found::Nothing => rule.default.ok_or(Fault::NoMatch)?,
    };
    if value.is_finite() { Ok(value) } else { Err(Fault::NotFinite(value)) }
}

fn find_stddev(found: Result<Found, PatternError>) -> Result<Option<String>, Fault> {
    match found.map_err(Fault::Abandoned)? {
        Found::Match(text) => Ok(text.filter(|text| !text.is_empty()).map(str::to_owned)),
        Found::Nothing => Err(Fault::NoMatch),
    }
}

fn total(
    trace: &Trace,
    parts: &[Option<usize>],
    earlier: &[Reading],
) -> Option<Result<f64, String>> {
    let members = || parts.iter().map(|part| part.and_then(|index| earlier.get(index)));
    if members().flatten().any(|member| member.value.is_none() && member.value_error.is_none()) {
        return None;
    }
    let group = || trace.graphs()[..trace.graphs().len() - 1].join("/");
    let values: Option<Vec<f64>> = members().map(|member| member?.value).collect();
    Some(match values.filter(|values| !values.is_empty()) {
        None => Err(format!(
            "Not all traces have produced results. Can not compute total for {}.",
            group()
        )),
        Some(values) if values.iter().any(|&value| value <= 0.0) => Err(format!(
            "A result is zero or negative, so there is no geometric mean. \
             Can not compute total for {}.",
            group()
        )),
        Some(values) => {
            let logarithms: f64 = values.iter().map(|value| value.ln()).sum();
            Ok((logarithms / values.len() as f64).exp().min(f64::MAX))
        }
    })
}
