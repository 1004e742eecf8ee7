use std::path::PathBuf;
use std::{fmt, io};

use crate::{Format, ToolError};

const DAMAGED_SHOWN: usize = 5;

/// A file that is not a whole profile. It displays as a sentence without its full stop.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Damaged {
    /// The file.
    pub path: PathBuf,
    pub(crate) cause: &'static str,
}

impl fmt::Display for Damaged {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.path.display(), self.cause)
    }
}

/// Why there is no merged profile.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum MergeError {
    /// The system refused.
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    /// A folder that was named has nothing to merge.
    #[error("there is no .profraw file in {}", folder.display())]
    NoProfiles { folder: PathBuf },
    /// Some files are damaged, or with [`skip_damaged`](crate::MergeOptions::skip_damaged) all are.
    #[error("{}", list(.0))]
    Damaged(Vec<Damaged>),
    /// Their counters mean different things.
    #[error("{} is {} and {} is {}, which cannot be added up; they come from builds with different flags", first.1.display(), first.0, second.1.display(), second.0)]
    Mixed { first: (Format, PathBuf), second: (Format, PathBuf) },
    /// No code ran. Compilers would take such a profile, and make everything cold.
    #[error("the profiles hold no counts")]
    NoCounts,
    /// We do not read it, and neither did a tool.
    #[error("{}: {cause}", path.display())]
    Fallback { path: PathBuf, cause: ToolError },
    /// It was needed to look into, and not just to pass on.
    #[error("{} is in the format {format}, which only LLVM's tools read", path.display())]
    Opaque { path: PathBuf, format: Format },
    /// The tool that was asked for failed.
    #[error(transparent)]
    Tool(#[from] ToolError),
    /// The token was cancelled.
    #[error("interrupted")]
    Interrupted,
}

pub(crate) fn list(damaged: &[Damaged]) -> String {
    display_text::first_few(damaged.iter(), DAMAGED_SHOWN).join("\n")
}
