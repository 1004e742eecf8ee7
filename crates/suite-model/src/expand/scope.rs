//! The settings in force at a node, after inheritance.

use std::borrow::Cow;
use std::time::Duration;

use harness_output::Format;
use trace_extract::{Choice, TemplateError, fill_template};

use crate::node::Node;
use crate::plan::DEFAULT_TIMEOUT;
use crate::typed::At;

pub(super) struct Scope<'a, 'parent> {
    /// The node that was entered last, and the scope around it.
    chain: Option<(&'a Node, &'parent Scope<'a, 'parent>)>,
    pub(super) offset: usize,
    pub(super) main: Option<&'a str>,
    pub(super) binary: Option<&'a At<String>>,
    pub(super) run_count: u32,
    pub(super) retry_count: u32,
    pub(super) timeout: Duration,
    pub(super) units: &'a str,
    pub(super) has_units: bool,
    pub(super) total: bool,
    pub(super) process_size: bool,
    pub(super) processor: Option<&'a At<String>>,
    pub(super) read: Option<Format>,
    pub(super) results_regexp: Option<Inherited<'a>>,
    pub(super) stddev_regexp: Option<Inherited<'a>>,
    pub(super) results_match: Option<Choice>,
    pub(super) results_skip: u32,
    pub(super) results_default: Option<f64>,
    pub(super) is_broken: bool,
    name_bytes: usize,
    argument_bytes: usize,
}

/// A pattern on its way down the tree. Each node that takes it from its parent fills in a `%s`.
#[derive(Clone)]
pub(super) struct Inherited<'a> {
    /// Where it was written.
    pub(super) offset: usize,
    /// A failure to fill it in matters only if a trace comes to need it.
    pub(super) text: Result<Cow<'a, str>, Unfilled<'a>>,
}

#[derive(Clone)]
pub(super) struct Unfilled<'a> {
    pub(super) cause: TemplateError,
    /// The node that could not take it.
    pub(super) heir: &'a str,
    /// The node above that had already used up the `%s`.
    pub(super) used_by: Option<&'a str>,
}

impl Default for Scope<'_, '_> {
    fn default() -> Self {
        Self {
            chain: None,
            offset: 0,
            main: None,
            binary: None,
            run_count: 10,
            retry_count: 4,
            timeout: DEFAULT_TIMEOUT,
            units: "score",
            has_units: false,
            total: false,
            process_size: false,
            processor: None,
            read: None,
            results_regexp: None,
            stddev_regexp: None,
            results_match: None,
            results_skip: 0,
            results_default: None,
            is_broken: false,
            name_bytes: 0,
            argument_bytes: 0,
        }
    }
}

impl<'a> Scope<'a, '_> {
    pub(super) fn enter<'parent>(&'parent self, node: &'a Node) -> Scope<'a, 'parent> {
        Scope {
            chain: Some((node, self)),
            offset: node.offset,
            main: node.main.as_deref().or(self.main),
            binary: node.binary.as_ref().or(self.binary),
            run_count: node.run_count.unwrap_or(self.run_count),
            retry_count: node.retry_count.unwrap_or(self.retry_count),
            timeout: node.timeout.unwrap_or(self.timeout),
            units: node.units.as_deref().unwrap_or(self.units),
            has_units: self.has_units || node.units.is_some(),
            total: node.total.unwrap_or(self.total),
            process_size: node.process_size.unwrap_or(self.process_size),
            processor: node.results_processor.as_ref().map_or(self.processor, Option::as_ref),
            // An entry with a pattern of its own is read by that.
            read: node.read.or(self.read.filter(|_| node.results_regexp.is_none())),
            results_regexp: match &node.results_regexp {
                Some(own) => Some(written(own)),
                None => self.hand_down(self.results_regexp.as_ref(), node),
            },
            stddev_regexp: match &node.stddev_regexp {
                Some(own) => own.as_ref().map(written),
                None => self.hand_down(self.stddev_regexp.as_ref(), node),
            },
            results_match: node.results_match.or(self.results_match),
            results_skip: node.results_skip.unwrap_or(self.results_skip),
            results_default: node.results_default.flatten(),
            is_broken: self.is_broken || node.is_broken,
            name_bytes: self.name_bytes + size_of::<String>() + node.name.len(),
            argument_bytes: self.argument_bytes + node.argument_bytes,
        }
    }

    /// A variant takes the pattern and the default of the node that it varies as they are written.
    pub(super) fn enter_variant<'parent>(
        &'parent self,
        variant: &'a Node,
        varied: &'a Node,
    ) -> Scope<'a, 'parent> {
        let mut scope = self.enter(variant);
        if let (None, Some(pattern)) = (&variant.results_regexp, &varied.results_regexp) {
            scope.results_regexp = Some(written(pattern));
        }
        scope.results_default = variant.results_default.or(varied.results_default).flatten();
        scope
    }

    /// The nodes from the root down to here.
    pub(super) fn nodes(&self) -> Vec<&'a Node> {
        let upward = std::iter::successors(self.chain, |(_, parent)| parent.chain);
        let mut nodes: Vec<&Node> = upward.map(|(node, _)| node).collect();
        nodes.reverse();
        nodes
    }

    pub(super) fn graphs(&self) -> Vec<String> {
        self.nodes().iter().map(|node| node.name.clone()).collect()
    }

    pub(super) fn pattern_bytes(&self) -> usize {
        let patterns = [&self.results_regexp, &self.stddev_regexp].into_iter().flatten();
        patterns.flat_map(|pattern| &pattern.text).map(|text| text.len()).sum()
    }

    pub(super) fn command_bytes(&self) -> usize {
        let binary = self.binary.map_or(0, |binary| binary.value.len());
        self.name_bytes + self.argument_bytes + self.main.map_or(0, str::len) + binary
    }

    pub(super) fn trace_bytes(&self) -> usize {
        self.name_bytes + self.pattern_bytes() + self.units.len()
    }

    fn hand_down(&self, pattern: Option<&Inherited<'a>>, heir: &'a Node) -> Option<Inherited<'a>> {
        let Inherited { offset, text } = pattern?;
        let text = text.as_ref().map_err(Unfilled::clone).and_then(|template| {
            fill_template(template, &heir.name).map(Cow::Owned).map_err(|cause| {
                let parent = self.chain.map(|(node, _)| node.name.as_str());
                let used_by = parent.filter(|_| matches!(template, Cow::Owned(_)));
                Unfilled { cause, heir: &heir.name, used_by }
            })
        });
        Some(Inherited { offset: *offset, text })
    }
}

fn written(pattern: &At<String>) -> Inherited<'_> {
    Inherited { offset: pattern.offset, text: Ok(Cow::Borrowed(&pattern.value)) }
}
