//! What follows `(`, and references to groups.

use super::piece::{Piece, Width};
use super::{Flags, Group, MAX_DEPTH, Parsed, Parser};

impl<'a> Parser<'a> {
    /// Returns nothing for a comment, or for flags that apply to the whole pattern.
    pub(super) fn group(&mut self) -> Parsed<Option<Piece>> {
        if !self.cursor.eat('?') {
            return self.capture(None).map(Some);
        }
        if matches!(self.cursor.peek(), Some('a' | 'i' | 'm' | 's' | 'u' | 'x' | '-')) {
            return self.flag_group();
        }
        Ok(Some(match self.cursor.next() {
            Some('#') => {
                self.cursor.until(')')?.ok_or_else(|| self.cursor.error("missing )"))?;
                return Ok(None);
            }
            Some(':') => self.body()?.within("(?:"),
            Some('>') => self.body()?.within("(?>"),
            Some('=') => Piece { width: Width::ZERO, ..self.body()?.within("(?=") },
            Some('!') => Piece { width: Width::ZERO, ..self.body()?.within("(?!") },
            Some('<') if self.cursor.eat('=') => self.look_behind("(?<=")?,
            Some('<') if self.cursor.eat('!') => self.look_behind("(?<!")?,
            Some('<') => {
                return Err(self.cursor.error("Python writes a named group (?P<name>...)"));
            }
            Some('P') if self.cursor.eat('<') => {
                let name = self.name('>')?;
                self.capture(Some(name))?
            }
            Some('P') if self.cursor.eat('=') => {
                let number = self.group_by_name()?;
                self.back_reference(number)?
            }
            Some('(') => self.conditional()?,
            _ => return Err(self.cursor.error("unknown kind of group")),
        }))
    }

    pub(super) fn back_reference(&mut self, number: usize) -> Parsed<Piece> {
        let width = self.closed_group(number)?;
        let flag = if self.flags.ignore_case { "i" } else { "" };
        Ok(Piece::atom(format!(r"(?{flag}:\k<{number}>)"), width))
    }

    fn closed_group(&self, number: usize) -> Parsed<Width> {
        let fault = match self.groups.get(number - 1).map(|group| group.width) {
            None => "does not exist at this point",
            Some(None) => "is still open",
            Some(_) if self.groups_before_look_behind.is_some_and(|count| number > count) => {
                "is in the same look-behind"
            }
            Some(Some(width)) => return Ok(width),
        };
        Err(self.cursor.error(format_args!("a reference to group {number}, which {fault},")))
    }

    fn body(&mut self) -> Parsed<Piece> {
        self.enclosed(Self::alternatives)
    }

    fn enclosed(&mut self, contents: impl FnOnce(&mut Self) -> Parsed<Piece>) -> Parsed<Piece> {
        if self.depth == MAX_DEPTH {
            let cause = format_args!("groups nest deeper than the limit of {MAX_DEPTH}");
            return Err(self.cursor.error(cause));
        }
        self.has_begun = true;
        self.depth += 1;
        let piece = contents(self)?;
        self.depth -= 1;
        if self.cursor.eat(')') { Ok(piece) } else { Err(self.cursor.error("missing )")) }
    }

    fn capture(&mut self, name: Option<&'a str>) -> Parsed<Piece> {
        if name.is_some() && self.groups.iter().any(|group| group.name == name) {
            return Err(self.cursor.error("two groups have this name"));
        }
        let index = self.groups.len();
        self.groups.push(Group { name, width: None });
        // Without the look-ahead, the engine would not go back to unset a group that is tested.
        let opening = if self.has_conditional { "((?=)" } else { "(" };
        let piece = self.body()?.within(opening);
        self.groups[index].width = Some(piece.width);
        Ok(piece)
    }

