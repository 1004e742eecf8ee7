//! Finds the unit that a benchmark printed for a value, wherever it put that.

use std::ops::Range;

use crate::unit::Unit;

/// How far from its value a unit is looked for.
const SEARCHED_BYTES: usize = 1 << 16;
const TIME_UNITS: [&str; 6] = ["ns", "us", "µs", "μs", "ms", "s"];

/// The unit after the value at `place`, past any spread and punctuation, as in `900 ± 2 (us)`.
pub(crate) fn after(text: &str, place: &Range<usize>) -> Option<Unit> {
    let mut rest = text[place.end..].trim_start_matches([' ', '\t']);
    if let Some(spread) = ["±", "+/-", "+-"].iter().find_map(|sign| rest.strip_prefix(sign)) {
        rest = spread.trim_start_matches(|c: char| c.is_ascii_digit() || " \t.,%".contains(c));
    }
    let unit = Unit::of(first_word(rest));
    if unit.is_known {
        return Some(unit);
    }
    // In `(min 3)` the word is a label, so one in brackets or in a cell must fill it.
    let rest = rest.trim_start_matches([' ', '\t', '(', '[', '|', ',', ';']);
    let (word, after_word) = rest.split_at(first_word(rest).len());
    let fills_it = after_word
        .trim_start_matches(' ')
        .chars()
        .next()
        .is_none_or(|next| ")]|,;\r\n".contains(next));
    Some(Unit::of(word)).filter(|unit| unit.is_known && fills_it)
}

/// A unit of time that stands by itself: on the value's line, as in `Time (us): 9`; in its object
/// of JSON, as in `"unit": "ns"`; or in a heading above it, as in `Name (time in ms)`.
pub(crate) fn in_a_label(text: &str, place: &Range<usize>) -> Option<Range<usize>> {
    let from = text.ceil_char_boundary(place.start.saturating_sub(SEARCHED_BYTES));
    let to = text.floor_char_boundary(place.end + SEARCHED_BYTES);
    let between = |opening: char, closing: char| {
        let start = text[from..place.start].rfind(opening).map(|offset| from + offset + 1);
        (start, text[place.end..to].find(closing).map(|offset| place.end + offset))
    };
    let (line_start, line_end) = between('\n', '\n');
    let line_start = line_start.unwrap_or(from);
    if let (Some(start), Some(end)) = between('{', '}')
        && let Some(unit) = label_within(text, start..end, &["\""])
    {
        return Some(unit);
    }
    let on_its_line = label_within(text, line_start..line_end.unwrap_or(to), &["(", "[", " in "]);
    on_its_line.or_else(|| {
        let heading = from + text[from..line_start].rfind("(time in ")?;
        label_within(text, heading..line_start, &[" in "])
    })
}

/// The first unit of time within `span` that follows one of the `marks`, and is closed after it.
fn label_within(text: &str, span: Range<usize>, marks: &[&str]) -> Option<Range<usize>> {
    let mut after_marks = marks.iter().flat_map(|mark| text[span.clone()].match_indices(mark));
    after_marks.find_map(|(offset, mark)| {
        let start = span.start + offset + mark.len();
        let word = first_word(&text[start..]);
        let is_closed = text[start + word.len()..].starts_with([')', ']', '"', ':']);
        (is_closed && TIME_UNITS.contains(&word)).then_some(start..start + word.len())
    })
}

pub(crate) fn first_word(text: &str) -> &str {
    let text = &text[..text.floor_char_boundary(40)];
    text.split(|c: char| !c.is_alphabetic() && c != '/').next().unwrap_or_default()
}
