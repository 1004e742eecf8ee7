//! Many profiles to one indexed file.

mod error;
mod inputs;
mod module;
mod own;
mod seen;
mod sum;
mod worker;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use supervise::CancelToken;

pub(crate) use self::error::list;
pub use self::error::{Damaged, MergeError};
pub use self::inputs::Input;
use self::inputs::Survey;
pub(crate) use self::inputs::{files, survey, unreadable};
pub(crate) use self::worker::read;
use crate::format::{Flaw, indexed};
use crate::{Format, Profile, Tools, tool};

/// How to merge.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MergeOptions {
    /// Whether to leave damaged files out, and not fail.
    pub skip_damaged: bool,
    /// The `llvm-profdata`s to fall back on, or the one to use always. By default there is none.
    pub tools: Tools,
    /// The major version of the clang that will read the result, if that is known.
    pub clang: Option<u32>,
    /// Where the result will be saved. That file is refused as an input.
    pub output: Option<PathBuf>,
}

/// An indexed profile, in memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Merged {
    /// How many files went into it.
    pub files: usize,
    /// Those that were left out.
    pub skipped: Vec<Damaged>,
    /// What the user should know, each as a sentence without its full stop.
    pub warnings: Vec<String>,
    /// The `llvm-profdata` that made it, unless we did.
    pub tool: Option<PathBuf>,
    profile: Option<Profile>,
    bytes: Vec<u8>,
}

impl Merged {
    /// Its contents, unless a tool wrote a version that we do not read.
    pub fn profile(&self) -> Option<&Profile> {
        self.profile.as_ref()
    }

    pub(crate) fn format(&self) -> Option<Format> {
        Format::of_header(&self.bytes).ok()
    }

    /// A digest of the file, for a name that changes when it does.
    pub fn digest(&self) -> u64 {
        crate::format::names::digest(&self.bytes)
    }

    /// Writes the file, whole or not at all.
    pub fn save(&self, path: &Path) -> Result<(), text_file::WriteError> {
        text_file::write(path, &self.bytes)
    }
}

/// Adds up raw and indexed profiles. The result does not depend on their order, and a file counts
/// once however often it is reached.
/// `on_progress` gets the number of files read so far.
pub fn merge(
    inputs: &[Input],
    options: &MergeOptions,
    cancel: &CancelToken,
    mut on_progress: impl FnMut(usize),
) -> Result<Merged, MergeError> {
    let merged = match options.tools.chosen {
        Some(_) => with_tool(inputs, options, cancel)?,
        None => own::merge(inputs, options, cancel, &mut on_progress)?.or_else(|(path, _)| {
            with_tool(inputs, options, cancel).map_err(|error| match error {
                MergeError::Tool(cause) => MergeError::Fallback { path, cause },
                other => other,
            })
        })?,
    };
    if let Some(profile) = merged.profile() {
        if let Some(function) = profile.implausible() {
            return Err(MergeError::TooLarge { function: function.display_name() });
        } else if profile.total() == 0 {
            return Err(MergeError::NoCounts);
        }
    }
    Ok(merged)
}

/// Reads an indexed profile of any variant, a raw one, or a folder of raw ones. What is
/// [opaque](MergeError::Opaque) here may still be read by a [`merge`] that has tools.
pub fn read_profile(path: &Path) -> Result<Profile, MergeError> {
    let (inputs, opaque) =
        ([Input::new(path)], |(path, format)| MergeError::Opaque { path, format });
    let format = survey(&inputs)?.formats.into_keys().next();
    if path.is_file() && format.is_some_and(|format| !format.is_raw()) {
        let mut buffer = Vec::new();
        return match indexed::read(
            worker::read(path, &mut buffer).map_err(|cause| inputs::unreadable(path, cause))?,
        ) {
            Ok((profile, _)) => Ok(profile),
            Err(Flaw::Unsupported(format)) => Err(opaque((path.to_owned(), format))),
            Err(flaw) => Err(MergeError::Damaged(vec![Damaged::new(path.to_owned(), flaw)])),
        };
    }
    let merged = own::merge(&inputs, &MergeOptions::default(), &CancelToken::new(), &mut |_| {})?
        .map_err(opaque)?;
    let profile = merged.profile.ok_or(MergeError::NoCounts)?;
    Ok(Profile { format: format.unwrap_or(profile.format), ..profile })
}

/// The tool passes over empty files and mixed kinds, so those are looked for first.
fn with_tool(
    inputs: &[Input],
    options: &MergeOptions,
    cancel: &CancelToken,
) -> Result<Merged, MergeError> {
    let mut files: Vec<(PathBuf, u64)> =
        files(inputs, options.output.as_deref()).collect::<Result<_, _>>()?;
    let Survey { formats, damaged, .. } = survey(inputs)?;
    check(&formats, &damaged, options)?;
    files.retain(|(path, _)| damaged.binary_search_by(|damaged| damaged.path.cmp(path)).is_err());
    files.sort();

    let tool = options.tools.find(&Vec::from_iter(formats.into_keys()), options.clang, cancel)?;
    let made = tool::merge(&tool, &files, cancel);
    let (bytes, warnings) =
        if cancel.is_cancelled() { return Err(MergeError::Interrupted) } else { made? };
    let profile = indexed::read(&bytes).ok().map(|(profile, _)| profile);
    Ok(Merged { files: files.len(), skipped: damaged, warnings, tool: Some(tool), profile, bytes })
}

/// Returns one of the formats.
fn check(
    formats: &BTreeMap<Format, PathBuf>,
    damaged: &[Damaged],
    options: &MergeOptions,
) -> Result<Format, MergeError> {
    if !damaged.is_empty() && (!options.skip_damaged || formats.is_empty()) {
        return Err(MergeError::Damaged(damaged.to_vec()));
    }
    let mut formats = formats.iter().map(|(&format, path)| (format, path.clone()));
    let first = formats.next().ok_or(MergeError::NoCounts)?;
    match formats.find(|(other, _)| !other.counts_like(first.0)) {
        Some(second) => Err(MergeError::Mixed { first, second }),
        None => Ok(first.0),
    }
}
