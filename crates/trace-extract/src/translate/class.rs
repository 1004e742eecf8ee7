//! Character classes and literals, with case folded out.

use std::fmt::Write;

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use super::escape::Member;
use super::piece::Piece;
use super::{Parsed, Parser};

impl Parser<'_> {
    /// Reads what follows `[`.
    pub(super) fn class(&mut self) -> Parsed<Piece> {
        let negated = self.cursor.eat('^');
        let mut characters = Vec::new();
        let mut categories = String::new();
        loop {
            let first = self.member()?;
            let is_range = self.cursor.peek() == Some('-') && !self.cursor.rest().starts_with("-]");
            let last = if is_range && self.cursor.eat('-') { Some(self.member()?) } else { None };
            match (first, last) {
                (Member::Category(category), None) => categories.push_str(&category),
                (Member::Code(code), None) => characters.extend(range(code, code)),
                (Member::Code(low), Some(Member::Code(high))) if low <= high => {
                    characters.extend(range(low, high));
                }
                _ => return Err(self.cursor.error("bad character range")),
            }
            // Tested last, as a `]` that comes first is a member.
            if self.cursor.eat(']') {
                return Ok(self.set(characters, &categories, negated));
            }
        }
    }

    pub(super) fn literal(&self, code: u32) -> Piece {
        match char::from_u32(code) {
            Some(character) if !self.flags.ignore_case => {
                let mut text = String::new();
                push_character(&mut text, character);
                Piece::character(text)
            }
            _ => self.set(range(code, code).into_iter().collect(), "", false),
        }
    }

    fn member(&mut self) -> Parsed<Member> {
        match self.cursor.next() {
            None => Err(self.cursor.error("missing ]")),
            Some('\\') => self.escaped_member(),
            Some(character) => Ok(Member::Code(character.into())),
        }
    }

    fn set(&self, ranges: Vec<ClassUnicodeRange>, categories: &str, negated: bool) -> Piece {
        let mut characters = ClassUnicode::new(ranges);
        match (self.flags.ignore_case, self.flags.ascii) {
            (true, true) => fold_ascii(&mut characters),
            (true, false) => fold_unicode(&mut characters),
            (false, _) => {}
        }
        if characters.ranges().is_empty() && categories.is_empty() {
            return Piece::character(if negated { "(?s:.)" } else { r"[^\x00-\x{10ffff}]" });
        }
        let mut text = format!("[{}{categories}", if negated { "^" } else { "" });
        for range in characters.ranges() {
            push_character(&mut text, range.start());
            if range.end() != range.start() {
                text.push('-');
                push_character(&mut text, range.end());
            }
        }
        Piece::character(text + "]")
    }
}

/// Surrogates are left out: Python allows them in a pattern, but decoded output has none.
fn range(low: u32, high: u32) -> Option<ClassUnicodeRange> {
    let low = char::from_u32(low).unwrap_or('\u{e000}');
    let high = char::from_u32(high).unwrap_or('\u{d7ff}');
    (low <= high).then(|| ClassUnicodeRange::new(low, high))
}

fn push_character(text: &mut String, character: char) {
    if character.is_ascii_alphanumeric() {
        text.push(character);
    } else {
        let _ = write!(text, r"\x{{{:x}}}", u32::from(character));
    }
}

fn set_of(ranges: &[(char, char)]) -> ClassUnicode {
    ClassUnicode::new(ranges.iter().map(|&(low, high)| ClassUnicodeRange::new(low, high)))
}

fn fold_ascii(characters: &mut ClassUnicode) {
    let ascii = set_of(&[('\0', '\x7f')]);
    let mut letters = characters.clone();
    letters.intersect(&ascii);
    letters.case_fold_simple();
    letters.intersect(&ascii);
    characters.union(&letters);
}

fn fold_unicode(characters: &mut ClassUnicode) {
    characters.case_fold_simple();
    // Python takes the dotted and dotless Turkish letters for `i`. Unicode's folding does not.
    let kinds_of_i = set_of(&[('I', 'I'), ('i', 'i'), ('İ', 'ı')]);
    let mut held = characters.clone();
    held.intersect(&kinds_of_i);
    if !held.ranges().is_empty() {
        characters.union(&kinds_of_i);
    }
}
