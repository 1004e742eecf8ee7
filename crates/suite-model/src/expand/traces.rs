//! The part of the tree below a runnable: traces, groups of them, and totals.

use trace_extract::{Pattern, Rule, Trace};

use super::Expansion;
use super::scope::{Inherited, Scope, Unfilled};
use crate::node::Node;
use crate::typed::At;
use crate::{Processor, Runnable};

impl Expansion<'_> {
    /// Adds the members of a group, then its total. Returns the total's index.
    pub(super) fn add_group<'a>(
        &mut self,
        runnable: &mut Runnable,
        scope: &Scope<'a, '_>,
        members: impl Iterator<Item = &'a Node>,
    ) -> Option<usize> {
        let mut parts = Vec::new();
        let mut first_units = None;
        for member in members {
            if !self.may_enter(scope, member) {
                return None;
            }
            self.check_trace_keys(member);
            let inner = scope.enter(member);
            first_units.get_or_insert((inner.units, inner.has_units));
            parts.push(if member.has_tests {
                if scope.total && !inner.total {
                    let message = "this group has no total, so the total above it will always fail";
                    self.problems.warning(member.offset, message);
                }
                self.add_group(runnable, &inner, member.tests.iter())
            } else {
                self.add_leaf(runnable, &inner)
            });
        }
        let (units, has_units) = first_units?;
        if !scope.total || !self.spend(scope.trace_bytes() + units.len()) {
            return None;
        }
        let mut total = Trace::total(scope.graphs(), units.to_owned(), parts);
        if !has_units {
            total.assume_units();
        }
        Some(self.add(runnable, total, scope.offset))
    }

    pub(super) fn add_leaf(&mut self, runnable: &mut Runnable, scope: &Scope) -> Option<usize> {
        if !self.spend(scope.trace_bytes()) || scope.is_broken {
            return None;
        }
        let processor = scope.processor.map(|script| self.processor(runnable, script));
        let stddev =
            scope.stddev_regexp.as_ref().and_then(|own| self.pattern("stddev_regexp", own));
        let mut rule = Rule::new(self.value_pattern(scope)?);
        rule.default = scope.results_default;
        rule.stddev = stddev;
        rule.choice = scope.results_match;
        rule.skip = scope.results_skip;
        let mut trace = Trace::measured(scope.graphs(), scope.units.to_owned(), rule);
        if !scope.has_units {
            trace.assume_units();
        }
        let index = self.add(runnable, trace, scope.offset);
        if let Some(processor) = processor {
            self.processors[processor].traces.push(index);
        }
        Some(index)
    }

    pub(super) fn add_harness(&mut self, runnable: &mut Runnable, scope: &Scope) {
        runnable.read = self.read_all.or(scope.read);
        if let (Some(_), Some(script)) = (runnable.read, scope.processor) {
            let processor = self.processor(runnable, script);
            self.processors[processor].feeds_harness = true;
        }
    }

    /// Returns the script's index among the runnable's processors, adding it if it is new.
    fn processor(&mut self, runnable: &Runnable, script: &At<String>) -> usize {
        let path = runnable.folder.value.join(&script.value);
        self.spend(path.as_os_str().len());
        if let Some(index) = self.processors.get_index_of(&path) {
            return index;
        }
        let script = self.locate(path.clone(), script.offset);
        self.processors
            .insert(path, Processor { script, traces: Vec::new(), feeds_harness: false });
        self.processors.len() - 1
    }

    fn add(&mut self, runnable: &mut Runnable, trace: Trace, offset: usize) -> usize {
        let units = trace.units();
        match self.units.insert(trace.graphs().join("\0"), units.to_owned()) {
            None => {}
            Some(earlier) if earlier == units => self.problems.warning(
                offset,
                format_args!(
                    "there is already a trace {}; the values of both go into one list",
                    trace.name()
                ),
            ),
            Some(earlier) => self.problems.error(
                offset,
                format_args!(
                    "the trace {} is in {units:?} here, and in {earlier:?} above",
                    trace.name()
                ),
            ),
        }
        runnable.traces.push(trace);
        runnable.traces.len() - 1
    }

    fn value_pattern(&mut self, scope: &Scope) -> Option<Pattern> {
        match &scope.results_regexp {
            None => {
                let name = scope.graphs().join("/");
                self.problems.error(
                    scope.offset,
                    format_args!("the trace {name} needs a `results_regexp`, or `read`"),
                );
                None
            }
            Some(Inherited { offset, text: Ok(text) }) if text.contains("%s") => {
                let message = "`results_regexp` still has a %s at a trace; \
                               only the entries in `tests` below it fill that in";
                self.problems.error(*offset, message);
                None
            }
            Some(pattern) => self.pattern("results_regexp", pattern),
        }
    }

    fn pattern(&mut self, key: &str, inherited: &Inherited) -> Option<Pattern> {
        let message = match &inherited.text {
            Ok(text) => match Pattern::new(text) {
                Ok(pattern) => return Some(pattern),
                Err(cause) if text.len() > 200 => format!("bad `{key}`: {cause}"),
                Err(cause) => format!("bad `{key}` \"{text}\": {cause}"),
            },
            Err(Unfilled { cause, heir, used_by: None }) => {
                format!("`{heir}` cannot inherit this `{key}`: {cause}")
            }
            Err(Unfilled { heir, used_by: Some(parent), .. }) => format!(
                "`{heir}` cannot inherit this `{key}`: `{parent}` has used up the %s, \
                 so give `{parent}` a `{key}` of its own"
            ),
        };
        self.problems.error(inherited.offset, message);
        None
    }

    fn check_trace_keys(&mut self, trace: &Node) {
        if let Some(variant) = trace.variants.first() {
            self.problems
                .error(variant.offset, "`variants` cannot stand below the entry that has `main`");
        }
        for key in &trace.command_keys {
            let message =
                format_args!("`{}` has no effect below the entry that has `main`", key.value);
            self.problems.warning(key.offset, message);
        }
    }
}
