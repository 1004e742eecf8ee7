use std::sync::LazyLock;

use fancy_regex::{CompileError, Error, Regex, RegexBuilder};

use crate::PatternError;
use crate::translate::{Mode, WORD, translate};

/// A pattern, compiled on first use to suit the text that it is given.
pub(crate) struct Matcher<'a> {
    source: &'a str,
    mode: Mode,
    compiled: Option<Box<Compiled>>,
}

struct Compiled {
    regex: Regex,
    steps: usize,
    /// Whether it uses the engine's `\b`, which is fast but not quite Python's.
    native_boundaries: bool,
}

pub(crate) enum Found<'text> {
    Nothing,
    /// A match, and its first group if that took part.
    Match(Option<&'text str>),
}

impl<'a> Matcher<'a> {
    pub(crate) fn new(source: &'a str, mode: Mode) -> Self {
        Self { source, mode, compiled: None }
    }

    pub(crate) fn compile_all(&self) -> Result<(), PatternError> {
        let steps = step_limit(0);
        if self.compile(steps, false)?.native_boundaries {
            self.compile(steps, true)?;
        }
        Ok(())
    }

    pub(crate) fn find<'text>(&mut self, text: &'text str) -> Result<Found<'text>, PatternError> {
        let steps = step_limit(text.len());
        let mut compiled = match self.compiled.take() {
            Some(compiled) if compiled.steps == steps => compiled,
            _ => self.compile(steps, false)?,
        };
        if compiled.native_boundaries && boundaries_may_differ(text) {
            compiled = self.compile(steps, true)?;
        }
        match self.compiled.insert(compiled).regex.captures(text) {
            Ok(None) => Ok(Found::Nothing),
            Ok(Some(groups)) => Ok(Found::Match(groups.get(1).map(|group| group.as_str()))),
            Err(_) => Err(PatternError::new("it reached the limit on backtracking")),
        }
    }

    fn compile(&self, steps: usize, exact_boundaries: bool) -> Result<Box<Compiled>, PatternError> {
        let translation = translate(self.source, self.mode, exact_boundaries)?;
        let regex = RegexBuilder::new(&translation.pattern)
            .backtrack_limit(steps)
            .backref_fold(Some(|character| character.to_lowercase().next().unwrap_or(character)))
            .optimize(!translation.repeats_empty)
            .build()
            .map_err(|error| PatternError::new(refusal(&error)))?;
        Ok(Box::new(Compiled { regex, steps, native_boundaries: translation.native_boundaries }))
    }
}

/// An honest search backtracks at each place where it might start, so the bound grows with the
/// text. It moves in powers of two, as each new bound needs a new compilation.
fn step_limit(length: usize) -> usize {
    length.saturating_mul(64).clamp(1 << 23, 1 << 30).next_power_of_two()
}

/// The engine counts marks as word characters where Python does not, and the reverse for `²`.
/// Python's `\B` also never matches an empty text.
fn boundaries_may_differ(text: &str) -> bool {
    static DISPUTED: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(&format!(r"[\w~~[{WORD}]]")).ok());
    let is_undisputed =
        || DISPUTED.as_ref().is_some_and(|set| matches!(set.is_match(text), Ok(false)));
    text.is_empty() || !(text.is_ascii() || is_undisputed())
}

fn refusal(error: &Error) -> String {
    match error {
        Error::CompileError(cause) if matches!(**cause, CompileError::InnerError(_)) => {
            "it is too large to compile; lower its repeat counts".to_owned()
        }
        other => format!("it cannot be compiled: {other}"),
    }
}
