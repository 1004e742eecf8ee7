//! A saved file, be it results or a harness's output.

use std::path::{Path, PathBuf};

use result_tracker::Results;

use crate::{Error, Format, Reading, read};

/// Why a file gave no results.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum LoadError {
    /// It is not readable text, or is a results file with a fault.
    #[error(transparent)]
    Results(#[from] result_tracker::LoadError),
    /// It is no results file, and no harness's output.
    #[error("{} is not a usable results file: {cause}", path.display())]
    Harness { path: PathBuf, cause: Error },
}

/// What a file holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Saved {
    /// Ours, or those of V8's runner.
    Results(Results),
    /// What a harness printed.
    Harness(Reading),
}

impl Saved {
    /// Reads a file, which is gzipped if it ends in `.gz`. With [`Format::Auto`] it may also be a results file.
    pub fn load(path: &Path, format: Format) -> Result<Self, LoadError> {
        let text = if path.extension().is_some_and(|it| it == "gz") {
            text_file::read_through(path, Results::MAX_BYTES, flate2::read::MultiGzDecoder::new)
        } else {
            text_file::read(path, Results::MAX_BYTES)
        };
        let text = text.map_err(result_tracker::LoadError::from)?;
        let failed = |cause| LoadError::Harness { path: path.to_owned(), cause };
        if format != Format::Auto {
            return read(&text, format).map(Self::Harness).map_err(failed);
        }
        match Results::parse(&text, path) {
            Ok(results) => Ok(Self::Results(results)),
            Err(error) if Results::is_meant_by(&text) => Err(error.into()),
            Err(_) => read(&text, format).map(Self::Harness).map_err(failed),
        }
    }

    /// The results of files that will be compared, with their names [aligned](Reading::align).
    pub fn into_results(mut files: Vec<Self>) -> Vec<Results> {
        let readings = files.iter_mut().filter_map(|file| match file {
            Self::Harness(reading) => Some(reading),
            Self::Results(_) => None,
        });
        Reading::align(&mut Vec::from_iter(readings));
        let results = files.into_iter().map(|file| match file {
            Self::Harness(reading) => reading.into_results(),
            Self::Results(results) => results,
        });
        results.collect()
    }
}
