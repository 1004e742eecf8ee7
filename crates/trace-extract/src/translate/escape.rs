//! What follows a backslash.

use super::piece::Piece;
use super::{Parsed, Parser, WORD};

const ASCII_WORD: &str = "0-9A-Za-z_";
const SPACE: &str = r"\s\x1c-\x1f";

/// Something that can stand in a character class.
pub(super) enum Member {
    Code(u32),
    /// A translated class, such as `[0-9]`.
    Category(String),
}

impl Parser<'_> {
    pub(super) fn escape(&mut self) -> Parsed<Piece> {
        if self.cursor.eat('A') {
            return Ok(Piece::anchor(r"\A"));
        } else if self.cursor.eat('Z') {
            return Ok(Piece::anchor(r"\z"));
        } else if self.cursor.eat('b') {
            return Ok(self.boundary(true));
        } else if self.cursor.eat('B') {
            return Ok(self.boundary(false));
        }

        // Digits name a group, unless they start with zero or are three octal ones.
        let mut ahead = self.cursor;
        if matches!(self.cursor.peek(), Some('1'..='9')) && ahead.digits(8, 3).len() < 3 {
            let number = self.cursor.digits(10, 2).parse().unwrap_or(usize::MAX);
            return self.back_reference(number);
        }
        Ok(match self.escaped_member()? {
            Member::Code(code) => self.literal(code),
            Member::Category(category) => Piece::character(category),
        })
    }

    pub(super) fn escaped_member(&mut self) -> Parsed<Member> {
        if let Ok(code) = u32::from_str_radix(self.cursor.digits(8, 3), 8) {
            return match code {
                0..=0o377 => Ok(Member::Code(code)),
                _ => Err(self.cursor.error(r"an octal escape above \377")),
            };
        }
        Ok(Member::Code(match self.cursor.escaped()? {
            letter @ ('d' | 'D' | 's' | 'S' | 'w' | 'W') => return Ok(self.category(letter)),
            'a' => 7,
            'b' => 8,
            't' => 9,
            'n' => 10,
            'v' => 11,
            'f' => 12,
            'r' => 13,
            'x' => self.hexadecimal(2)?,
            'u' => self.hexadecimal(4)?,
            'U' => self.hexadecimal(8)?,
            'N' => {
                return Err(self
                    .cursor
                    .error(r"\N{...} is not supported; write the character itself"));
            }
            other if other.is_ascii_alphanumeric() => {
                return Err(self.cursor.error(format_args!(r"Python has no escape \{other}")));
            }
            other => other.into(),
        }))
    }

    fn category(&mut self, letter: char) -> Member {
        let members = match (letter.to_ascii_lowercase(), self.flags.ascii) {
            ('d', true) => "0-9",
            ('d', false) => r"\d",
            ('s', true) => r"\x09-\x0d\x20",
            ('s', false) => SPACE,
            (_, true) => ASCII_WORD,
            (_, false) => WORD,
        };
        self.unicode_classes += usize::from(!self.flags.ascii);
        let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
        Member::Category(format!("[{negation}{members}]"))
    }

    fn boundary(&mut self, wanted: bool) -> Piece {
        self.unicode_classes += 4;
        if !self.flags.ascii && !self.exact_boundaries {
            self.native_boundaries = true;
            return Piece::anchor(if wanted { r"\b" } else { r"\B" });
        }
        let word = if self.flags.ascii { ASCII_WORD } else { WORD };
        Piece::anchor(if wanted {
            format!("(?:(?<=[{word}])(?![{word}])|(?<![{word}])(?=[{word}]))")
        } else {
            format!(r"(?:(?<=[{word}])(?=[{word}])|(?<![{word}])(?![{word}]|\A\z))")
        })
    }

    fn hexadecimal(&mut self, length: usize) -> Parsed<u32> {
        let digits = self.cursor.digits(16, length);
        match u32::from_str_radix(digits, 16) {
            Ok(code @ 0..=0x10_ffff) if digits.len() == length => Ok(code),
            _ => Err(self.cursor.error(format_args!(
                "this escape needs a character's code in {length} hexadecimal digits"
            ))),
        }
    }
}
