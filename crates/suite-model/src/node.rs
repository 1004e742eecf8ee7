//! The suite's tree with each key typed, for one architecture. Nothing is inherited yet.

use std::time::Duration;

use harness_output::Format;
use trace_extract::Choice;

use crate::problem::Problems;
use crate::syntax::{Kind, Member, Value};
use crate::typed::{At, Typed};
use crate::{Arch, keys};

#[derive(Default)]
pub(crate) struct Node {
    pub(crate) offset: usize,
    pub(crate) name: String,
    pub(crate) has_owners: bool,
    pub(crate) path: Vec<At<String>>,
    pub(crate) flags: Vec<At<String>>,
    pub(crate) test_flags: Vec<At<String>>,
    pub(crate) resources: Vec<At<String>>,
    /// A variable with no value is removed.
    pub(crate) env: Vec<(String, Option<String>)>,
    /// The memory in those five lists.
    pub(crate) argument_bytes: usize,
    pub(crate) main: Option<String>,
    pub(crate) binary: Option<At<String>>,
    pub(crate) run_count: Option<u32>,
    pub(crate) retry_count: Option<u32>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) units: Option<String>,
    pub(crate) total: Option<bool>,
    pub(crate) process_size: Option<bool>,
    pub(crate) read: Option<Format>,
    pub(crate) results_regexp: Option<At<String>>,
    pub(crate) results_match: Option<Choice>,
    pub(crate) results_skip: Option<u32>,
    pub(crate) results_default: Option<Option<f64>>,
    /// An inner `None` turns the inherited one off. So it does for the next.
    pub(crate) stddev_regexp: Option<Option<At<String>>>,
    pub(crate) results_processor: Option<Option<At<String>>>,
    /// Whether it has tests on any architecture.
    pub(crate) has_tests: bool,
    pub(crate) tests: Vec<Node>,
    pub(crate) variants: Vec<Node>,
    /// Those of its keys that shape a command, which mean nothing on a trace.
    pub(crate) command_keys: Vec<At<&'static str>>,
    /// A key that decides what the node is has an error, and more complaints would only mislead.
    pub(crate) is_broken: bool,
}

const COMMAND_KEYS: [&str; 11] = [
    "binary",
    "env",
    "flags",
    "main",
    "path",
    "process_size",
    "read",
    "retry_count",
    "run_count",
    "test_flags",
    "timeout",
];

/// Returns nothing if `archs` excludes the whole suite.
pub(crate) fn read_root(
    value: Value,
    default_name: &str,
    arch: Arch,
    problems: &mut Problems,
) -> Option<Node> {
    Reader { arch, problems }.node(value, Role::Root { default_name })
}

#[derive(Clone, Copy, PartialEq)]
enum Role<'a> {
    Root { default_name: &'a str },
    Test,
    Variant,
}

struct Reader<'a> {
    arch: Arch,
    problems: &'a mut Problems,
}

