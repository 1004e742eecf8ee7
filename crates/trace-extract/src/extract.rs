use crate::matcher::{Match, Matcher};
use crate::trace::Source;
use crate::value::{self, Fault, Value};
use crate::{Pattern, PatternError, Rule, Trace};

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
    /// Why the value may not be what the suite meant, so that no verdict should rest on it.
    pub doubt: Option<String>,
    /// The unit that followed the value, unless the pattern converts units.
    pub printed_unit: Option<PrintedUnit>,
    /// The benchmark's own standard deviation, as it printed it.
    pub stddev: Option<String>,
    /// Why there is no standard deviation, though the rule asks for one.
    pub stddev_error: Option<String>,
}

/// The unit that a benchmark printed after a value. Both texts are empty if there was none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PrintedUnit {
    /// A text that is the same for every spelling of the unit.
    pub key: String,
    /// The value's line.
    pub line: String,
}

impl<'a> Extractor<'a> {
    /// Prepares to read `traces`.
    pub fn new(traces: &'a [Trace]) -> Self {
        let searches = traces.iter().map(|trace| match &trace.source {
            Source::Output(rule) => Search::Output {
                rule,
                value: Matcher::of(&rule.value),
                stddev: rule.stddev.as_ref().map(Matcher::of),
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
                        match find_stddev(text, matcher.first(text, &should_stop)) {
                            Ok(found) => reading.stddev = found,
                            Err(fault) => reading.stddev_error = Some(fault.told(pattern, trace)),
                        }
                    }
                    value::find(trace, rule, value, text, &should_stop)
                        .map_err(|fault| fault.told(&rule.value, trace))
                }),
            };
            match value {
                Some(Ok(value)) => {
                    reading.value = Some(value.number);
                    reading.doubt = value.doubt;
                    reading.printed_unit = value.printed_unit;
                }
                Some(Err(error)) => reading.value_error = Some(error),
                None => {}
            }
            readings.push(reading);
        }
        readings
    }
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
            Self::OtherUnit(unit) => format!(
                "Regexp \"{pattern}\" returned the unit {unit:?}, which does not convert to {:?}, for test {name}.",
                trace.units()
            ),
        }
    }
}

fn find_stddev(
    text: &str,
    found: Result<Option<Match>, PatternError>,
) -> Result<Option<String>, Fault> {
    let found = found.map_err(Fault::Abandoned)?.ok_or(Fault::NoMatch)?;
    Ok(found.value.filter(|place| !place.is_empty()).map(|place| text[place].to_owned()))
}

fn total(
    trace: &Trace,
    parts: &[Option<usize>],
    earlier: &[Reading],
) -> Option<Result<Value, String>> {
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
            let number = (logarithms / values.len() as f64).exp().min(f64::MAX);
            let is_in_doubt = members().flatten().any(|member| member.doubt.is_some());
            let doubt = is_in_doubt.then(|| "one of its parts cannot be judged".to_owned());
            Ok(Value { number, doubt, printed_unit: None })
        }
    })
}
