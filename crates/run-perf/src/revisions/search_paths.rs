//! Keeps a revision from loading the work tree's code, which would make all sides one.

use std::collections::BTreeMap;
use std::env::{join_paths, split_paths};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

const VARIABLES: [&str; 7] = [
    "CLASSPATH",
    "DYLD_LIBRARY_PATH",
    "LD_LIBRARY_PATH",
    "NODE_PATH",
    "PATH",
    "PYTHONPATH",
    "RUBYLIB",
];

/// The lists of folders that point into the work tree.
pub(super) struct SearchPaths {
    root: PathBuf,
    lists: Vec<(&'static str, Vec<PathBuf>)>,
}

impl SearchPaths {
    /// `editable` are the folders that Python imports from, wherever it runs.
    pub(super) fn new(
        root: &Path,
        editable: &[PathBuf],
        inherited: &BTreeMap<OsString, OsString>,
    ) -> Self {
        let mut lists = Vec::new();
        for name in VARIABLES {
            let mut folders =
                Vec::from_iter(inherited.get(OsStr::new(name)).into_iter().flat_map(split_paths));
            if name == "PYTHONPATH" {
                folders.extend(editable.iter().filter(|it| it.starts_with(root)).cloned());
            }
            if folders.iter().any(|folder| folder.starts_with(root)) {
                lists.push((name, folders));
            }
        }
        Self { root: root.to_owned(), lists }
    }

    /// The variables for a revision. What it lacks, such as a virtual environment, stays the work tree's.
    pub(super) fn variables_for(&self, tree: &Path) -> Vec<(OsString, Option<OsString>)> {
        let moved = |(name, folders): &(&str, Vec<PathBuf>)| {
            let own = Vec::from_iter(folders.iter().map(|folder| self.moved(folder, tree)));
            let is_needed = own != *folders;
            Some((name.into(), Some(join_paths(own).ok().filter(|_| is_needed)?)))
        };
        self.lists.iter().filter_map(moved).collect()
    }

    /// The revision's counterpart of a path in the work tree, if it has one.
    pub(super) fn moved(&self, path: &Path, tree: &Path) -> PathBuf {
        let own = path.strip_prefix(&self.root).map(|inside| tree.join(inside));
        own.ok().filter(|own| own.exists()).unwrap_or_else(|| path.to_owned())
    }
}
