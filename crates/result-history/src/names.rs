//! What names say of the builds, where files record no commit.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::Entry;
use crate::entry::is_hash;

/// If this share of the files has a number in its name, the others have no place among them.
const NEARLY_ALL: f64 = 0.8;
const HASH: &str = "HASH";
static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("([A-Za-z]?)([0-9]+)").expect("it is valid"));

/// Sets each entry's `build`, and takes out strays such as `latest.json`. Returns the names of those.
pub(crate) fn assign_builds(entries: &mut Vec<Entry>) -> Vec<String> {
    if entries.iter().all(|entry| entry.build_number().is_some()) {
        for entry in entries {
            entry.build = entry.build_number().unwrap_or_default().to_owned();
        }
        return Vec::new();
    }
    let is_stray = |entry: &Entry| entry.revision.is_none() && numbers_in(&entry.file).is_empty();
    let strays = Vec::from_iter(entries.iter().filter(|it| is_stray(it)).map(|it| it.file.clone()));
    let are_few = strays.len() as f64 <= (1.0 - NEARLY_ALL) * entries.len() as f64;
    entries.retain(|entry| !(are_few && is_stray(entry)));
    join_series(entries);
    if are_few { strays } else { Vec::new() }
}

/// A name with `HASH` for each hash, and `N` for each number.
pub(crate) fn pattern_of(name: &str) -> String {
    let words = name.split(|it: char| !it.is_ascii_alphanumeric());
    let name = words
        .filter(|word| is_hash(word))
        .fold(name.to_owned(), |name, hash| name.replace(hash, HASH));
    NUMBER.replace_all(&name, "${1}N").into_owned()
}

/// Whether names of this pattern say nothing of their order.
pub(crate) fn is_led_by_hash(pattern: &str) -> bool {
    pattern.split_once(HASH).is_some_and(|(before, _)| !before.contains('N'))
}

/// Each with whether a letter is before it.
fn numbers_in(name: &str) -> Vec<(&str, bool)> {
    let found = NUMBER.captures_iter(name).map(|found| found.extract().1);
    found.map(|[letter, number]| (number, !letter.is_empty())).collect()
}

/// `parse/7.txt` and `render/7.txt` are of one build. So are `linux-7.json` and `mac-7.json`, which
/// have the same traces, and are kept apart.
fn join_series(entries: &mut [Entry]) {
    let mut series: BTreeMap<String, Vec<&mut Entry>> = BTreeMap::new();
    for entry in entries.iter_mut().filter(|entry| entry.revision.is_none()) {
        series.entry(pattern_of(&entry.file)).or_default().push(entry);
    }
    let builds = Vec::from_iter(series.values().flat_map(|files| builds_of(files)));
    let mut counts: HashMap<&str, usize> = HashMap::new();
    builds.iter().for_each(|build| *counts.entry(build).or_default() += 1);
    let shared = builds.iter().filter(|build| !build.is_empty() && counts[build.as_str()] > 1);
    if series.len() < 2 || 2 * shared.count() <= builds.len() {
        return;
    }

    let mut owners: HashMap<_, HashSet<usize>> = HashMap::new();
    for (number, files) in series.values().enumerate() {
        for point in &files[files.len() - 1].points {
            owners.entry(point.key.clone()).or_default().insert(number);
        }
    }
    let alike: HashSet<usize> = owners.into_values().filter(|it| it.len() > 1).flatten().collect();
    let mut builds = builds.into_iter();
    for (number, (pattern, files)) in series.into_iter().enumerate() {
        for (entry, build) in files.into_iter().zip(&mut builds) {
            entry.build = build;
            if alike.contains(&number) && entry.variant.is_empty() {
                entry.variant.clone_from(&pattern);
            }
        }
    }
}

/// The numbers in each name, less those that belong to a word, as in `sha256`.
fn builds_of(files: &[&mut Entry]) -> Vec<String> {
    let numbers = Vec::from_iter(files.iter().map(|entry| numbers_in(&entry.file)));
    let is_of_word = |place: usize| {
        numbers[0]
            .get(place)
            .is_some_and(|first| first.1 && numbers.iter().all(|it| it.get(place) == Some(first)))
    };
    let kept = Vec::from_iter((0..numbers[0].len()).filter(|&place| !is_of_word(place)));
    let build = |own: &Vec<(&str, bool)>| {
        Vec::from_iter(kept.iter().filter_map(|&place| Some(own.get(place)?.0))).join("-")
    };
    numbers.iter().map(build).collect()
}
