//! GCC's profile: a folder with a `.gcda` file for each object file.

use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::WalkDir;

use crate::format::{Flaw, gcda, names};
use crate::merge::unreadable;
use crate::profile::MAX_COUNT;
use crate::{Binary, BinaryError, Damaged, MergeError, Staleness};

/// The flag that instruments a GCC build for [`Recording::Gcc`](crate::Recording::Gcc). Training
/// replaces the folder, and any other run cannot write there.
pub const GCC_GENERATE: &str = "-fprofile-generate=/dev/null";
/// How many levels that folder has.
pub(crate) const GCC_FOLDER_DEPTH: &str = "2";

/// The counts in a folder of `.gcda` files.
#[derive(Clone, Debug, Default)]
pub struct GccProfile {
    objects: Vec<(PathBuf, Vec<gcda::Function>)>,
    digest: u64,
}

impl GccProfile {
    /// Reads the files at any depth. There need be none.
    pub fn read(folder: &Path) -> Result<Self, MergeError> {
        let mut profile = Self::default();
        for entry in WalkDir::new(folder).sort_by_file_name() {
            let entry = entry.map_err(|error| unreadable(folder, error.into()))?;
            let is_attributes = entry.file_name().as_encoded_bytes().starts_with(b"._");
            let path = entry.into_path();
            if is_attributes || path.extension().is_none_or(|it| it != "gcda") || !path.is_file() {
                continue;
            }
            let bytes = fs::read(&path).map_err(|cause| unreadable(&path, cause))?;
            let damaged = |flaw| MergeError::Damaged(vec![Damaged::new(path.clone(), flaw)]);
            let functions = gcda::read(&bytes).map_err(damaged)?;
            if let Some(function) = functions.iter().find(|it| it.greatest > MAX_COUNT) {
                return Err(damaged(Flaw::Implausible(format!("function {}", function.id))));
            }
            profile.digest = profile.digest.rotate_left(7) ^ names::digest(&bytes);
            let name = path.strip_prefix(folder).unwrap_or(&path);
            profile.objects.push((name.to_owned(), functions));
        }
        Ok(profile)
    }

    /// Each file's path in the folder, and the sum of its counts.
    pub fn files(&self) -> impl Iterator<Item = (&Path, u128)> {
        let sum = |functions: &[gcda::Function]| functions.iter().map(|it| it.counts).sum();
        self.objects.iter().map(move |(path, functions)| (path.as_path(), sum(functions)))
    }

    /// The sum of all counts.
    pub fn total(&self) -> u128 {
        self.files().map(|(_, counts)| counts).sum()
    }

    /// A digest of the files, for a name that changes when they do.
    pub fn digest(&self) -> u64 {
        self.digest
    }

    /// Whether an instrumented program or library was loaded in training.
    pub fn has_run(&self, binary: &Binary) -> bool {
        let names = FxHashSet::from_iter(self.files().filter_map(|(path, _)| path.file_name()));
        let is_there = |name: &String| names.contains(std::ffi::OsStr::new(name));
        !binary.gcda_names.is_empty() && binary.gcda_names.iter().all(is_there)
    }

    /// The share of the counts that is in the object files of an instrumented program or library.
    pub fn share_of(&self, binary: &Binary) -> f64 {
        let is_own = |path: &Path| binary.gcda_names.iter().any(|name| path.ends_with(name));
        let own: u128 =
            self.files().filter(|(path, _)| is_own(path)).map(|(_, counts)| counts).sum();
        own as f64 / self.total().max(1) as f64
    }

    /// Compares the functions' digests with those that instrumented programs and libraries hold.
    pub fn staleness(&self, binaries: &[Binary]) -> Result<Staleness<'static>, BinaryError> {
        let functions = || self.objects.iter().flat_map(|(_, functions)| functions);
        let mut flows: FxHashMap<u32, FxHashSet<u32>> =
            functions().map(|function| (function.id, FxHashSet::default())).collect();
        for path in binaries.iter().map(Binary::path) {
            let bytes = fs::read(path)
                .map_err(|cause| BinaryError::Unreadable { path: path.to_owned(), cause })?;
            // The runtime's table has each id, a digest of the place, and one of the control flow.
            for entry in bytes.as_chunks::<4>().0.windows(3) {
                if let Some(found) = flows.get_mut(&u32::from_le_bytes(entry[0])) {
                    found.insert(u32::from_le_bytes(entry[2]));
                }
            }
        }
        let total = self.total().max(1) as f64;
        let mut staleness = Staleness { changed: 0.0, absent: 0.0, functions: Vec::new() };
        for function in functions() {
            let found = &flows[&function.id];
            if found.is_empty() {
                staleness.absent += function.counts as f64 / total;
            } else if !found.contains(&function.flow_digest) {
                staleness.changed += function.counts as f64 / total;
            }
        }
        Ok(staleness)
    }
}
