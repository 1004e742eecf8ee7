//! Which files a merge reads.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::seen::Seen;
use super::{Damaged, MergeError};
use crate::Format;
use crate::format::Flaw;

/// A profile, or a folder with `.profraw` files at any depth.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Input {
    /// The file or the folder.
    pub path: PathBuf,
    /// What its counts are multiplied by.
    pub weight: NonZeroU64,
}

impl Input {
    /// An input with a weight of 1.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), weight: NonZeroU64::MIN }
    }
}

/// What the first bytes of some files say.
#[derive(Default)]
pub(crate) struct Survey {
    /// How many files there are, damaged ones included.
    pub(crate) files: usize,
    /// Each format, and the first file that has it.
    pub(crate) formats: BTreeMap<Format, PathBuf>,
    /// The files that are no profiles at all.
    pub(crate) damaged: Vec<Damaged>,
}

/// Looks at the start of each file. A folder with none is no error here.
pub(crate) fn survey(inputs: &[Input]) -> Result<Survey, MergeError> {
    let mut survey = Survey::default();
    for file in
        files(inputs, None).filter(|file| !matches!(file, Err(MergeError::NoProfiles { .. })))
    {
        let (path, _) = file?;
        let mut header = Vec::new();
        File::open(&path)
            .and_then(|file| file.take(16).read_to_end(&mut header))
            .map_err(|cause| unreadable(&path, cause))?;
        survey.files += 1;
        match Format::of_header(&header) {
            Ok(format) | Err(Flaw::Unsupported(format)) => {
                note_format(&mut survey.formats, format, &path)
            }
            Err(flaw) => survey.damaged.push(Damaged::new(path, flaw)),
        }
    }
    survey.damaged.sort();
    Ok(survey)
}

pub(super) fn note_format(formats: &mut BTreeMap<Format, PathBuf>, format: Format, path: &Path) {
    if formats.get(&format).is_none_or(|first| path.as_os_str() < first.as_os_str()) {
        formats.insert(format, path.to_owned());
    }
}

/// A file and its weight.
type Found = Result<(PathBuf, u64), MergeError>;

/// Each file once, with the greatest of its weights. It fails at the `output`.
pub(crate) fn files<'a>(
    inputs: &'a [Input],
    output: Option<&Path>,
) -> impl Iterator<Item = Found> + Send + use<'a> {
    let seen = Seen::new(output);
    let admit = move |found: Found| {
        let (path, weight) = found?;
        let facts = path.metadata().map_err(|cause| unreadable(&path, cause))?;
        Ok(seen.admits(&path, &facts)?.then_some((path, weight)))
    };
    paths(inputs).map(admit).filter_map(Result::transpose)
}

/// Every path to a file, with the greater weights first. They are found as they are needed.
pub(super) fn paths(inputs: &[Input]) -> impl Iterator<Item = Found> + Send {
    let mut inputs = Vec::from_iter(inputs);
    inputs.sort_by_key(|input| Reverse(input.weight));
    inputs.into_iter().flat_map(|input| {
        let mut files = files_of(input).peekable();
        let none = files
            .peek()
            .is_none()
            .then(|| Err(MergeError::NoProfiles { folder: input.path.clone() }));
        files.chain(none).map(|path| Ok((path?, input.weight.get())))
    })
}

fn is_raw_name(path: &Path) -> bool {
    // macOS puts a file's attributes beside it under such a name, in archives and on other disks.
    let is_attributes = path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"._"));
    path.extension().is_some_and(|suffix| suffix == "profraw") && !is_attributes
}

fn files_of(input: &Input) -> impl Iterator<Item = Result<PathBuf, MergeError>> + Send {
    WalkDir::new(&input.path).follow_links(true).into_iter().filter_map(|entry| match entry {
        Ok(entry) if entry.file_type().is_dir() => None,
        Ok(entry) if entry.depth() > 0 && !is_raw_name(entry.path()) => None,
        // A pipe would block, and could not be read again by a tool.
        Ok(entry) if !entry.file_type().is_file() => {
            Some(Err(unreadable(entry.path(), io::Error::other("it is not a regular file"))))
        }
        Ok(entry) => Some(Ok(entry.into_path())),
        // The folder that it leads back to is being searched already.
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) => {
            let path = error.path().unwrap_or(&input.path).to_owned();
            Some(Err(unreadable(
                &path,
                error.into_io_error().unwrap_or_else(|| io::Error::other("its links form a loop")),
            )))
        }
    })
}

pub(crate) fn unreadable(path: &Path, cause: io::Error) -> MergeError {
    MergeError::Unreadable { path: path.to_owned(), cause }
}
