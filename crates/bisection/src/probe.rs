//! Which commit to try next, where some cannot be used.

use std::collections::BTreeSet;

/// After so many in one gap, those between them are taken to be broken too.
const MOST_SKIPPED: usize = 24;

/// A place between `from` and `to`: the middle of the longest stretch that has not been tried.
///
/// Broken commits come in runs, so a stretch between two of them counts half, or with
/// `edges_only` not at all.
pub(crate) fn next(
    from: usize,
    to: usize,
    skipped: &BTreeSet<usize>,
    edges_only: bool,
) -> Option<usize> {
    let tried =
        Vec::from_iter([from].into_iter().chain(skipped.range(from + 1..to).copied()).chain([to]));
    let tries_inside = !edges_only && tried.len() - 2 < MOST_SKIPPED;
    let stretches = tried.windows(2).filter_map(|ends| {
        let (untried, is_edge) = (ends[1] - ends[0] - 1, ends[0] == from || ends[1] == to);
        let worth = if is_edge { 2 * untried } else { untried * usize::from(tries_inside) };
        (worth > 0).then_some((worth, ends[0].midpoint(ends[1])))
    });
    stretches.max().map(|(_, middle)| middle)
}
