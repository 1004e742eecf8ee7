//! Rewrites a Python pattern for fancy-regex, refusing what Python refuses.
//!
//! Flags, escapes and classes are all resolved here, and every literal that is not a letter or a
//! digit is escaped, so nothing in the result depends on where the two dialects differ.

mod class;
mod cursor;
mod escape;
mod group;
mod piece;
mod repeat;

use self::cursor::Cursor;
use self::piece::{Piece, Width};
use crate::PatternError;

/// The inside of a class that holds Python's `\w`.
pub(crate) const WORD: &str = r"\p{L}\p{N}_";

const MAX_LENGTH: usize = 10_000;
const MAX_DEPTH: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// `re.search` with `re.MULTILINE`.
    Search,
    /// `re.match` with no flags.
    Prefix,
}

pub(crate) struct Translation {
    pub(crate) pattern: String,
    pub(crate) groups: usize,
    /// The number of the group that is named `unit`.
    pub(crate) unit_group: Option<usize>,
    /// Whether it is small enough that compiling it cannot fail.
    pub(crate) is_modest: bool,
    pub(crate) native_boundaries: bool,
    /// Whether it repeats something that can match nothing.
    pub(crate) repeats_empty: bool,
}

impl Translation {
    /// Whether it needs the backtracking engine. Literals are escaped, so they cannot look like this.
    pub(crate) fn backtracks(&self) -> bool {
        ["(?=", "(?!", "(?<", "(?>", r"\k<"]
            .iter()
            .any(|construct| self.pattern.contains(construct))
    }
}

/// With `exact_boundaries`, `\b` and `\B` are spelt out as look-arounds.
pub(crate) fn translate(
    source: &str,
    mode: Mode,
    exact_boundaries: bool,
) -> Result<Translation, PatternError> {
    if source.len() > MAX_LENGTH {
        return Err(PatternError::new(format!(
            "it is longer than the limit of {MAX_LENGTH} bytes"
        )));
    }
    let mut parser = Parser {
        cursor: Cursor::new(source),
        flags: Flags { multi_line: mode == Mode::Search, ..Flags::default() },
        exact_boundaries,
        has_conditional: source.contains("(?("),
        copies: 1,
        ..Parser::default()
    };
    let whole = parser.alternatives()?;
    if parser.cursor.peek().is_some() {
        return Err(parser.cursor.error("unbalanced parenthesis"));
    }
    if parser.highest_condition > parser.groups.len() {
        let group = parser.highest_condition;
        return Err(PatternError::new(format!("there is no group {group} to test")));
    }
    let unit_group = parser.groups.iter().position(|group| group.name == Some("unit"));
    Ok(Translation {
        unit_group: unit_group.map(|index| index + 1),
        is_modest: parser.copies.saturating_mul(source.len() + 100 * parser.unicode_classes)
            <= 4000,
        pattern: match mode {
            Mode::Search => whole.text,
            Mode::Prefix => format!(r"\A(?:{})", whole.text),
        },
        groups: parser.groups.len(),
        native_boundaries: parser.native_boundaries,
        repeats_empty: parser.repeats_empty,
    })
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ascii: bool,
    ignore_case: bool,
    multi_line: bool,
    dot_all: bool,
    verbose: bool,
}

#[derive(Default)]
struct Parser<'a> {
    cursor: Cursor<'a>,
    flags: Flags,
    exact_boundaries: bool,
    has_conditional: bool,
    depth: usize,
    /// Flags for the whole pattern must come before anything else.
    has_begun: bool,
    /// The `a` or `u` that was given for the whole pattern.
    global_charset: Option<char>,
    groups: Vec<Group<'a>>,
    /// How many groups were opened before the look-behind that we are in.
    groups_before_look_behind: Option<usize>,
    highest_condition: usize,
    /// The product of all repeat counts. The engine copies what is repeated.
    copies: usize,
    /// Each takes the engine as much room as a hundred letters or more.
    unicode_classes: usize,
    native_boundaries: bool,
    repeats_empty: bool,
}

struct Group<'a> {
    name: Option<&'a str>,
    /// Known once the group is closed.
    width: Option<Width>,
}

type Parsed<T> = Result<T, PatternError>;

impl Parser<'_> {
    fn alternatives(&mut self) -> Parsed<Piece> {
        let mut whole = self.sequence()?;
        while self.cursor.eat('|') {
            self.has_begun = true;
            whole = whole.or(&self.sequence()?);
        }
        Ok(whole)
    }

    fn sequence(&mut self) -> Parsed<Piece> {
        let mut done = Piece::empty();
        // Held back, since a repeat may follow it.
        let mut last: Option<Piece> = None;
        loop {
            if self.flags.verbose {
                self.cursor.skip_layout()?;
            }
            if matches!(self.cursor.peek(), None | Some('|' | ')')) {
                break;
            }
            if let Some(counts) = self.repeat_counts()? {
                last = Some(self.repeat(last, counts)?);
            } else if let Some(atom) = self.atom()? {
                self.has_begun = true;
                done = done.then(last.replace(atom));
            }
        }
        Ok(done.then(last))
    }

    /// Returns nothing for a comment, or for flags that apply to the whole pattern.
    fn atom(&mut self) -> Parsed<Option<Piece>> {
        let Flags { multi_line, dot_all, .. } = self.flags;
        Ok(Some(match self.cursor.next() {
            None => return Ok(None),
            Some('(') => return self.group(),
            Some('[') => self.class()?,
            Some('\\') => self.escape()?,
            Some('.') => Piece::character(if dot_all { "(?s:.)" } else { "." }),
            Some('^') => Piece::anchor(if multi_line { "(?m:^)" } else { r"\A" }),
            Some('$') => Piece::anchor(if multi_line { "(?m:$)" } else { r"(?=\n?\z)" }),
            Some(literal) => self.literal(literal.into()),
        }))
    }
}
