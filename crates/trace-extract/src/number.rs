use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicodeRange, HirKind};

/// Reads a number as Python's `float` does: with white space around it, `_` between digits, and
/// digits of any script. The result may be infinite or NaN.
///
/// ```
/// assert_eq!(trace_extract::parse_number(" 1_000.\r"), Some(1000.0));
/// assert_eq!(trace_extract::parse_number("1,5"), None);
/// ```
pub fn parse_number(text: &str) -> Option<f64> {
    let text = text.trim();
    if let Ok(number) = text.parse() {
        return Some(number);
    }
    let mut plain = String::new();
    let mut characters = text.chars().map(ascii_digit_or_same).peekable();
    while let Some(character) = characters.next() {
        match character {
            '_' if plain.ends_with(|before: char| before.is_ascii_digit())
                && characters.peek().is_some_and(char::is_ascii_digit) => {}
            '0'..='9' | '+' | '-' | '.' | 'e' | 'E' => plain.push(character),
            _ => return None,
        }
    }
    plain.parse().ok()
}

fn ascii_digit_or_same(character: char) -> char {
    static DIGITS: LazyLock<Vec<ClassUnicodeRange>> =
        LazyLock::new(|| match regex_syntax::parse(r"\d").map(|digits| digits.into_kind()) {
            Ok(HirKind::Class(Class::Unicode(class))) => class.ranges().to_vec(),
            _ => Vec::new(),
        });
    if character.is_ascii() {
        return character;
    }
    // Unicode encodes every script's digits as a run from zero to nine.
    (DIGITS.iter().find(|run| (run.start()..=run.end()).contains(&character)))
        .and_then(|run| char::from_digit((u32::from(character) - u32::from(run.start())) % 10, 10))
        .unwrap_or(character)
}
