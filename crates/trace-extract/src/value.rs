//! One trace's value in one output, and any reason to doubt it.

use std::ops::ControlFlow;

use crate::matcher::{Match, Matcher};
use crate::surroundings::Surroundings;
use crate::unit::Unit;
use crate::{Choice, PatternError, PrintedUnit, Rule, Trace, parse_number};

pub(crate) struct Value {
    pub(crate) number: f64,
    pub(crate) doubt: Option<String>,
    pub(crate) printed_unit: Option<PrintedUnit>,
}

pub(crate) enum Fault {
    NoMatch,
    NotNumeric,
    NotFinite(f64),
    Abandoned(PatternError),
    /// The `unit` group caught this, which does not convert to the trace's units.
    OtherUnit(String),
}

pub(crate) fn find(
    trace: &Trace,
    rule: &Rule,
    matcher: &mut Matcher,
    text: &str,
    should_stop: &dyn Fn() -> bool,
) -> Result<Value, Fault> {
    let converts = rule.value.unit_group.is_some() && !trace.units_are_assumed();
    let mut matches = Matches {
        rule,
        text,
        stated: Unit::of(trace.units()),
        target: converts.then(|| Unit::of(trace.units())),
        to_skip: rule.skip,
        numbers: Vec::new(),
        first: None,
        doubt: None,
        fault: None,
    };
    let searched = matcher.each(text, should_stop, &mut |found| matches.add(found));
    match searched {
        Ok(()) => {}
        Err(cause) if rule.choice.is_none() && matches.first.is_some() => {
            matches.doubt = Some(format!("the search for other matches was abandoned: {cause}"));
        }
        Err(cause) => return Err(Fault::Abandoned(cause)),
    }
    matches.into_value()
}

/// The matches so far.
struct Matches<'a> {
    rule: &'a Rule,
    text: &'a str,
    /// The trace's own.
    stated: Unit,
    /// What to convert to, if the pattern captures the unit.
    target: Option<Unit>,
    to_skip: u32,
    numbers: Vec<f64>,
    first: Option<Surroundings<'a>>,
    doubt: Option<String>,
    fault: Option<Fault>,
}

impl Matches<'_> {
    fn add(&mut self, found: Match) -> ControlFlow<()> {
        if self.to_skip > 0 {
            self.to_skip -= 1;
            return ControlFlow::Continue(());
        }
        // Unless the rule makes a choice, later matches are only held against the first.
        let is_only_checked = self.rule.choice.is_none() && self.first.is_some();
        let (number, place) = match self.read(&found) {
            Ok(read) => read,
            Err(_) if is_only_checked => return ControlFlow::Continue(()),
            Err(fault) => {
                self.fault = Some(fault);
                return ControlFlow::Break(());
            }
        };
        let place = Surroundings::of(self.text, place);
        if self.doubt.is_none() {
            self.doubt = self.doubt_about(number, &place);
        }
        if !is_only_checked {
            self.numbers.push(number);
        }
        self.first.get_or_insert(place);
        let is_done = match self.rule.choice {
            None => self.doubt.is_some(),
            Some(choice) => choice == Choice::First,
        };
        if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn read(&self, found: &Match) -> Result<(f64, std::ops::Range<usize>), Fault> {
        let place = found.value.clone().ok_or(Fault::NoMatch)?;
        let mut number = parse_number(&self.text[place.clone()]).ok_or(Fault::NotNumeric)?;
        let printed = found.unit.clone().map_or("", |unit| self.text[unit].trim());
        if let Some(target) = &self.target
            && !printed.is_empty()
        {
            let factor = Unit::of(printed).factor_to(target);
            number *= factor.ok_or_else(|| Fault::OtherUnit(printed.to_owned()))?;
        }
        if number.is_finite() { Ok((number, place)) } else { Err(Fault::NotFinite(number)) }
    }

    fn doubt_about(&self, number: f64, place: &Surroundings) -> Option<String> {
        if place.is_part_of_a_number(self.rule.value.as_str()) {
            let (value, line) = (place.value(), place.line());
            return Some(format!("the pattern takes only {value} of the number in {line:?}"));
        }
        if place.unit().is_some_and(|unit| unit.is_inverse_of(&self.stated)) {
            return Some(format!("the suite's `units` are not those of {:?}", place.line()));
        }
        let first = self.first.as_ref()?;
        if self.target.is_none() && first.unit() != place.unit() {
            let (first, line) = (first.line(), place.line());
            Some(format!(
                "the printed unit changes from {first:?} to {line:?}; capture it in a group named `unit`"
            ))
        } else if self.rule.choice.is_none() && number != self.numbers[0] {
            let (first, line) = (first.line(), place.line());
            Some(format!(
                "the pattern matches both {first:?} and {line:?}; say which to take with `results_match`"
            ))
        } else {
            None
        }
    }

    fn into_value(self) -> Result<Value, Fault> {
        let first = match (self.fault, self.first) {
            (None, Some(first)) => first,
            (None | Some(Fault::NoMatch), None) => {
                let number = self.rule.default.ok_or(Fault::NoMatch)?;
                let doubt = "the pattern found nothing, and a `results_default` is no measurement";
                return Ok(Value { number, doubt: Some(doubt.to_owned()), printed_unit: None });
            }
            (Some(fault), _) => return Err(fault),
        };
        let number = self.rule.choice.unwrap_or(Choice::First).apply(self.numbers);
        if !number.is_finite() {
            return Err(Fault::NotFinite(number));
        }
        let printed_unit = self.target.is_none().then(|| match first.any_unit() {
            Some((unit, line)) => PrintedUnit { key: unit.key(), line: line.to_owned() },
            None => PrintedUnit::default(),
        });
        Ok(Value { number, doubt: self.doubt, printed_unit })
    }
}
