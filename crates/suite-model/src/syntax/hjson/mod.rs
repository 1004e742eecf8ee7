//! Hjson, as Python's `hjson` 3.1 reads it.

mod scalar;

use super::{Kind, Member, SyntaxError, Value, object, too_deep};
use crate::limits;
use crate::problem::Problems;

pub(super) fn parse(text: &str, problems: &mut Problems) -> Parsed<Value> {
    let mut parser = Parser { text, offset: 0, depth: 0, problems };
    let root = match parser.next_token()? {
        Some(b'{' | b'[') => parser.value()?,
        _ => Value { offset: parser.offset, kind: parser.members(None)? },
    };
    match parser.next_token()? {
        None => Ok(root),
        Some(_) => Err(parser.error("unexpected text after the end of the suite")),
    }
}

type Parsed<T> = Result<T, SyntaxError>;

struct Parser<'a> {
    text: &'a str,
    offset: usize,
    depth: usize,
    problems: &'a mut Problems,
}

impl<'a> Parser<'a> {
    fn value(&mut self) -> Parsed<Value> {
        let token = self.next_token()?;
        let offset = self.offset;
        let kind = match token {
            Some(bracket @ (b'{' | b'[')) => {
                if self.depth == limits::DEPTH {
                    return Err(self.error(too_deep()));
                }
                self.offset += 1;
                self.depth += 1;
                let kind =
                    if bracket == b'{' { self.members(Some(offset)) } else { self.items(offset) };
                self.depth -= 1;
                kind?
            }
            Some(b'\'') if self.rest().starts_with("'''") => Kind::Text(self.multi_line()?),
            Some(b'"' | b'\'') => Kind::Text(self.quoted()?),
            Some(mark @ (b'}' | b']' | b',' | b':')) => {
                return Err(self.error(format!("expected a value, found `{}`", mark as char)));
            }
            Some(_) => self.unquoted()?,
            None => return Err(self.error("expected a value, found the end of the file")),
        };
        Ok(Value { offset, kind })
    }

    /// Reads an object whose brace was at `opening`, or a root that has none.
    fn members(&mut self, opening: Option<usize>) -> Parsed<Kind> {
        let mut members = Vec::new();
        loop {
            match (self.next_token()?, opening) {
                (None, None) => break,
                (None, Some(opening)) => return Err(self.unclosed(opening)),
                (Some(b'}'), Some(_)) => {
                    self.offset += 1;
                    break;
                }
                _ => {}
            }
            let offset = self.offset;
            let key = self.key()?;
            if !self.eat(b':')? {
                return Err(self.error("expected `:` after the key"));
            }
            members.push(Member { key, offset, value: self.value()? });
            self.eat(b',')?;
        }
        Ok(object(members, self.problems))
    }

    fn items(&mut self, opening: usize) -> Parsed<Kind> {
        let mut items = Vec::new();
        while !self.eat(b']')? {
            if self.rest().is_empty() {
                return Err(self.unclosed(opening));
            }
            items.push(self.value()?);
            self.eat(b',')?;
        }
        Ok(Kind::List(items))
    }

    fn key(&mut self) -> Parsed<String> {
        let rest = self.rest();
        if rest.starts_with(['"', '\'']) {
            return self.quoted();
        }
        let length = rest.find([':', '{', '}', '[', ']', ',']).unwrap_or(rest.len());
        let key = rest[..length].trim_end_matches(is_blank);
        if key.is_empty() {
            return Err(self.error(format!("expected a key, found `{}`", &rest[length..=length])));
        }
        if !rest[length..].starts_with(':') || key.contains(is_blank) {
            return Err(self.error("expected a key and `:`; a key with spaces needs quotes"));
        }
        self.offset += length;
        Ok(if key.len() < length { key.trim_end_matches(scalar::is_space) } else { key }.to_owned())
    }

    /// Passes white space and comments, and returns the byte after them.
    fn next_token(&mut self) -> Parsed<Option<u8>> {
        loop {
            let rest = self.rest();
            self.offset += match rest.as_bytes() {
                [b' ' | b'\t' | b'\n' | b'\r', ..] => 1,
                [b'#', ..] | [b'/', b'/', ..] => rest.find(['\n', '\r']).unwrap_or(rest.len()),
                [b'/', b'*', ..] => {
                    4 + rest[2..].find("*/").ok_or_else(|| self.error("this comment never ends"))?
                }
                other => return Ok(other.first().copied()),
            };
        }
    }

    fn eat(&mut self, wanted: u8) -> Parsed<bool> {
        let found = self.next_token()? == Some(wanted);
        self.offset += usize::from(found);
        Ok(found)
    }

    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError { offset: self.offset, message: message.into() }
    }

    fn unclosed(&self, opening: usize) -> SyntaxError {
        let message = format!("this `{}` is never closed", &self.text[opening..=opening]);
        SyntaxError { offset: opening, message }
    }
}

fn is_blank(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\n' | '\r')
}
