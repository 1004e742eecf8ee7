//! `*`, `+`, `?` and counts in braces.

use super::piece::{Kind, Piece, Width};
use super::{Parsed, Parser};

#[derive(Clone, Copy)]
pub(super) struct Counts {
    min: u32,
    max: Option<u32>,
}

impl Parser<'_> {
    /// Takes a repeat's counts, if one is next. Braces that hold anything else are literals.
    pub(super) fn repeat_counts(&mut self) -> Parsed<Option<Counts>> {
        let mut ahead = self.cursor;
        let counts = match ahead.next() {
            Some('*') => Counts { min: 0, max: None },
            Some('+') => Counts { min: 1, max: None },
            Some('?') => Counts { min: 0, max: Some(1) },
            Some('{') if ahead.peek() != Some('}') => {
                let low = ahead.digits(10, usize::MAX);
                let high = if ahead.eat(',') { ahead.digits(10, usize::MAX) } else { low };
                if !ahead.eat('}') {
                    return Ok(None);
                }
                let count = |digits: &str| match digits.parse() {
                    _ if digits.is_empty() => Ok(None),
                    Ok(count) if count < u32::MAX => Ok(Some(count)),
                    _ => Err(ahead.error("a repeat count is too large")),
                };
                let (min, max) = (count(low)?.unwrap_or(0), count(high)?);
                self.copies = self.copies.saturating_mul(max.unwrap_or(min).max(1) as usize);
                Counts { min, max }
            }
            _ => return Ok(None),
        };
        self.cursor = ahead;
        if counts.max.is_some_and(|max| max < counts.min) {
            return Err(self.cursor.error("a repeat's minimum is above its maximum"));
        }
        Ok(Some(counts))
    }

    pub(super) fn repeat(&mut self, subject: Option<Piece>, counts: Counts) -> Parsed<Piece> {
        let subject = match subject {
            Some(piece) if piece.kind == Kind::Atom => piece,
            Some(piece) if piece.kind == Kind::Repeat => {
                return Err(self.cursor.error("a repeat of a repeat"));
            }
            _ => return Err(self.cursor.error("nothing to repeat")),
        };
        let is_lazy = self.cursor.eat('?');
        let is_possessive = !is_lazy && self.cursor.eat('+');

        let Piece { text, width, empty_first, .. } = subject;
        let Counts { min, max } = counts;
        if empty_first && width.max > 0 && max.is_some_and(|max| max - min > 1) {
            // Python stops after an empty round, and the engine's counted repeats do not.
            return Err(self.cursor.error(
                "a counted repeat of a group that prefers to match nothing is not supported",
            ));
        }
        let text = if max == Some(0) {
            // Never entered, but its groups keep their numbers.
            format!(r"(?:[^\x00-\x{{10ffff}}]{text}|)")
        } else if width.max == 0 {
            // The engine refuses to repeat an assertion, and once is as good as often.
            match (min, is_lazy) {
                (0, true) => format!("(?:|{text})"),
                (0, false) => format!("(?:{text}|)"),
                _ => text,
            }
        } else {
            let upper = max.map(|max| max.to_string()).unwrap_or_default();
            let laziness = if is_lazy { "?" } else { "" };
            if width.min == 0 && max != Some(1) {
                // Python allows a last, empty round, which changes what groups hold. Only the
                // backtracking engine does likewise, and a look-ahead forces its use.
                self.repeats_empty = true;
                format!("(?:{text}(?=)){{{min},{upper}}}{laziness}")
            } else {
                format!("{text}{{{min},{upper}}}{laziness}")
            }
        };
        Ok(Piece {
            text: if is_possessive { format!("(?>{text})") } else { text },
            width: Width {
                min: width.min.saturating_mul(min.into()),
                max: width.max.saturating_mul(max.map_or(u64::MAX, u64::from)),
            },
            kind: Kind::Repeat,
            empty_first: empty_first || (is_lazy && min == 0),
        })
    }
}
