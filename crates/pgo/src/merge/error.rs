use std::path::PathBuf;
use std::{fmt, io};

use crate::format::Flaw;
use crate::{Format, ToolError};

const DAMAGED_SHOWN: usize = 5;

/// A file that is not a whole profile. It displays as a sentence without its full stop.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Damaged {
    /// The file.
    pub path: PathBuf,
    cause: String,
}

impl Damaged {
    pub(crate) fn new(path: PathBuf, flaw: Flaw) -> Self {
        let cause = match flaw {
            Flaw::Damaged(cause) => cause.to_owned(),
            Flaw::Unsupported(format) => format!("is in the format {format}"),
            Flaw::Implausible(function) => format!(
                "has a counter above 2^56 in {}, so the program overwrote it or the file is corrupt",
                display_text::printable(&function)
            ),
        };
        Self { path, cause }
    }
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
    /// The compiler would take the profile for corrupt.
    #[error(
        "a count of {} comes to more than 2^56, so a weight is too large or an input is corrupt",
        display_text::printable(function)
    )]
    TooLarge { function: String },
    /// It would count twice if the merge were repeated.
    #[error("{} is both the output and an input, so the other inputs may be in it already; to add to it, merge to another name and rename that", path.display())]
    OutputIsInput { path: PathBuf },
    /// A file counts once, so it cannot be part of two shares.
    #[error("some files are in several inputs, so the inputs cannot be given shares")]
    Overlap,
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
