//! Which build each file is of, and which files must be kept apart though they are of one.

use std::collections::{BTreeMap, HashMap, HashSet};

use result_tracker::Revision;

use crate::Entry;
use crate::history::MOST_HOSTS;
use crate::names::{self, Name};
use crate::robust::median;

/// If this share of the files has a place, the others have none among them.
const NEARLY_ALL: f64 = 0.8;
/// A label is that of a series once it is in so many builds.
const LEAST_BUILDS: usize = 3;
/// Files that record one commit are repeats of each other, unless they are usually so far apart.
const FAR_APART: f64 = 1.1;

/// Sets each entry's `name`, and takes out those that nothing places. Returns their files.
pub(crate) fn assign(entries: &mut Vec<Entry>) -> Vec<String> {
    let mut names = names::read(&Vec::from_iter(entries.iter().map(|it| it.file.as_str())));
    if let Some(numbers) = entries.iter().map(Entry::build_number).collect::<Option<Vec<_>>>() {
        for (name, number) in names.iter_mut().zip(names::read(&numbers)) {
            (name.order, name.is_ambiguous) = (number.order, number.is_ambiguous);
        }
    }
    for (entry, name) in entries.iter_mut().zip(names) {
        entry.name = name;
    }

    let has_no_place = |entry: &Entry| {
        entry.name.order.is_empty()
            && entry.revision.as_ref().and_then(Revision::timestamp).is_none()
    };
    let unplaced = entries.iter().filter(|entry| has_no_place(entry)).count();
    let are_few = unplaced as f64 <= (1.0 - NEARLY_ALL) * entries.len() as f64;
    // Plain words may be in the alphabet's order, and hashes are not.
    let is_stray = |entry: &mut Entry| {
        has_no_place(entry)
            && (entry.name.is_ambiguous
                || entry.undated_hash().is_some()
                || (are_few && entry.revision.is_none()))
    };
    let strays = entries.extract_if(.., is_stray).map(|entry| entry.file).collect();

    let mut apart = side_by_side(entries);
    apart.extend(taking_turns(entries));
    for entry in entries.iter_mut().filter(|entry| entry.variant.is_empty()) {
        entry.variant = apart.get(&entry.name.label).cloned().unwrap_or_default();
    }
    strays
}

/// The labels that give the same trace in one build, as `linux-7.json` and `mac-7.json` do.
fn side_by_side(entries: &[Entry]) -> HashSet<String> {
    let mut builds: HashMap<String, Vec<&Entry>> = HashMap::new();
    entries.iter().for_each(|entry| builds.entry(entry.build()).or_default().push(entry));
    builds.retain(|_, files| files.iter().any(|it| it.name.label != files[0].name.label));

    let mut ratios: HashMap<_, Vec<f64>> = HashMap::new();
    let mut apart = HashSet::new();
    for files in builds.values() {
        let mut firsts = HashMap::new();
        for (entry, point) in files.iter().flat_map(|it| it.points.iter().map(move |own| (it, own)))
        {
            let (first, value) = *firsts.entry(&point.key).or_insert((entry, point.value));
            let labels = [&first.name.label, &entry.name.label];
            if labels[0] == labels[1] || first.variant != entry.variant {
                continue;
            } else if !entry.records_revision {
                apart.extend(labels);
            } else if value > 0.0 && point.value > 0.0 {
                ratios.entry((labels, &point.key)).or_default().push((point.value / value).ln());
            }
        }
    }
    for ((labels, _), ratios) in ratios {
        if ratios.len() >= LEAST_BUILDS && median(ratios).abs() > FAR_APART.ln() {
            apart.extend(labels);
        }
    }
    apart.into_iter().cloned().collect()
}

/// The labels that give the same traces in turn, as `runner1/7.json` and `runner2/8.json` do. They
/// may be machines that the files do not name. One label that follows another is only a new name.
fn taking_turns(entries: &[Entry]) -> Vec<String> {
    let mut series: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
    for entry in entries.iter().filter(|it| !it.records_revision && it.host.is_empty()) {
        series.entry(&entry.name.label).or_default().push(entry);
    }
    if series.len() > MOST_HOSTS {
        return Vec::new();
    }
    series.retain(|_, files| files.len() >= LEAST_BUILDS);
    series.values_mut().for_each(|files| files.sort_by_key(|entry| &entry.name.order));
    let take_turns = |a: &[&Entry], b: &[&Entry]| {
        let (last_a, last_b) = (a[a.len() - 1], b[b.len() - 1]);
        let traces = HashSet::<_>::from_iter(last_a.points.iter().map(|point| &point.key));
        let is_before = |a: &Name, b: &Name| a.order < b.order;
        is_before(&a[0].name, &last_b.name)
            && is_before(&b[0].name, &last_a.name)
            && last_b.points.iter().any(|point| traces.contains(&point.key))
    };
    let has_rival = |(label, files): &(&&str, &Vec<&Entry>)| {
        series.iter().any(|(other, others)| other != *label && take_turns(files, others))
    };
    series.iter().filter(has_rival).map(|(label, _)| (*label).to_owned()).collect()
}
