//! The numbers and versions in a name.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

/// What comes before a release, in order.
const STAGES: [&[&str]; 4] = [&["dev"], &["alpha", "a"], &["beta", "b"], &["rc", "pre"]];
const WORDS_OF_REPEATS: [&str; 12] = [
    "attempt",
    "iter",
    "iteration",
    "part",
    "rep",
    "repeat",
    "retry",
    "round",
    "run",
    "shard",
    "trial",
    "try",
];
const LONGEST_VERSION: usize = 4;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xi) x86[-_]64
        | (?<version> \d+(?:\.\d+)+ | \bv\d+_\d+_\d+ | \bv\d+-\d+-\d+ )
          (?: [-.]? (?<stage> dev|alpha|beta|rc|pre|a|b ) (?: \.?(?<serial>\d+) | \b ) )?
          (?: -(?<since>\d+)-g[0-9a-f]{7,} )?
        | \d+";
    Regex::new(pattern).expect("it is valid")
});

pub(super) struct Number {
    pub(super) range: Range<usize>,
    /// A later one is greater.
    pub(super) value: Vec<u64>,
    /// As in `node18` or `gcc-12`.
    pub(super) follows_a_word: bool,
    pub(super) follows_a_word_of_repeats: bool,
}

pub(super) fn find(name: &str) -> Vec<Number> {
    let number = |found: Captures| {
        let whole = found.get(0).filter(|it| !it.as_str().starts_with(['x', 'X']))?;
        let before = &name[..whole.start()];
        let before = before.strip_suffix(['-', '_', '=', '.', ' ']).unwrap_or(before);
        let word = before.rsplit(|it: char| !it.is_alphabetic()).next().unwrap_or_default();
        Some(Number {
            range: whole.range(),
            value: version(&found).unwrap_or_else(|| vec![value_of(whole.as_str())]),
            follows_a_word: !["", super::HASH, super::DATE].contains(&word),
            follows_a_word_of_repeats: WORDS_OF_REPEATS.contains(&word.to_lowercase().as_str()),
        })
    };
    NUMBER.captures_iter(name).filter_map(number).collect()
}

/// `1.2.0-rc1` is before `1.2.0`, and `git describe`'s `1.2.0-7-g1a2b3c4` is after it.
fn version(found: &Captures) -> Option<Vec<u64>> {
    let parts = found.name("version")?.as_str().trim_start_matches(['v', 'V']);
    let mut value = Vec::from_iter(parts.split(['.', '_', '-']).map(value_of));
    value.resize(value.len().max(LONGEST_VERSION), 0);
    let text = |group| found.name(group).map_or("", |it| it.as_str());
    let stage = STAGES.iter().position(|it| it.contains(&text("stage").to_lowercase().as_str()));
    value.push(stage.unwrap_or(STAGES.len()) as u64);
    value.extend(["serial", "since"].map(|group| value_of(text(group))));
    Some(value)
}

fn value_of(digits: &str) -> u64 {
    digits.parse().unwrap_or(if digits.is_empty() { 0 } else { u64::MAX })
}
