//! The hashes of commits in names.

use std::collections::BTreeMap;

use result_tracker::Revision;

/// A date or a build's number has only digits.
pub(crate) fn is_hash(word: &str) -> bool {
    let has_letter = word.bytes().any(|byte| byte.is_ascii_alphabetic());
    Revision::new(word, None, None).is_hash() && (has_letter || word.len() >= 40)
}

pub(crate) fn hash_in(name: &str) -> Option<&str> {
    words_from_the_end(name).filter(|word| is_hash(word)).last()
}

/// One short hash in 27 has only digits. It is known by standing where the others do.
pub(super) fn find<'a>(names: &[&'a str]) -> Vec<Option<&'a str>> {
    let mut counts: BTreeMap<(usize, usize), usize> = BTreeMap::new();
    for name in names {
        for (place, word) in words_from_the_end(name).enumerate().filter(|it| is_hash(it.1)) {
            *counts.entry((place, word.len())).or_default() += 1;
        }
    }
    counts.retain(|_, count| 2 * *count > names.len());
    let of_digits = |name: &'a str| {
        let is_in_place = |&(place, word): &(usize, &str)| {
            counts.contains_key(&(place, word.len())) && word.bytes().all(|it| it.is_ascii_digit())
        };
        words_from_the_end(name).enumerate().find(is_in_place).map(|(_, word)| word)
    };
    names.iter().map(|name| hash_in(name).or_else(|| of_digits(name))).collect()
}

fn words_from_the_end(name: &str) -> impl Iterator<Item = &str> {
    name.rsplit(|it: char| !it.is_ascii_alphanumeric())
}
