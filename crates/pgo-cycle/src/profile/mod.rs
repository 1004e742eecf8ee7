//! A profile of either compiler family.

mod gcc;
mod use_of;

use std::fs;
use std::path::{Path, PathBuf};

use pgo::{Binary, GccProfile, Merged, Staleness};

pub(crate) use self::gcc::GccFolder;
use crate::building::Built;
use crate::{Error, Stale};

const STALE_SHOWN: usize = 5;

pub(crate) enum Profile {
    Llvm(Merged),
    Gcc(GccFolder),
}

impl Profile {
    /// A name that changes with the contents, so that build systems which track flags notice.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Llvm(merged) => format!("{:016x}.profdata", merged.digest()),
            Self::Gcc(folder) => format!("{:016x}.gcda", folder.counts.digest()),
        }
    }

    /// `root` is that of the project which is to use it.
    pub(crate) fn save(&self, path: &Path, root: &Path) -> Result<(), Error> {
        fs::create_dir_all(path.parent().unwrap_or(path)).map_err(Error::writing(path))?;
        match self {
            Self::Llvm(merged) => {
                merged.save(path).map_err(|error| Error::writing(path)(error.cause))
            }
            Self::Gcc(folder) => folder.save(path, root),
        }
    }

    fn gcc_counts(&self) -> Option<&GccProfile> {
        match self {
            Self::Gcc(folder) => Some(&folder.counts),
            Self::Llvm(_) => None,
        }
    }

    /// None for GCC's, and for a format that only LLVM's tools read.
    fn llvm_counts(&self) -> Option<&pgo::Profile> {
        match self {
            Self::Llvm(merged) => merged.profile(),
            Self::Gcc(_) => None,
        }
    }

    /// The programs and libraries of an instrumented build that were loaded, unless that is unknown.
    pub(crate) fn loaded_of(&self, built: &Built) -> Option<Vec<PathBuf>> {
        let has_run = |binary: &Binary| match self {
            Self::Llvm(merged) => Some(merged.profile()?.has_run(binary)),
            Self::Gcc(folder) => Some(folder.counts.has_run(binary)),
        };
        let mut loaded = Vec::new();
        for (path, binary) in built.instrumented() {
            if has_run(binary)? {
                loaded.push(path.clone());
            }
        }
        Some(loaded)
    }

    fn staleness(&self, binaries: &[Binary]) -> Option<Staleness<'_>> {
        match self.gcc_counts() {
            Some(counts) => counts.staleness(binaries).ok(),
            None => self.llvm_counts()?.staleness(binaries).ok(),
        }
    }

    /// The share of the counts that is in the functions of one program or library.
    pub(crate) fn share_of(&self, binary: &Binary) -> Option<f64> {
        if let Some(counts) = self.gcc_counts() {
            return Some(counts.share_of(binary));
        }
        let staleness = self.staleness(std::slice::from_ref(binary))?;
        Some(1.0 - staleness.changed - staleness.absent)
    }

    /// The part that does not fit an instrumented build, unless we cannot read one of them.
    pub(crate) fn stale_for(&self, instrumented: &Built) -> Option<Stale> {
        let binaries = Vec::from_iter(instrumented.instrumented().map(|(_, it)| it.clone()));
        let Staleness { changed, absent, functions, .. } = self.staleness(&binaries)?;
        let hottest = functions.iter().take(STALE_SHOWN);
        let functions = hottest.map(|(function, _)| function.display_name()).collect();
        Some(Stale { share: changed + absent, changed, absent, functions })
    }
}
