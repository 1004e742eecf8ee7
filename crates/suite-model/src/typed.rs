//! A key's value as the type that the key needs. A wrong one is reported, and reads as `None`.

use std::time::Duration;

use harness_output::Format;
use trace_extract::Choice;

use crate::problem::Problems;
use crate::syntax::{Kind, Member, Value};

/// A value, and its offset in the file.
#[derive(Clone, Copy)]
pub(crate) struct At<T> {
    pub(crate) value: T,
    pub(crate) offset: usize,
}

/// Reads the value of one member.
pub(crate) struct Typed<'a> {
    key: String,
    value: Value,
    problems: &'a mut Problems,
}

impl<'a> Typed<'a> {
    pub(crate) fn new(member: Member, problems: &'a mut Problems) -> Self {
        Self { key: member.key, value: member.value, problems }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.value.kind, Kind::Null)
    }

    pub(crate) fn is_off(&self) -> bool {
        matches!(self.value.kind, Kind::Null | Kind::Bool(false))
    }

    pub(crate) fn text(self) -> Option<At<String>> {
        match self.value.kind {
            Kind::Text(text) => Some(At { value: text, offset: self.value.offset }),
            _ => self.refuse("text, in quotes"),
        }
    }

    /// Text that becomes a path or an argument, which the system ends at a NUL.
    pub(crate) fn argument(self) -> Option<At<String>> {
        match &self.value.kind {
            Kind::Text(text) if text.contains('\0') => self.refuse("text without a NUL character"),
            _ => self.text(),
        }
    }

    pub(crate) fn arguments(mut self) -> Vec<At<String>> {
        let key = self.key.clone();
        (self.take_items("a list of texts, like [\"a\", \"b\"]").into_iter())
            .filter_map(|value| {
                Typed { key: key.clone() + "[]", value, problems: self.problems }.argument()
            })
            .collect()
    }

    pub(crate) fn list(mut self) -> Vec<Value> {
        self.take_items("a list")
    }

    /// Like a list of texts, except that Python's `in` also makes one text work.
    pub(crate) fn names(self) -> Vec<At<String>> {
        match &self.value.kind {
            Kind::Text(text) => (text.split([',', ' ']))
                .map(|name| At { value: name.to_owned(), offset: self.value.offset })
                .collect(),
            _ => self.arguments(),
        }
    }

    pub(crate) fn truth(self) -> Option<bool> {
        match &self.value.kind {
            Kind::Null => Some(false),
            Kind::Bool(truth) => Some(*truth),
            Kind::Number(number) => Some(*number != 0.0),
            // Python takes any text for true, so only these have a single reading.
            Kind::Text(text)
                if ["true", "yes", "on", "1"].contains(&text.to_lowercase().as_str()) =>
            {
                Some(true)
            }
            _ => self.refuse("true or false, without quotes"),
        }
    }

    pub(crate) fn choice(self) -> Option<Choice> {
        for (name, choice) in Choice::BY_NAME {
            if matches!(&self.value.kind, Kind::Text(text) if text == name) {
                return Some(choice);
            }
        }
        self.refuse(&format!("one of {}", Choice::BY_NAME.map(|(name, _)| name).join(", ")))
    }

    pub(crate) fn format(self) -> Option<Format> {
        let known = match &self.value.kind {
            Kind::Text(text) => text.parse().ok(),
            _ => None,
        };
        known.or_else(|| {
            self.refuse(&format!("one of {}", Vec::from_iter(Format::names()).join(", ")))
        })
    }

    /// Names and values for the environment. `null` removes a variable.
    pub(crate) fn variables(mut self) -> Vec<(String, Option<String>)> {
        let Kind::Object(members) = &mut self.value.kind else {
            self.report("an object, like {\"THREADS\": \"4\"}");
            return Vec::new();
        };
        let mut variables = Vec::new();
        for member in std::mem::take(members) {
            let name = member.key.clone();
            if name.is_empty() || name.contains(['=', '\0']) {
                self.problems.error(member.offset, format_args!("{name:?} cannot name a variable"));
            }
            let value = match member.value.kind {
                Kind::Null => None,
                Kind::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
                    Some(number.to_string())
                }
                // `3.10` and `true` would not arrive as they were written.
                _ => Typed::new(member, self.problems).argument().map(|text| text.value),
            };
            variables.push((name, value));
        }
        variables
    }

    /// Any count below 1 means one run.
    pub(crate) fn run_count(self) -> Option<u32> {
        match self.value.kind {
            Kind::Number(number) if number < 1.0 && number.fract() == 0.0 => Some(1),
            _ => self.count(),
        }
    }

    pub(crate) fn count(self) -> Option<u32> {
        match self.value.kind {
            Kind::Number(number) if f64::from(number as u32) == number => Some(number as u32),
            _ => self.refuse("a whole number from 0 to 4294967295"),
        }
    }

    pub(crate) fn seconds(self) -> Option<Duration> {
        match self.value.kind {
            Kind::Null => Some(Duration::ZERO),
            Kind::Number(seconds) if (0.0..=1e15).contains(&seconds) => {
                Some(Duration::from_secs_f64(seconds))
            }
            _ => self.refuse("a number of seconds"),
        }
    }

    pub(crate) fn number(self) -> Option<f64> {
        let number = match &self.value.kind {
            Kind::Null => return None,
            Kind::Number(number) => Some(*number),
            Kind::Text(text) => trace_extract::parse_number(text),
            _ => None,
        };
        number.filter(|number| number.is_finite()).or_else(|| self.refuse("a finite number"))
    }

    fn take_items(&mut self, expected: &str) -> Vec<Value> {
        if let Kind::List(items) = &mut self.value.kind {
            return std::mem::take(items);
        }
        self.report(expected);
        Vec::new()
    }

    fn refuse<T>(mut self, expected: &str) -> Option<T> {
        self.report(expected);
        None
    }

    fn report(&mut self, expected: &str) {
        let subject = match self.key.strip_suffix("[]") {
            Some(key) => format!("each item of `{key}`"),
            None => format!("`{}`", self.key),
        };
        let found = self.value.describe();
        self.problems
            .error(self.value.offset, format_args!("{subject} must be {expected}, not {found}"));
    }
}
