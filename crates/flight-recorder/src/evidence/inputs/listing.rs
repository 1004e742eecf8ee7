//! The files at and below some paths.

use std::collections::{BTreeMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::evidence::LoadError;

pub(super) const STDIN: &str = "-";
/// A file 15 folders down is at this depth.
const MAX_DEPTH: usize = 16;
/// These hold many files, and none of a job's.
const PASSED_OVER: [&str; 5] = [".git", "site-packages", "node_modules", "__pycache__", "__MACOSX"];

pub(super) struct Listed {
    pub(super) path: PathBuf,
    /// Whether the user named the file itself.
    pub(super) is_named: bool,
}

/// Returns the files, sorted, and the folders that cannot be listed.
pub(super) fn list(paths: &[PathBuf]) -> Result<(Vec<Listed>, Vec<PathBuf>), LoadError> {
    let (mut files, mut unlistable) = (Vec::new(), Vec::new());
    for root in paths {
        let unreadable = |cause| LoadError::Folder { path: root.clone(), cause };
        if root == Path::new(STDIN) || !root.metadata().map_err(unreadable)?.is_dir() {
            files.push(Listed { path: root.clone(), is_named: true });
            continue;
        }
        root.read_dir().map_err(unreadable)?;
        let is_wanted = |entry: &DirEntry| {
            entry.depth() == 0 || !PASSED_OVER.iter().any(|name| entry.file_name() == *name)
        };
        let walk = WalkDir::new(root).max_depth(MAX_DEPTH).follow_links(true);
        for entry in walk.into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) if entry.file_type().is_file() => {
                    files.push(Listed { path: entry.into_path(), is_named: false });
                }
                Err(error)
                    if error
                        .io_error()
                        .is_some_and(|it| it.kind() == ErrorKind::PermissionDenied) =>
                {
                    unlistable.extend(error.path().map(Path::to_owned));
                }
                _ => {}
            }
        }
    }
    // A link such as `latest` may lead to a file a second time.
    files.sort_by(|a, b| a.path.cmp(&b.path).then(b.is_named.cmp(&a.is_named)));
    let mut seen = HashSet::new();
    let mut real_folders = BTreeMap::new();
    files.retain(|Listed { path, .. }| {
        let folder = path.parent().unwrap_or(path);
        let real = real_folders
            .entry(folder.to_owned())
            .or_insert_with(|| folder.canonicalize().unwrap_or(folder.to_owned()));
        seen.insert(real.join(path.file_name().unwrap_or_default()))
    });
    Ok((files, unlistable))
}
