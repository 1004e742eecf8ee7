//! Telling that two paths lead to one file.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::MergeError;

#[cfg(unix)]
type Identity = (u64, u64);
#[cfg(not(unix))]
type Identity = std::path::PathBuf;

/// The files that a merge has met.
pub(super) struct Seen {
    files: Mutex<BTreeSet<Identity>>,
    output: Option<Identity>,
}

impl Seen {
    pub(super) fn new(output: Option<&Path>) -> Self {
        let output = output.and_then(|path| Some(identity(path, &path.metadata().ok()?)));
        Self { files: Mutex::default(), output }
    }

    /// Whether this is the first path to its file.
    pub(super) fn admits(&self, path: &Path, facts: &Metadata) -> Result<bool, MergeError> {
        let identity = identity(path, facts);
        if self.output.as_ref() == Some(&identity) {
            return Err(MergeError::OutputIsInput { path: path.to_owned() });
        }
        Ok(self.files.lock().unwrap_or_else(PoisonError::into_inner).insert(identity))
    }
}

#[cfg(unix)]
fn identity(_: &Path, facts: &Metadata) -> Identity {
    use std::os::unix::fs::MetadataExt;
    (facts.dev(), facts.ino())
}

#[cfg(not(unix))]
fn identity(path: &Path, _: &Metadata) -> Identity {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
