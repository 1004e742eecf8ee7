//! What a sequence of steps has repeated.

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Default)]
pub(super) struct Repeat {
    pub(super) length: usize,
    /// Where it first ended.
    pub(super) end: usize,
}

/// For each prefix, its longest ending that also ended earlier. A suffix automaton gives all in linear time.
pub(super) fn repeats(steps: &[u64]) -> Vec<Repeat> {
    #[derive(Clone, Default)]
    struct Node {
        length: usize,
        end: usize,
        link: Option<usize>,
        next: FxHashMap<u64, usize>,
    }
    let mut nodes = vec![Node::default()];
    let mut last = 0;
    let found = steps.iter().enumerate().map(|(end, &step)| {
        let new = nodes.len();
        nodes.push(Node { length: end + 1, end, ..Node::default() });
        let mut at = Some(std::mem::replace(&mut last, new));
        while let Some(node) = at.filter(|&node| !nodes[node].next.contains_key(&step)) {
            nodes[node].next.insert(step, new);
            at = nodes[node].link;
        }
        let link = at.map_or(0, |parent| {
            let (old, length) = (nodes[parent].next[&step], nodes[parent].length + 1);
            if nodes[old].length == length {
                return old;
            }
            let split = nodes.len();
            nodes.push(Node { length, ..nodes[old].clone() });
            nodes[old].link = Some(split);
            while let Some(node) = at.filter(|&node| nodes[node].next.get(&step) == Some(&old)) {
                nodes[node].next.insert(step, split);
                at = nodes[node].link;
            }
            split
        });
        nodes[new].link = Some(link);
        Repeat { length: nodes[link].length, end: nodes[link].end }
    });
    found.collect()
}