impl Reader<'_> {
    fn node(&mut self, value: Value, role: Role) -> Option<Node> {
        let offset = value.offset;
        let Kind::Object(mut members) = value.kind else {
            let found = value.describe();
            self.problems
                .error(offset, format_args!("expected an object with a `name`, found {found}"));
            return None;
        };
        let key_count = members.len();
        if let Some(index) = members.iter().position(|member| member.key == "archs")
            && !self.is_for_this_arch(members.remove(index), role)
        {
            return None;
        }

        let mut node = Node { offset, ..Node::default() };
        match role {
            _ if members.iter().any(|member| member.key == "name") => {
                if role == Role::Variant && key_count == 1 {
                    let advice = "a variant needs a key besides `name`, such as \"flags\": []";
                    self.problems.error(offset, advice);
                }
            }
            Role::Root { default_name } => node.name = default_name.to_owned(),
            Role::Test | Role::Variant => self.problems.error(offset, "this entry needs a `name`"),
        }
        // An architecture's own key beats the general one, wherever each stands.
        let (own, general): (Vec<_>, Vec<_>) =
            members.into_iter().partition(|member| self.base_key(&member.key) != member.key);
        for member in general.into_iter().chain(own) {
            self.member(&mut node, member, role);
        }
        let arguments =
            [&node.path, &node.flags, &node.test_flags, &node.resources].into_iter().flatten();
        node.argument_bytes = arguments.map(|item| size_of::<String>() + item.value.len()).sum();
        for (name, value) in &node.env {
            node.argument_bytes +=
                2 * size_of::<String>() + name.len() + value.as_ref().map_or(0, String::len);
        }
        Some(node)
    }

    fn member(&mut self, node: &mut Node, member: Member, role: Role) {
        let (key, offset) = (self.base_key(&member.key).to_owned(), member.offset);
        if let Some(&value) = COMMAND_KEYS.iter().find(|&&command_key| command_key == key) {
            node.command_keys.push(At { value, offset });
        }
        let is_list = matches!(member.value.kind, Kind::List(_));
        let typed = Typed::new(member, self.problems);
        let plain = |text: At<String>| text.value;
        let unless_empty = |text: Option<At<String>>| text.filter(|text| !text.value.is_empty());
        match key.as_str() {
            "main" | "results_regexp" if typed.is_null() => {}
            "stddev_regexp" if typed.is_off() => node.stddev_regexp = Some(None),
            "results_processor" if typed.is_off() => node.results_processor = Some(None),
            "name" => node.name = typed.text().map(plain).unwrap_or_default(),
            "owners" => node.has_owners = !typed.list().is_empty() || !is_list,
            "path" => node.path = typed.arguments(),
            "flags" => node.flags = typed.arguments(),
            "test_flags" => node.test_flags = typed.arguments(),
            "resources" => node.resources = typed.arguments(),
            "env" => node.env = typed.variables(),
            "read" => {
                node.read = typed.format();
                node.is_broken |= node.read.is_none();
            }
            // Even a wrong one shows that this is meant to run.
            "main" => node.main = Some(typed.argument().map(plain).unwrap_or_default()),
            "binary" => node.binary = typed.argument(),
            "run_count" => node.run_count = typed.run_count(),
            "retry_count" => node.retry_count = typed.count(),
            "timeout" => node.timeout = typed.seconds(),
            "units" => node.units = typed.text().map(plain),
            "total" => node.total = typed.truth(),
            "process_size" => node.process_size = typed.truth(),
            "results_match" => node.results_match = typed.choice(),
            "results_skip" => node.results_skip = typed.count(),
            "results_default" => node.results_default = Some(typed.number()),
            "stddev_regexp" => node.stddev_regexp = Some(unless_empty(typed.text())),
            "results_processor" => node.results_processor = Some(unless_empty(typed.argument())),
            "results_regexp" => {
                node.results_regexp = typed.text();
                node.is_broken |= node.results_regexp.is_none();
            }
            "tests" => {
                let tests = typed.list();
                node.is_broken |= !is_list;
                node.has_tests = !tests.is_empty();
                node.tests = self.nodes(tests, Role::Test);
            }
            "variants" if role == Role::Variant => {
                self.problems
                    .error(offset, "a variant cannot have `variants`; put them in its `tests`");
            }
            "variants" => {
                let variants = typed.list();
                node.variants = self.nodes(variants, Role::Variant);
            }
            _ => {
                if let Some(complaint) = keys::complaint(&key) {
                    self.problems.warning(offset, complaint);
                }
            }
        }
    }

    fn nodes(&mut self, values: Vec<Value>, role: Role) -> Vec<Node> {
        values.into_iter().filter_map(|value| self.node(value, role)).collect()
    }

    fn is_for_this_arch(&mut self, archs: Member, role: Role) -> bool {
        if role == Role::Variant {
            self.problems.warning(archs.offset, "`archs` has no effect on a variant");
            return true;
        }
        let names = Typed::new(archs, self.problems).names();
        for At { value: name, offset } in &names {
            if let Some(meant) = keys::arch_meant_by(name) {
                let message = format!("unknown architecture `{name}`; did you mean `{meant}`?");
                self.problems.warning(*offset, message);
            }
        }
        names.iter().any(|name| name.value == self.arch.name())
    }

    /// Takes this architecture's ending off a key that may have one.
    fn base_key<'key>(&self, key: &'key str) -> &'key str {
        let base = key.strip_suffix(self.arch.name()).and_then(|base| base.strip_suffix('_'));
        base.filter(|base| keys::PER_ARCH.contains(base)).unwrap_or(key)
    }
}
