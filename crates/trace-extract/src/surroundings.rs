//! What stands around a matched value, and may show that it is not what the pattern meant.

use std::ops::Range;

use crate::printed_unit::{self, first_word};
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
        let from =
            self.text[from..start].rfind(['\n', '\r']).map_or(from, |place| from + place + 1);
        let to = self.text[end..to].find(['\n', '\r']).map_or(to, |place| end + place);
        self.text[from..to].trim()
    }

    /// The unit that follows the value, if the next word is one.
    pub(crate) fn unit(&self) -> Option<Unit> {
        printed_unit::after(self.text, &self.place)
    }

    /// That unit or else one in a label, and the line that has it.
    pub(crate) fn any_unit(&self) -> Option<(Unit, &'text str)> {
        if let Some(unit) = self.unit() {
            return Some((unit, self.line()));
        }
        let label = Self::of(self.text, printed_unit::in_a_label(self.text, &self.place)?);
        Some((Unit::of(label.value()), label.line()))
    }

    /// Whether the value is only a part of the number that was printed. A separator that
    /// `pattern` has right beside a group is meant as one, as in a line of CSV.
    pub(crate) fn is_part_of_a_number(&self, pattern: &str) -> bool {
        let pattern = pattern.replace('\\', "");
        self.goes_on_after(&pattern) || self.began_before(&pattern) || self.is_part_of_a_duration()
    }

    /// As in `1m30s`, `1min 5s` and `1:05.10`. A larger part of zero adds nothing.
    fn is_part_of_a_duration(&self) -> bool {
        let (before, after) = (&self.text[..self.place.start], &self.text[self.place.end..]);
        if let Some(before) = before.strip_suffix(':') {
            let has_two_digits = self.value().split('.').next().map(str::len) == Some(2);
            return has_two_digits && ends_with_a_count(before);
        }
        let Some((own, rest)) = time_unit_at(after) else { return false };

        let next = rest.strip_prefix(' ').unwrap_or(rest);
        let next_unit =
            time_unit_at(next.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.'));
        let is_whole = !self.value().contains('.');
        let goes_on =
            is_whole && starts_with_digit(next) && next_unit.is_some_and(|(next, _)| next < own);

        let before = before.strip_suffix(' ').unwrap_or(before);
        let count = before.trim_end_matches(char::is_alphabetic);
        let is_larger =
            Unit::of(&before[count.len()..]).seconds().is_some_and(|earlier| earlier > own);
        goes_on || (is_larger && ends_with_a_count(count.strip_suffix(' ').unwrap_or(count)))
    }

    fn goes_on_after(&self, pattern: &str) -> bool {
        let mut rest = self.text[self.place.end..].chars();
        let Some(next) = rest.next() else { return false };
        let rest = rest.as_str();
        let is_whole = !self.value().contains('.');
        match next {
            '0'..='9' => true,
            'e' | 'E' => starts_with_digit(rest.strip_prefix(['+', '-']).unwrap_or(rest)),
            // `1.234,5` has both separators, with three digits between them.
            ',' if !is_whole && self.value().rsplit('.').next().map(str::len) != Some(3) => false,
            '.' | ',' | '_' | '\'' | '’' | ':' | '\u{a0}' | '\u{202f}' => {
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
            '.' | ',' | '\'' | '’' | '\u{a0}' | '\u{202f}' => follows_a_digit && !is_meant,
            '-' => earlier.is_some_and(|earlier| " :=".contains(earlier)) && !is_meant,
            _ => false,
        }
    }
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
}

/// Whether `text` ends with a whole number above zero that is not the end of a name.
fn ends_with_a_count(text: &str) -> bool {
    let rest = text.trim_end_matches(|c: char| c.is_ascii_digit());
    // A letter may be the unit of a still larger part, as in `1h2m`.
    let stem = rest.trim_end_matches(['h', 'm']);
    let is_after_a_part = stem.len() < rest.len() && stem.ends_with(|c: char| c.is_ascii_digit());
    let is_in_a_name = rest.ends_with(|c: char| c.is_alphabetic() || "._-/".contains(c));
    text[rest.len()..].contains(|digit| digit != '0') && (is_after_a_part || !is_in_a_name)
}

/// The seconds in the unit of time that starts `text`, and what follows it.
fn time_unit_at(text: &str) -> Option<(f64, &str)> {
    let text = text.strip_prefix(' ').unwrap_or(text);
    let word = first_word(text);
    Some((Unit::of(word).seconds()?, &text[word.len()..]))
}
