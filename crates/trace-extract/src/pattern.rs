use crate::matcher::Matcher;
use crate::translate::{Mode, Translation, translate};

/// A checked, multi-line Python pattern whose first group is the text to extract.
///
/// A group named `unit` holds the value's unit, and does not count as the first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    source: String,
    pub(crate) unit_group: Option<usize>,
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
        let Translation { groups, unit_group, .. } = check(source, Mode::Search)?;
        if groups == 0 {
            return Err(PatternError::new("it has no group; put the value in parentheses"));
        }
        // A lone group is the value, whatever its name.
        Ok(Self { source: source.to_owned(), unit_group: unit_group.filter(|_| groups > 1) })
    }

    /// The pattern as it was written.
    pub fn as_str(&self) -> &str {
        &self.source
    }

    pub(crate) fn value_group(&self) -> usize {
        if self.unit_group == Some(1) { 2 } else { 1 }
    }
}

impl PatternError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into() }
    }
}

/// Compiling costs a hundred times more than translating, and suites hold thousands of patterns,
/// so only those that the engine might refuse are compiled here.
pub(crate) fn check(source: &str, mode: Mode) -> Result<Translation, PatternError> {
    let translation = translate(source, mode, false)?;
    if !translation.is_modest {
        Matcher::new(source, mode).compile_all()?;
    }
    Ok(translation)
}