    fn look_behind(&mut self, opening: &str) -> Parsed<Piece> {
        let outer = self.groups_before_look_behind;
        self.groups_before_look_behind.get_or_insert(self.groups.len());
        let piece = self.body()?;
        self.groups_before_look_behind = outer;
        if piece.width.min != piece.width.max {
            return Err(self.cursor.error("a look-behind must have a fixed width"));
        }
        Ok(Piece { width: Width::ZERO, ..piece.within(opening) })
    }

    fn conditional(&mut self) -> Parsed<Piece> {
        let number = match self.cursor.digits(10, usize::MAX) {
            "" => self.group_by_name()?,
            digits => match digits.parse() {
                Ok(number @ 1..) if self.cursor.eat(')') => number,
                _ => return Err(self.cursor.error("bad group number")),
            },
        };
        self.highest_condition = self.highest_condition.max(number);
        // Python allows a test of the enclosing group, but answers it from stale positions.
        if self.groups_before_look_behind.is_some() || number <= self.groups.len() {
            self.closed_group(number)?;
        }
        self.enclosed(|parser| {
            let yes = parser.sequence()?;
            let no = if parser.cursor.eat('|') { parser.sequence()? } else { Piece::empty() };
            if parser.cursor.peek() == Some('|') {
                return Err(parser.cursor.error("a conditional has at most two branches"));
            }
            // The engine takes a conditional whose branches come to nothing for a bare test.
            let yes = yes.then(Some(Piece::anchor("(?=)")));
            Ok(yes.or(&no).within(&format!("(?({number})")))
        })
    }

    fn name(&mut self, end: char) -> Parsed<&'a str> {
        let is_identifier = |name: &&str| {
            name.starts_with(|first: char| first == '_' || first.is_alphabetic())
                && name.chars().all(|character| character == '_' || character.is_alphanumeric())
        };
        self.cursor
            .until(end)?
            .filter(is_identifier)
            .ok_or_else(|| self.cursor.error("bad group name"))
    }

    fn group_by_name(&mut self) -> Parsed<usize> {
        let name = self.name(')')?;
        (self.groups.iter().position(|group| group.name == Some(name)).map(|index| index + 1))
            .ok_or_else(|| self.cursor.error(format_args!("no group is named {name}")))
    }

    fn flag_group(&mut self) -> Parsed<Option<Piece>> {
        let rest = self.cursor.rest();
        let is_global = rest.find([')', ':']).is_some_and(|end| rest[end..].starts_with(')'));
        let letters = self.cursor.until(if is_global { ')' } else { ':' })?;
        let earlier_charset = self.global_charset.filter(|_| is_global);
        let (flags, charset) = (letters.filter(|letters| !is_global || !letters.contains('-')))
            .and_then(|letters| self.flags.with(letters, earlier_charset))
            .ok_or_else(|| self.cursor.error("bad inline flags"))?;

        let outer = std::mem::replace(&mut self.flags, flags);
        if is_global {
            if self.has_begun {
                return Err(self.cursor.error("flags for the whole pattern must come first"));
            }
            self.global_charset = charset;
            return Ok(None);
        }
        let piece = self.body()?.within("(?:");
        self.flags = outer;
        Ok(Some(piece))
    }
}

impl Flags {
    /// Applies letters such as `ai-s`. Also returns the `a` or `u`, of which there may be one.
    fn with(mut self, letters: &str, mut charset: Option<char>) -> Option<(Self, Option<char>)> {
        let (on, off) = match letters.split_once('-') {
            Some((on, off)) if off.is_empty() || off.contains(|off| on.contains(off)) => {
                return None;
            }
            Some(both) => both,
            None => (letters, ""),
        };
        let changes = on.chars().map(|on| (on, true)).chain(off.chars().map(|off| (off, false)));
        for (letter, value) in changes {
            match letter {
                'i' => self.ignore_case = value,
                'm' => self.multi_line = value,
                's' => self.dot_all = value,
                'x' => self.verbose = value,
                'a' | 'u' if value && *charset.get_or_insert(letter) == letter => {
                    self.ascii = letter == 'a';
                }
                _ => return None,
            }
        }
        Some((self, charset))
    }
}
