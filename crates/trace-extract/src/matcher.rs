use std::sync::LazyLock;
use std::time::{Duration, Instant};

use fancy_regex::{CompileError, Error, Regex, RegexBuilder, RegexInput};

use crate::PatternError;
use crate::translate::{Mode, WORD, translate};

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
    compiled: Option<Box<Compiled>>,
}

struct Compiled {
    regex: Regex,
    strides: bool,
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
        if self.compile(false)?.native_boundaries {
            self.compile(true)?;
        }
        Ok(())
    }

    pub(crate) fn find<'text>(
        &mut self,
        text: &'text str,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Found<'text>, PatternError> {
        self.find_within(time_allowed(text.len()), text, should_stop)
    }

    fn find_within<'text>(
        &mut self,
        allowed: Duration,
        text: &'text str,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Found<'text>, PatternError> {
        let mut compiled = self.compiled.take().map_or_else(|| self.compile(false), Ok)?;
        if compiled.native_boundaries && boundaries_may_differ(text) {
            compiled = self.compile(true)?;
        }
        let Compiled { regex, strides, .. } = &**self.compiled.insert(compiled);

        let over_limit = || PatternError::new("it reached the limit on backtracking");
        let since = Instant::now();
        let starts =
            text.char_indices().map(|(start, _)| start).chain([text.len()]).step_by(STRIDE);
        for start in starts.take(if *strides { usize::MAX } else { 1 }) {
            let input = RegexInput::new(text).from_pos(start).anchored(*strides);
            if let Some(groups) = regex.captures_input(input).map_err(|_| over_limit())? {
                return Ok(Found::Match(groups.get(1).map(|group| group.as_str())));
            }
            match since.elapsed() {
                spent if *strides && spent > allowed => return Err(over_limit()),
                spent if *strides && spent > PATIENCE && should_stop() => {
                    return Err(PatternError::new("it was interrupted"));
                }
                _ => {}
            }
        }
        Ok(Found::Nothing)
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
    assert!(matches!(matcher.find(&text, &|| false), Ok(Found::Match(Some("5")))));
    let late = matcher.find_within(Duration::ZERO, &text, &|| false);
    assert!(late.is_err_and(|error| error.to_string().contains("limit on backtracking")));
}
