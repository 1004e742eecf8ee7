use std::fmt;
use std::path::{Path, PathBuf};

/// Something amiss with a file or folder. It displays as the path and the message.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// How much it matters.
    pub severity: Severity,
    /// The file or folder.
    pub path: PathBuf,
    /// What is amiss.
    pub message: String,
}

/// How much a problem matters.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// A file is left out, as is usual.
    Note,
    /// A file is left out that may have been wanted.
    Warning,
    /// A profile is, or may be, lost to a fault.
    Error,
}

impl Severity {
    pub(crate) fn at(self, path: &Path, message: impl Into<String>) -> Problem {
        Problem { severity: self, path: path.to_owned(), message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.path.display(), self.message)
    }
}
