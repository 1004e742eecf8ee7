//! The typed tree to runnables: inheritance and variants.

mod scope;
mod size;
mod traces;

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use self::scope::Scope;
use crate::node::Node;
use crate::problem::Problems;
use crate::typed::At;
use crate::{Located, Runnable, limits};

pub(crate) fn runnables(root: &Node, problems: &mut Problems) -> Vec<Runnable> {
    if let Err(excess) = size::check(root) {
        problems.error(root.offset, excess);
        return Vec::new();
    }
    let suite_folder = match std::path::absolute(&problems.source.path) {
        Ok(file) => normalise(&file.join("..")),
        Err(cause) => {
            problems.error(root.offset, format_args!("cannot find the suite's folder: {cause}"));
            return Vec::new();
        }
    };
    let mut expansion = Expansion {
        problems,
        suite_folder,
        root_offset: root.offset,
        runnables: Vec::new(),
        units: HashMap::new(),
        bytes: 0,
    };
    expansion.visit(root, &Scope::default());
    expansion.runnables
}

struct Expansion<'a> {
    problems: &'a mut Problems,
    suite_folder: PathBuf,
    root_offset: usize,
    runnables: Vec<Runnable>,
    /// The units of each trace so far, by its names joined with NUL.
    units: HashMap<String, String>,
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
        if !self.spend(scope.pattern_bytes()) {
            return;
        }
        if shape == Shape::Group {
            tests.for_each(|test| self.visit(test, scope));
            return;
        }
        if !self.spend(scope.command_bytes()) {
            return;
        }
        let mut runnable = self.command(scope);
        if shape == Shape::Leaf {
            self.add_leaf(&mut runnable, scope);
        } else {
            self.add_group(&mut runnable, scope, tests);
        }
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
        let mut folder = At { value: self.suite_folder.clone(), offset: scope.offset };
        let mut resources = Vec::new();
        for node in &nodes {
            for piece in &node.path {
                folder.value.push(&piece.value);
                folder.offset = piece.offset;
            }
            folder.value = normalise(&folder.value);
            for file in &node.resources {
                if self.spend(folder.value.as_os_str().len() + file.value.len()) {
                    resources.push(folder.value.join(&file.value));
                }
            }
        }
        let gather = |list: fn(&Node) -> &Vec<At<String>>| {
            nodes.iter().flat_map(|node| list(node)).map(|item| item.value.clone()).collect()
        };
        Runnable {
            graphs: scope.graphs(),
            location: self.problems.source.at(scope.offset),
            folder: self.locate(folder.value, folder.offset),
            binary: scope.binary.map(|binary| self.locate(binary.value.clone(), binary.offset)),
            flags: gather(|node| &node.flags),
            main: scope.main.filter(|main| !main.is_empty()).map(str::to_owned),
            test_flags: gather(|node| &node.test_flags),
            resources,
            run_count: scope.run_count,
            retry_count: scope.retry_count,
            timeout: scope.timeout,
            process_size: scope.process_size,
            traces: Vec::new(),
            processors: Vec::new(),
        }
    }

    fn locate<T>(&self, value: T, offset: usize) -> Located<T> {
        Located { value, location: self.problems.source.at(offset) }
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

/// Resolves `..` by the text alone, as Python's `normpath` does.
fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}
