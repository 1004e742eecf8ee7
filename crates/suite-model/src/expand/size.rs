//! Counts what variants multiply out to, before any of it is built.

use super::Shape;
use crate::limits;
use crate::node::Node;

pub(super) fn check(root: &Node) -> Result<(), String> {
    let Size { runnables, nodes } = size(root);
    let (what, limit) = if runnables > limits::RUNNABLES {
        ("runnables", limits::RUNNABLES)
    } else if nodes > limits::NODES {
        ("entries", limits::NODES)
    } else {
        return Ok(());
    };
    Err(format!("with its variants, the suite has more {what} than the limit of {limit}"))
}

#[derive(Clone, Copy, Default)]
struct Size {
    runnables: u64,
    nodes: u64,
}

impl Size {
    fn plus(self, other: Self) -> Self {
        Self {
            runnables: self.runnables.saturating_add(other.runnables),
            nodes: self.nodes.saturating_add(other.nodes),
        }
    }
}

fn size(node: &Node) -> Size {
    let of_tests = |node: &Node| node.tests.iter().map(size).fold(Size::default(), Size::plus);
    let above = |below: Size| Size {
        runnables: if Shape::of(node) == Shape::Group { below.runnables } else { 1 },
        nodes: below.nodes.saturating_add(1),
    };
    let shared = of_tests(node);
    let variants = node.variants.iter().map(|variant| above(shared.plus(of_tests(variant))));
    variants.reduce(Size::plus).unwrap_or(above(shared))
}
