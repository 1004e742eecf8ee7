use crate::matcher::Matcher;
use crate::pattern::{PatternError, check};
use crate::translate::Mode;

/// A Python pattern that picks names such as `JSTests/Array`, matching from their start.
///
/// ```
/// # fn main() -> Result<(), trace_extract::PatternError> {
/// let filter = trace_extract::NameFilter::new("S/A/")?;
/// assert_eq!(filter.select(["S/A", "S/A/B", "S/AB", "T/S/A"])?, [true, true, false, false]);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NameFilter {
    source: String,
}

impl NameFilter {
    /// Checks `source` by Python's rules.
    pub fn new(source: &str) -> Result<Self, PatternError> {
        check(source, Mode::Prefix)?;
        Ok(Self { source: source.to_owned() })
    }

    /// Picks this one name.
    pub fn exactly(name: &str) -> Self {
        let escaped = name
            .chars()
            .map(|it| if it.is_ascii_punctuation() { format!("\\{it}") } else { it.into() });
        Self { source: String::from_iter(escaped) + "\\Z" }
    }

    /// The pattern as it was written.
    pub fn as_str(&self) -> &str {
        &self.source
    }

    /// Says for each name whether it is picked. A `/` in the pattern may stand for the name's end.
    /// It fails if the pattern backtracks beyond the limit.
    pub fn select(
        &self,
        names: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Vec<bool>, PatternError> {
        let mut matcher = Matcher::new(&self.source, Mode::Prefix);
        let mut matches = |name: &str, end: &str| {
            matcher.first(&format!("{name}{end}"), &|| false).map(|found| found.is_some())
        };
        (names.into_iter())
            .map(|name| {
                let name = name.as_ref();
                // `S/A.+` takes any further character; it does not ask for the slash.
                Ok(matches(name, "")? || (matches(name, "/")? && !matches(name, "\0")?))
            })
            .collect()
    }
}
