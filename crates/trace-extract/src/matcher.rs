use std::ops::{ControlFlow, Range};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use fancy_regex::{CompileError, Error, Regex, RegexBuilder, RegexInput};

use crate::translate::{Mode, WORD, translate};
use crate::{Pattern, PatternError};

/// How many starting places the backtracking engine gets at a time. Its step count then does not
/// grow with the text, and between strides we can watch the time that it does not count.
const STRIDE: usize = 256;
const MAX_STEPS: usize = 10_000_000;
const MAX_TIME: Duration = Duration::from_secs(10);
const MAX_TIME_PER_BYTE: Duration = Duration::from_micros(1);
/// An honest search is over by now, so stopping costs no value that was about to come.
const PATIENCE: Duration = Duration::from_secs(1);

/// A pattern, compiled on first use to suit the text that it is given.
pub(crate) struct Matcher<'a> {
    source: &'a str,
    mode: Mode,
    value_group: usize,
    unit_group: Option<usize>,
    compiled: Option<Box<Compiled>>,
}

struct Compiled {
    regex: Regex,
    strides: bool,
    /// Whether it uses the engine's `\b`, which is fast but not quite Python's.
    native_boundaries: bool,
}

/// Where a match's groups are, if they took part.
pub(crate) struct Match {
    pub(crate) value: Option<Range<usize>>,
    pub(crate) unit: Option<Range<usize>>,
}

impl<'a> Matcher<'a> {
    pub(crate) fn new(source: &'a str, mode: Mode) -> Self {
        Self { source, mode, value_group: 1, unit_group: None, compiled: None }
    }

    pub(crate) fn of(pattern: &'a Pattern) -> Self {
        let mut matcher = Self::new(pattern.as_str(), Mode::Search);
        matcher.value_group = pattern.value_group();
        matcher.unit_group = pattern.unit_group;
        matcher
    }

    pub(crate) fn compile_all(&self) -> Result<(), PatternError> {
        if self.compile(false)?.native_boundaries {
            self.compile(true)?;
        }
        Ok(())
    }

    pub(crate) fn first(
        &mut self,
        text: &str,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Option<Match>, PatternError> {
        let mut first = None;
        self.each(text, should_stop, &mut |found| {
            first = Some(found);
            ControlFlow::Break(())
        })?;
        Ok(first)
    }

    /// Visits the matches in order, at most one on a line.
    pub(crate) fn each(
        &mut self,
        text: &str,
        should_stop: &dyn Fn() -> bool,
        visit: &mut dyn FnMut(Match) -> ControlFlow<()>,
    ) -> Result<(), PatternError> {
        self.each_within(time_allowed(text.len()), text, should_stop, visit)
    }

    fn each_within(
        &mut self,
        allowed: Duration,
        text: &str,
        should_stop: &dyn Fn() -> bool,
        visit: &mut dyn FnMut(Match) -> ControlFlow<()>,
    ) -> Result<(), PatternError> {
        let mut compiled = self.compiled.take().map_or_else(|| self.compile(false), Ok)?;
        if compiled.native_boundaries && boundaries_may_differ(text) {
            compiled = self.compile(true)?;
        }
        let Compiled { regex, strides, .. } = &**self.compiled.insert(compiled);

        let over_limit = || PatternError::new("it reached the limit on backtracking");
        let since = Instant::now();
        let mut next = Some(0);
        while let Some(start) = next {
            let input = RegexInput::new(text).from_pos(start).anchored(*strides);
            next = match regex.captures_input(input).map_err(|_| over_limit())? {
                Some(groups) => {
                    let place = |number| groups.get(number).map(|group| group.range());
                    let value = place(self.value_group);
                    let end = value.clone().or(place(0)).map_or(start, |place| place.end);
                    if visit(Match { value, unit: self.unit_group.and_then(place) }).is_break() {
                        return Ok(());
                    }
                    next_line(text, start, end)
                }
                None if *strides => next_stride(text, start),
                None => None,
            };
            let spent = since.elapsed();
            if next.is_some() && spent > allowed {
                return Err(over_limit());
            } else if next.is_some() && spent > PATIENCE && should_stop() {
                return Err(PatternError::new("it was interrupted"));
            }
        }
        Ok(())
    }

    fn compile(&self, exact_boundaries: bool) -> Result<Box<Compiled>, PatternError> {
        let translation = translate(self.source, self.mode, exact_boundaries)?;
        let strides = self.mode == Mode::Search && translation.backtracks();
        let pattern = &translation.pattern;
        let pattern =
            if strides { &format!("(?s:.){{0,{}}}?(?:{pattern})", STRIDE - 1) } else { pattern };
        let regex = RegexBuilder::new(pattern)
            .backtrack_limit(MAX_STEPS)
            .backref_fold(Some(|character| character.to_lowercase().next().unwrap_or(character)))
            .optimize(!translation.repeats_empty)
            .build()
            .map_err(|error| PatternError::new(refusal(&error)))?;
        Ok(Box::new(Compiled { regex, strides, native_boundaries: translation.native_boundaries }))
    }
}

/// The start of the line after the one in which a match ends. It is always beyond `start`.
fn next_line(text: &str, start: usize, end: usize) -> Option<usize> {
    let last = end.saturating_sub(1).max(start);
    let line_end = text.as_bytes().get(last..)?.iter().position(|byte| b"\n\r".contains(byte))?;
    Some(last + line_end + 1)
}

fn next_stride(text: &str, start: usize) -> Option<usize> {
    let rest = &text[start..];
    let mut places = rest.char_indices().map(|(place, _)| place).chain([rest.len()]);
    Some(start + places.nth(STRIDE)?)
}

fn time_allowed(bytes: usize) -> Duration {
    MAX_TIME + MAX_TIME_PER_BYTE * u32::try_from(bytes).unwrap_or(u32::MAX)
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
            "it is too large to compile within the limit of 10 MiB; lower its repeat counts"
                .to_owned()
        }
        other => format!("it cannot be compiled: {other}"),
    }
}

#[cfg(test)]
#[test]
fn a_search_that_outlasts_its_time_is_an_error() {
    assert_eq!([0, 3_000_000].map(time_allowed), [10, 13].map(Duration::from_secs));
    let (mut matcher, text) =
        (Matcher::new(r"(?<=A)(\d)", Mode::Search), "x".repeat(100_000) + "A5");
    assert_eq!(matcher.first(&text, &|| false).unwrap().unwrap().value, Some(100_001..100_002));
    let late =
        matcher.each_within(Duration::ZERO, &text, &|| false, &mut |_| ControlFlow::Break(()));
    assert!(late.is_err_and(|error| error.to_string().contains("limit on backtracking")));
}
