use std::fmt::Display;

use super::Parsed;
use crate::PatternError;

/// A position in a pattern.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor<'a> {
    source: &'a str,
    offset: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        Self { source, offset: 0 }
    }

    pub(super) fn rest(&self) -> &'a str {
        &self.source[self.offset..]
    }

    pub(super) fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub(super) fn next(&mut self) -> Option<char> {
        self.peek().inspect(|character| self.offset += character.len_utf8())
    }

    pub(super) fn eat(&mut self, wanted: char) -> bool {
        self.peek() == Some(wanted) && self.next().is_some()
    }

    /// Takes up to `most` digits of the given radix.
    pub(super) fn digits(&mut self, radix: u32, most: usize) -> &'a str {
        let rest = self.rest();
        let count = rest.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        self.offset += count;
        &rest[..count]
    }

    /// Takes the text before the next unescaped `end`, and that too. Without one, takes all.
    pub(super) fn until(&mut self, end: char) -> Parsed<Option<&'a str>> {
        let start = self.offset;
        while let Some(character) = self.next() {
            if character == end {
                return Ok(Some(&self.source[start..self.offset - 1]));
            }
            if character == '\\' {
                self.escaped()?;
            }
        }
        Ok(None)
    }

    /// Takes the character after a backslash.
    pub(super) fn escaped(&mut self) -> Parsed<char> {
        self.next().ok_or_else(|| self.error("a backslash at the end"))
    }

    /// Passes the white space and comments of a verbose pattern.
    pub(super) fn skip_layout(&mut self) -> Parsed<()> {
        loop {
            match self.peek() {
                Some(' ' | '\t'..='\r') => self.offset += 1,
                Some('#') => drop(self.until('\n')?),
                _ => return Ok(()),
            }
        }
    }

    pub(super) fn error(&self, cause: impl Display) -> PatternError {
        let position = self.source[..self.offset].chars().count().max(1);
        PatternError::new(format!("{cause} near character {position}"))
    }
}
