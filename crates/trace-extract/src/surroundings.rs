//! What stands around a matched value, and may show that it is not what the pattern meant.

use std::ops::Range;

use crate::unit::Unit;

/// How much of a line is quoted on each side of the value.
const QUOTED_BYTES: usize = 100;

/// A value's place in an output.
pub(crate) struct Surroundings<'text> {
    text: &'text str,
    place: Range<usize>,
}

impl<'text> Surroundings<'text> {
    pub(crate) fn of(text: &'text str, group: Range<usize>) -> Self {
        let matched = &text[group.clone()];
        let start = group.end - matched.trim_start().len();
        Self { text, place: start..start + matched.trim().len() }
    }

    pub(crate) fn value(&self) -> &'text str {
        &self.text[self.place.clone()]
    }

    /// The value's line, cut if it is long.
    pub(crate) fn line(&self) -> &'text str {
        let Range { start, end } = self.place;
        let from = self.text.ceil_char_boundary(start.saturating_sub(QUOTED_BYTES));
        let to = self.text.floor_char_boundary(end + QUOTED_BYTES);
        let from = self.text[from..start].rfind('\n').map_or(from, |place| from + place + 1);
        let to = self.text[end..to].find('\n').map_or(to, |place| end + place);
        self.text[from..to].trim()
    }

    /// The unit that follows the value, if the next word is one.
    pub(crate) fn unit(&self) -> Option<Unit> {
        let rest = self.text[self.place.end..].trim_start_matches([' ', '\t']);
        let word: String =
            rest.chars().take(40).take_while(|&c| c.is_alphabetic() || c == '/').collect();
        Some(Unit::of(&word)).filter(|unit| unit.is_known)
    }

    /// Whether the value is only a part of the number that was printed. A separator that
    /// `pattern` has right beside a group is meant as one, as in a line of CSV.
    pub(crate) fn is_part_of_a_number(&self, pattern: &str) -> bool {
        let pattern = pattern.replace('\\', "");
        self.goes_on_after(&pattern) || self.began_before(&pattern)
    }

    fn goes_on_after(&self, pattern: &str) -> bool {
        let mut rest = self.text[self.place.end..].chars();
        let Some(next) = rest.next() else { return false };
        let rest = rest.as_str();
        let is_whole = !self.value().contains('.');
        match next {
            '0'..='9' => true,
            'e' | 'E' => starts_with_digit(rest.strip_prefix(['+', '-']).unwrap_or(rest)),
            // As in `1m30s`.
            'h' | 'm' => starts_with_digit(rest),
            // `1.234,5` has both separators, with three digits between them.
            ',' if !is_whole && self.value().rsplit('.').next().map(str::len) != Some(3) => false,
            '.' | ',' | '_' | '\'' | ':' | '\u{a0}' | '\u{202f}' => {
                let is_meant = pattern.contains(&format!("){next}"))
                    && !pattern.contains(").*")
                    && !pattern.contains(").+");
                starts_with_digit(rest) && !is_meant
            }
            _ => false,
        }
    }

    fn began_before(&self, pattern: &str) -> bool {
        let mut before = self.text[..self.place.start].chars().rev();
        let (Some(previous), earlier) = (before.next(), before.next()) else { return false };
        let is_meant = pattern.contains(&format!("{previous}("));
        let follows_a_digit = earlier.is_some_and(|earlier| earlier.is_ascii_digit());
        match previous {
            '0'..='9' => starts_with_digit(self.value()) && !is_meant,
            '.' | ',' | '\'' => follows_a_digit && !is_meant,
            '-' => earlier.is_some_and(|earlier| " :=".contains(earlier)) && !is_meant,
            // The `0m` of `0m1.5s` adds nothing.
            'h' | 'm' => {
                let tens = before.next().is_some_and(|tens| tens.is_ascii_digit());
                follows_a_digit && (earlier != Some('0') || tens)
            }
            _ => false,
        }
    }
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
}
