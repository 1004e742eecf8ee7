//! Whether a build kept to its own tree. One that compiles the work tree, or installs to a place
//! that all revisions share, would make every side the same.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::opened::{Opened, folders_of};
use crate::{Error, Repository};

const COMPILED: [&str; 12] =
    ["c", "cc", "cpp", "cs", "cu", "cxx", "go", "java", "kt", "rs", "swift", "zig"];

/// How things stood before a build.
pub(crate) struct Confinement<'a> {
    shared: &'a [PathBuf],
    stamps: BTreeMap<PathBuf, SystemTime>,
    /// On the work trees, and on the build's own.
    watches: Option<(Opened, Opened)>,
}

impl<'a> Confinement<'a> {
    pub(crate) fn before(repository: &Repository, tree: &Path, shared: &'a [PathBuf]) -> Self {
        let folders = folders_of(tree);
        let watches = Opened::watch(&repository.work_trees(), &folders)
            .zip(Opened::watch(&[tree.to_owned()], &folders));
        Self { shared, stamps: stamps_of(shared), watches }
    }

    /// `name` is the revision's.
    pub(crate) fn check(self, name: String) -> Result<(), Error> {
        let mut stamps = stamps_of(self.shared).into_iter();
        if let Some((path, _)) = stamps.find(|(path, stamp)| self.stamps.get(path) != Some(stamp)) {
            return Err(Error::WroteOutside { name, path });
        }
        let Some((mut in_work_trees, mut in_tree)) = self.watches else { return Ok(()) };
        let source = |opened: &mut Opened| {
            opened.take().into_iter().find(|path| {
                path.extension().is_some_and(|own| COMPILED.iter().any(|it| own == *it))
            })
        };
        match (source(&mut in_work_trees), source(&mut in_tree)) {
            (Some(path), None) => Err(Error::ReadWorkTree { name, path }),
            _ => Ok(()),
        }
    }
}

/// When each file was written. Of a folder, only programs and the records of Python's packages count.
fn stamps_of(shared: &[PathBuf]) -> BTreeMap<PathBuf, SystemTime> {
    let mut stamps = BTreeMap::new();
    for place in shared {
        let mut paths = Vec::from_iter(place.is_file().then(|| place.clone()));
        for path in place.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
            if path.extension().is_some_and(|suffix| suffix == "dist-info") {
                paths.push(path.join("RECORD"));
            } else if path.extension().is_some_and(|suffix| suffix == "egg-link")
                || is_program(&path)
            {
                paths.push(path);
            }
        }
        stamps.extend(
            paths
                .into_iter()
                .filter_map(|path| Some((path.clone(), path.metadata().ok()?.modified().ok()?))),
        );
    }
    stamps
}

fn is_program(path: &Path) -> bool {
    path.is_file() && supervise::is_executable(path)
}
