use crate::matcher::Matcher;
use crate::translate::{Mode, translate};

/// A checked, multi-line Python pattern whose first group is the text to extract.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    source: String,
}

/// Why a text is not a usable pattern.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct PatternError {
    message: String,
}

impl Pattern {
    /// Checks `source` by Python's rules, and that it has a group.
    pub fn new(source: &str) -> Result<Self, PatternError> {
        if check(source, Mode::Search)? == 0 {
            return Err(PatternError::new("it has no group; put the value in parentheses"));
        }
        Ok(Self { source: source.to_owned() })
    }

    /// The pattern as it was written.
    pub fn as_str(&self) -> &str {
        &self.source
    }
}

impl PatternError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into() }
    }
}

/// Returns the number of groups in a valid pattern.
///
/// Compiling costs a hundred times more than translating, and suites hold thousands of patterns,
/// so only those that the engine might refuse are compiled here.
pub(crate) fn check(source: &str, mode: Mode) -> Result<usize, PatternError> {
    let translation = translate(source, mode, false)?;
    if !translation.is_modest {
        Matcher::new(source, mode).compile_all()?;
    }
    Ok(translation.groups)
}
