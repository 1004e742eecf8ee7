//! What a pattern that found no value came closest to.

use crate::Pattern;

const QUOTED_CHARACTERS: usize = 200;
/// Only so much of an output's end is looked through.
const SEARCHED_BYTES: usize = 1 << 20;

/// A line of output, and how like a pattern it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct NearMiss {
    /// How many bytes of the pattern's own words it has.
    pub likeness: usize,
    /// Whether it has a digit, as a value would.
    pub has_digit: bool,
    /// The line, cut if it is long.
    pub line: String,
}

impl Pattern {
    /// The line of `text` that is most like what the pattern looks for. Of equals, the last.
    pub fn nearest_line(&self, text: &str) -> Option<NearMiss> {
        let words = literal_words(self.as_str());
        let text = &text[text.ceil_char_boundary(text.len().saturating_sub(SEARCHED_BYTES))..];
        let rank = |line: &str| {
            let line = line.to_lowercase();
            let shared = words.iter().filter(|word| line.contains(*word));
            (shared.map(String::len).sum(), line.contains(|c: char| c.is_ascii_digit()))
        };
        let lines = text.split('\n').filter(|line| !line.trim().is_empty());
        let line = lines.max_by_key(|line| rank(line))?;
        let (likeness, has_digit) = rank(line);
        // A progress bar leaves what matters at the end of its line.
        let skipped = line.chars().count().saturating_sub(QUOTED_CHARACTERS);
        let cut = line.chars().skip(if line.contains('\r') { skipped } else { 0 });
        Some(NearMiss { likeness, has_digit, line: cut.take(QUOTED_CHARACTERS).collect() })
    }
}

/// The runs of letters and digits that are outside escapes, classes and counts.
fn literal_words(pattern: &str) -> Vec<String> {
    let mut plain = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '[' => drop(characters.find(|&next| next == ']')),
            '{' => drop(characters.find(|&next| next == '}')),
            _ => {}
        }
        plain.push(if character.is_alphanumeric() { character } else { ' ' });
    }
    plain.split_whitespace().map(str::to_lowercase).collect()
}
