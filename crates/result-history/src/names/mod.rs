//! What the names of a history's files say: which part counts the builds, and which is a label.
//!
//! One name cannot tell, as in `node18/7.json`. So all names of one shape are looked at together.

mod dates;
mod hashes;
mod numbers;

use std::collections::{HashMap, HashSet};

pub(crate) use self::hashes::{hash_in, is_hash};
use self::numbers::Number;

const HASH: &str = "HASH";
const DATE: &str = "DATE";
const NUMBER: &str = "N";
/// A number with fewer values is seldom that of the builds.
const FEW_VALUES: usize = 6;
/// No axis of a matrix has more values.
const MOST_LABELS: usize = 32;

/// One name, taken apart.
#[derive(Clone, Debug, Default)]
pub(crate) struct Name {
    /// Rises from build to build. Empty if the name does not say.
    pub(crate) order: Vec<u64>,
    pub(crate) hash: Option<String>,
    /// Whether it has a date that can be read in two ways.
    pub(crate) is_ambiguous: bool,
    /// The name, with a word in capitals for each part that changes from build to build.
    pub(crate) label: String,
}

pub(crate) fn read(files: &[&str]) -> Vec<Name> {
    let mut names = Vec::from_iter(files.iter().zip(hashes::find(files)).map(|(file, hash)| {
        let label = hash.map_or_else(|| (*file).to_owned(), |hash| file.replace(hash, HASH));
        Name { hash: hash.map(str::to_owned), label, ..Name::default() }
    }));
    let are_dated = dates::take(&mut names);

    let mut shapes: HashMap<String, Vec<(&mut Name, Vec<Number>)>> = HashMap::new();
    for name in names.iter_mut().filter(|name| !name.is_ambiguous) {
        let numbers = numbers::find(&name.label);
        // A NUL is in no name, so names of one shape have as many numbers.
        let shape = masked(&name.label, numbers.iter(), "\0");
        shapes.entry(shape).or_default().push((name, numbers));
    }
    shapes.into_values().for_each(|alike| read_shape(alike, are_dated));
    names
}

fn read_shape(alike: Vec<(&mut Name, Vec<Number>)>, are_dated: bool) {
    let column = |place: usize| Column {
        place,
        first: &alike[0].1[place],
        values: alike.iter().map(|(_, numbers)| numbers[place].value.as_slice()).collect(),
    };
    let columns = Vec::from_iter((0..alike[0].1.len()).map(column));
    let hashes = HashSet::<_>::from_iter(alike.iter().filter_map(|(name, _)| name.hash.as_ref()));
    let is_own_to_a_build = |column: &Column| {
        let count = column.values.len();
        count > MOST_LABELS || (count > 2 && 2 * count > alike.len())
    };
    let is_one_to_a_hash = |column: &Column| {
        let pairs = alike.iter().map(|(name, numbers)| (&name.hash, &numbers[column.place].value));
        HashSet::<_>::from_iter(pairs).len() < 2 * column.values.len()
    };
    let may_count_builds = |column: &Column| match (are_dated, hashes.len()) {
        (true, _) => !alike[0].0.order.is_empty() && is_own_to_a_build(column),
        (false, 0) => true,
        (false, commits) => column.values.len() > (commits / 2).max(1) && is_one_to_a_hash(column),
    };
    let candidates = columns.iter().filter(|column| may_count_builds(column));
    let counter = candidates.rev().max_by_key(|column| column.fitness()).map(|it| it.place);
    let is_masked = Vec::from_iter(columns.iter().map(|column| {
        Some(column.place) == counter || is_own_to_a_build(column) || column.is_of_repeats()
    }));

    for (name, numbers) in alike {
        name.order.extend(counter.iter().flat_map(|&place| &numbers[place].value));
        let changing = numbers.iter().zip(&is_masked).filter(|it| *it.1).map(|it| it.0);
        name.label = masked(&name.label, changing, NUMBER);
    }
}

/// The numbers at one place, in the names of one shape.
struct Column<'a> {
    place: usize,
    first: &'a Number,
    values: HashSet<&'a [u64]>,
}

impl Column<'_> {
    /// The highest is that of the column which counts the builds.
    fn fitness(&self) -> impl Ord + use<> {
        let (count, first) = (self.values.len(), self.first);
        let is_likely = count >= FEW_VALUES && !first.follows_a_word_of_repeats;
        (is_likely, count, !first.follows_a_word, first.value.len() == 1)
    }

    /// As in `run1` and `run2`, or `7-1` and `7-2`.
    fn is_of_repeats(&self) -> bool {
        let count = self.values.len();
        let is_low = |value: &&[u64]| matches!(value, [only] if *only <= count as u64);
        (self.first.follows_a_word_of_repeats || !self.first.follows_a_word)
            && count < MOST_LABELS
            && self.values.iter().all(is_low)
    }
}

fn masked<'a>(
    name: &str,
    numbers: impl DoubleEndedIterator<Item = &'a Number>,
    by: &str,
) -> String {
    let mut name = name.to_owned();
    numbers.rev().for_each(|number| name.replace_range(number.range.clone(), by));
    name
}
