//! Hjson's three kinds of string, and the numbers and keywords that look like the unquoted kind.

use super::{Kind, Parsed, Parser, SyntaxError};

impl Parser<'_> {
    pub(super) fn quoted(&mut self) -> Parsed<String> {
        let opening = self.offset;
        let quote = self.text.as_bytes()[opening];
        self.offset += 1;
        let mut text = String::new();
        loop {
            let rest = self.rest();
            let plain = rest
                .bytes()
                .take_while(|&byte| byte != quote && byte != b'\\' && byte >= b' ')
                .count();
            text.push_str(&rest[..plain]);
            self.offset += plain;
            match rest.as_bytes().get(plain) {
                Some(b'\\') => text.push(self.escape()?),
                Some(&byte) if byte == quote => {
                    self.offset += 1;
                    return Ok(text);
                }
                None | Some(b'\n' | b'\r') => {
                    let message = "this string does not end on its line".to_owned();
                    return Err(SyntaxError { offset: opening, message });
                }
                Some(_) => {
                    return Err(self.error(r"write a control character as an escape, like \t"));
                }
            }
        }
    }

    fn escape(&mut self) -> Parsed<char> {
        let character = match self.rest()[1..].chars().next() {
            Some('u') => return self.unicode_escape(),
            Some(same @ ('"' | '\'' | '\\' | '/')) => same,
            Some('b') => '\x08',
            Some('f') => '\x0c',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            _ => return Err(self.error(r"unknown escape; inside quotes, write a backslash as \\")),
        };
        self.offset += 2;
        Ok(character)
    }

    fn unicode_escape(&mut self) -> Parsed<char> {
        let unit = |at: usize| {
            let digits = self.rest().get(at..at + 6)?.strip_prefix(r"\u")?;
            u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
        };
        match char::decode_utf16([0, 6].into_iter().map_while(unit)).next() {
            Some(Ok(character)) => {
                self.offset += 6 * character.len_utf16();
                Ok(character)
            }
            Some(Err(_)) => Err(self.error("this escape is half of a surrogate pair")),
            None => Err(self.error(r"\u needs four hexadecimal digits")),
        }
    }

    pub(super) fn multi_line(&mut self) -> Parsed<String> {
        let rest = &self.rest()[3..];
        let length = rest.find("'''").ok_or_else(|| self.error("this string never ends"))?;
        let is_indent = |character: char| matches!(character, ' ' | '\t' | '\r');
        let mut lines = rest[..length].split('\n');
        let first = lines.next().unwrap_or_default().trim_start_matches(is_indent);
        let mut kept: Vec<&str> = Vec::from_iter((!first.is_empty()).then_some(first));

        // Counted only when needed: a file on one line would be rescanned for every string.
        let mut column = None;
        kept.extend(lines.map(|line| {
            let before = self.text[..self.offset].chars().rev();
            let column =
                *column.get_or_insert_with(|| before.take_while(|&end| end != '\n').count());
            &line[line.chars().take(column).take_while(|&space| is_indent(space)).count()..]
        }));
        self.offset += length + 6;
        let mut text = kept.join("\n").replace('\r', "");
        if text.ends_with('\n') {
            text.pop();
        }
        Ok(text)
    }

    /// A number or a keyword ends at punctuation or a comment. Anything else runs to the line's end.
    pub(super) fn unquoted(&mut self) -> Parsed<Kind> {
        let rest = self.rest();
        let ends_word = |&(offset, character): &(usize, char)| {
            matches!(character, '\n' | '\r' | ',' | '}' | ']' | '#')
                || ["//", "/*"].iter().any(|comment| rest[offset..].starts_with(comment))
        };
        let word = &rest[..rest.char_indices().find(ends_word).map_or(rest.len(), |(end, _)| end)];
        let kind = match (word.trim_end_matches(is_space), number(word)) {
            ("null", _) => Kind::Null,
            ("true", _) => Kind::Bool(true),
            ("false", _) => Kind::Bool(false),
            (_, Some(number)) if number.is_finite() => Kind::Number(number),
            (_, Some(_)) => return Err(self.error("this number is too large")),
            (_, None) => return Ok(self.rest_of_line()),
        };
        self.offset += word.len();
        Ok(kind)
    }

    fn rest_of_line(&mut self) -> Kind {
        let rest = self.rest();
        let line = &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())];
        let text = line.trim_matches(is_space);
        let doubt = if text.starts_with(['“', '”', '„', '‘', '’', '«']) {
            Some("these are typographic quotes, so they are part of the text; use plain ones")
        } else if line.starts_with(is_space) && text.starts_with(['"', '\'', '[', '{']) {
            Some("an unusual space comes before this value, so the rest of the line is plain text")
        } else if text.ends_with(',') {
            Some("text without quotes runs to the end of the line, so the comma is part of it")
        } else {
            None
        };
        if let Some(doubt) = doubt {
            self.problems.warning(self.offset, doubt);
        }
        self.offset += line.len();
        Kind::Text(text.to_owned())
    }
}

/// What Python's `str.strip` removes.
pub(super) fn is_space(character: char) -> bool {
    character.is_whitespace() || ('\x1c'..='\x1f').contains(&character)
}

/// Reads a number in JSON's grammar, which is narrower than Rust's.
fn number(word: &str) -> Option<f64> {
    let word = word.trim_end_matches([' ', '\t']);
    let unsigned = word.strip_prefix('-').unwrap_or(word);
    let is_digit = |character: char| character.is_ascii_digit();
    let is_json = unsigned.starts_with(is_digit)
        && !unsigned.strip_prefix('0').is_some_and(|rest| rest.starts_with(is_digit))
        && unsigned.split_once('.').is_none_or(|(_, fraction)| fraction.starts_with(is_digit));
    // Adding zero turns -0 into 0, which is what Python's integers make of it.
    word.parse::<f64>().ok().filter(|_| is_json).map(|number| number + 0.0)
}
