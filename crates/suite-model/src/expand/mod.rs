//! The typed tree to runnables: inheritance and variants.

mod scope;
mod size;
mod traces;

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use harness_output::Format;
use indexmap::IndexMap;

use self::scope::Scope;
use crate::node::Node;
use crate::problem::Problems;
use crate::typed::At;
use crate::{Located, Processor, Runnable, limits};

pub(crate) fn runnables(
    root: &Node,
    read_all: Option<Format>,
    problems: &mut Problems,
) -> Vec<Runnable> {
    if let Err(excess) = size::check(root) {
        problems.error(root.offset, excess);
        return Vec::new();
    }
    let suite_folder = match std::path::absolute(&problems.source.path) {
        Ok(file) => file.parent().unwrap_or(&file).to_owned(),
        Err(cause) => {
            problems.error(root.offset, format_args!("cannot find the suite's folder: {cause}"));
            return Vec::new();
        }
    };
    let mut expansion = Expansion {
        problems,
        read_all,
        suite_folder,
        root_offset: root.offset,
        runnables: Vec::new(),
        units: HashMap::new(),
        processors: IndexMap::new(),
        bytes: 0,
    };
    expansion.visit(root, &Scope::default());
    expansion.runnables
}

struct Expansion<'a> {
    problems: &'a mut Problems,
    /// Replaces every runnable's `read`.
    read_all: Option<Format>,
    suite_folder: PathBuf,
    root_offset: usize,
    runnables: Vec<Runnable>,
    /// The units of each trace so far, by its names joined with NUL.
    units: HashMap<String, String>,
    /// The current runnable's processors, by script.
    processors: IndexMap<PathBuf, Processor>,
    bytes: usize,
}

/// What a node above the traces is. With variants the node decides, and each variant follows.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Group,
    Runnable,
    /// A runnable that is its own only trace.
    Leaf,
    Undecided,
}

impl Shape {
    fn of(node: &Node) -> Self {
        match (node.main.is_some(), node.has_tests) {
            (false, true) => Self::Group,
            (true, true) => Self::Runnable,
            (true, false) => Self::Leaf,
            (false, false) => Self::Undecided,
        }
    }
}

impl Expansion<'_> {
    fn visit<'a>(&mut self, node: &'a Node, parent: &Scope<'a, '_>) {
        if !self.may_enter(parent, node) {
            return;
        }
        let shape = Shape::of(node);
        let scope = parent.enter(node);
        if shape == Shape::Undecided {
            if !node.is_broken {
                self.problems.error(
                    node.offset,
                    format_args!("`{}` needs a `main` to run, or `tests`", node.name),
                );
            }
        } else if node.variants.is_empty() {
            self.build(shape, &scope, node.tests.iter());
        } else {
            for variant in &node.variants {
                if shape == Shape::Leaf && !variant.tests.is_empty() {
                    let message =
                        "this variant has `tests`, so the entry that it varies needs some too";
                    self.problems.error(variant.offset, message);
                    continue;
                }
                if !self.may_enter(&scope, variant) {
                    return;
                }
                let scope = scope.enter_variant(variant, node);
                self.build(shape, &scope, node.tests.iter().chain(&variant.tests));
            }
        }
    }

    fn build<'a>(
        &mut self,
        shape: Shape,
        scope: &Scope<'a, '_>,
        tests: impl Iterator<Item = &'a Node>,
    ) {
        if shape == Shape::Group {
            tests.for_each(|test| self.visit(test, scope));
            return;
        }
        if !self.spend(scope.command_bytes()) {
            return;
        }
        let mut runnable = self.command(scope);
        self.add_harness(&mut runnable, scope);
        if shape != Shape::Leaf {
            self.add_group(&mut runnable, scope, tests);
        } else if runnable.read.is_none() {
            self.add_leaf(&mut runnable, scope);
        }
        runnable.processors = std::mem::take(&mut self.processors).into_values().collect();
        self.runnables.push(runnable);
    }

    fn command(&mut self, scope: &Scope) -> Runnable {
        let nodes = scope.nodes();
        if !nodes.iter().any(|node| node.has_owners) {
            self.problems.note(
                self.root_offset,
                format_args!("no `owners` for {}", scope.graphs().join("/")),
            );
        }
        let (mut relative, mut folder_offset) = (PathBuf::new(), scope.offset);
        let mut folder = self.suite_folder.clone();
        let mut resources = Vec::new();
        for node in &nodes {
            if let Some(last) = node.path.last() {
                node.path
                    .iter()
                    .for_each(|piece| push_normalised(&mut relative, piece.value.as_ref()));
                folder = self.suite_folder.components().chain(relative.components()).collect();
                folder_offset = last.offset;
            }
            for file in &node.resources {
                if self.spend(folder.as_os_str().len() + file.value.len()) {
                    resources.push(folder.join(&file.value));
                }
            }
        }
        let gather = |list: fn(&Node) -> &Vec<At<String>>| {
            nodes.iter().flat_map(|node| list(node)).map(|item| item.value.clone()).collect()
        };
        Runnable {
            graphs: scope.graphs(),
            location: self.problems.source.at(scope.offset),
            folder: self.locate(folder, folder_offset),
            binary: scope.binary.map(|binary| self.locate(binary.value.clone(), binary.offset)),
            flags: gather(|node| &node.flags),
            main: scope.main.filter(|main| !main.is_empty()).map(str::to_owned),
            test_flags: gather(|node| &node.test_flags),
            env: nodes.iter().flat_map(|node| node.env.iter().cloned()).collect(),
            resources,
            run_count: scope.run_count,
            retry_count: scope.retry_count,
            timeout: scope.timeout,
            process_size: scope.process_size,
            traces: Vec::new(),
            read: None,
            processors: Vec::new(),
        }
    }

    fn locate<T>(&self, value: T, offset: usize) -> Located<T> {
        Located { value, location: self.problems.source.at(offset) }
    }

    /// Entering a node copies its name into the patterns that it inherits.
    fn may_enter(&mut self, parent: &Scope, node: &Node) -> bool {
        self.spend(parent.pattern_bytes() + node.name.len())
    }

    /// Counts memory that the plan is about to take, and says whether it may.
    fn spend(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > limits::PLAN_BYTES {
            let limit = limits::PLAN_BYTES >> 20;
            let message =
                format_args!("with inherited settings, the suite is over the limit of {limit} MiB");
            self.problems.error(self.root_offset, message);
        }
        self.bytes <= limits::PLAN_BYTES
    }
}

/// Resolves `..` by the text alone, as Python's `normpath` does. One that leaves the suite's folder
/// stays for the system to follow, as that folder may be a link.
fn push_normalised(path: &mut PathBuf, piece: &Path) {
    for component in piece.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() => drop(path.pop()),
            other => path.push(other),
        }
    }
}
