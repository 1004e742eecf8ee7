//! The order of a history's files.

use std::cmp::{Ordering, Reverse};
use std::collections::{BinaryHeap, HashMap};

use indexmap::IndexMap;
use result_tracker::Revision;

use crate::Entry;

/// The files of each commit, oldest first. All go by name, and then those with a date are put in
/// the order of their commits, in the places that they had.
pub(crate) fn by_commit(mut entries: Vec<Entry>) -> Vec<Vec<Entry>> {
    entries.sort_by(|a, b| a.name.order.cmp(&b.name.order).then_with(|| by_name(&a.file, &b.file)));
    let mut commits: IndexMap<(&str, String, usize), Vec<Entry>> = IndexMap::new();
    let mut repeats: HashMap<_, usize> = HashMap::new();
    for entry in entries {
        let key = match &entry.revision {
            None => ("build", entry.build(), 0),
            Some(revision) if !revision.is_modified => ("commit", revision.commit.clone(), 0),
            // When a modified work tree gives a trace again, the code may have changed.
            Some(revision) => {
                let trace = entry.points.first().map(|point| point.key.clone());
                let count = repeats
                    .entry((revision.commit.clone(), entry.host.clone(), trace))
                    .or_default();
                *count += 1;
                ("commit", revision.commit.clone(), *count)
            }
        };
        commits.entry(key).or_default().push(entry);
    }
    let mut commits = Vec::from_iter(commits.into_values());

    let dated = |(place, files): (usize, &Vec<Entry>)| {
        let revision = files[0].revision.clone()?;
        Some((place, revision.timestamp()?, revision))
    };
    let dated = Vec::from_iter(commits.iter().enumerate().filter_map(dated));
    let sorted = Vec::from_iter(
        by_ancestry(&dated).into_iter().map(|it| std::mem::take(&mut commits[dated[it].0])),
    );
    for ((place, ..), files) in dated.iter().zip(sorted) {
        commits[*place] = files;
    }
    commits
}

/// Each after its parents, and otherwise by date and depth. A rebase gives many commits one date.
fn by_ancestry(dated: &[(usize, i64, Revision)]) -> Vec<usize> {
    let clean = dated.iter().enumerate().filter(|(_, (.., revision))| !revision.is_modified);
    let places: HashMap<&str, usize> =
        clean.map(|(place, (.., it))| (it.commit.as_str(), place)).collect();
    let (mut children, mut waits_for) = (vec![Vec::new(); dated.len()], vec![0; dated.len()]);
    for (place, (.., revision)) in dated.iter().enumerate() {
        let earlier =
            revision.parents.iter().chain(revision.is_modified.then_some(&revision.commit));
        for &parent in earlier.filter_map(|commit| places.get(commit.as_str())) {
            children[parent].push(place);
            waits_for[place] += 1;
        }
    }
    let ready = (0..dated.len()).filter(|&place| waits_for[place] == 0);
    let key = |place: usize| Reverse((dated[place].1, dated[place].2.depth, place));
    let mut ready = BinaryHeap::from_iter(ready.map(key));
    let mut order = Vec::new();
    while let Some(Reverse((.., place))) = ready.pop() {
        order.push(place);
        for &child in &children[place] {
            waits_for[child] -= 1;
            ready.extend((waits_for[child] == 0).then(|| key(child)));
        }
    }
    // Only an edited file can make a cycle.
    order.extend((0..dated.len()).filter(|&place| waits_for[place] > 0));
    order
}

/// Numbers go by their value, so that `9.json` is before `10.json`.
pub(crate) fn by_name(a: &str, b: &str) -> Ordering {
    fn pieces(name: &str) -> impl Iterator<Item = (usize, &[u8])> {
        name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(|piece| {
            let digits = &piece[piece.iter().take_while(|&&byte| byte == b'0').count()..];
            if piece[0].is_ascii_digit() { (digits.len(), digits) } else { (usize::MAX, piece) }
        })
    }
    pieces(a).cmp(pieces(b)).then(a.cmp(b))
}
