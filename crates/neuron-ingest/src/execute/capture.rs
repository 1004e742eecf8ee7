//! What a capture leaves.

use std::fs;
use std::path::Path;

use crate::ProfileFile;
use crate::trace_name::capture_stems;

/// The traces that a capture to `target` may have written, in the order of their names.
pub(super) fn written_for(target: &Path) -> Vec<ProfileFile> {
    let (Some(folder), Some(wanted)) = (target.parent(), target.file_stem()) else {
        return Vec::new();
    };
    let wanted = wanted.to_string_lossy();
    let is_written = |name: &str| {
        name.starts_with(&*wanted)
            && name
                .strip_suffix(".ntff")
                .is_some_and(|stem| capture_stems(stem).contains(&&*wanted))
    };
    let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let mut paths: Vec<_> = names
        .filter(|name| is_written(&name.to_string_lossy()))
        .map(|name| folder.join(name))
        .collect();
    paths.sort();
    let read = |path: std::path::PathBuf| {
        ProfileFile::at(path.clone(), path.canonicalize().ok()?, None).ok()
    };
    paths.into_iter().filter_map(read).collect()
}

/// Removes what a capture left that did not finish, and says whether all of it has gone.
pub(super) fn clear(target: &Path) -> bool {
    written_for(target).iter().all(|file| fs::remove_file(&file.path).is_ok())
}
