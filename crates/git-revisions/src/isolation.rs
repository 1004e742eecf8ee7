//! Whether each revision runs its own files.
//!
//! An editable install, an absolute path or a link can lead every side to the work tree, and all
//! then look unchanged. There are too many such ways to foresee, so what is opened is watched.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::opened::{Opened, folders_of};
use crate::overlay::add_contents;
use crate::{Build, Repository};

/// A watch on the work trees, and on the builds that are compared.
#[derive(Debug)]
pub struct Isolation {
    work_trees: Vec<PathBuf>,
    trees: Vec<PathBuf>,
    in_work_trees: Opened,
    in_trees: Opened,
    has_met_difference: bool,
}

impl Isolation {
    /// Nothing, where the system cannot tell what is opened.
    pub fn watch(repository: &Repository, builds: &[&Build]) -> Option<Self> {
        let trees = Vec::from_iter(builds.iter().map(|build| build.root().to_owned()));
        let ends = trees.first().into_iter().chain(trees.last());
        let folders = Vec::from_iter(BTreeSet::from_iter(ends.flat_map(|tree| folders_of(tree))));
        let work_trees = repository.work_trees();
        Some(Self {
            in_work_trees: Opened::watch(&work_trees, &folders)?,
            in_trees: Opened::watch(&trees, &folders)?,
            work_trees,
            trees,
            has_met_difference: builds.len() == 1,
        })
    }

    /// The files of a work tree that were opened since this was last asked, and in which the
    /// builds differ. An editor may open one too, so ask twice before believing it.
    pub fn take_strays(&mut self) -> BTreeSet<PathBuf> {
        let (mut strays, own) = (self.in_work_trees.take(), self.in_trees.take());
        strays.retain(|path| self.differs(path, &self.work_trees));
        self.has_met_difference =
            self.has_met_difference || own.iter().any(|path| self.differs(path, &self.trees));
        // Comparing them has opened them too.
        self.in_trees.take();
        self.in_work_trees.take();
        strays
    }

    /// Whether any file in which the builds differ has been opened in one of them.
    pub fn has_met_difference(&self) -> bool {
        self.has_met_difference
    }

    /// `path` is below one of `roots`.
    fn differs(&self, path: &Path, roots: &[PathBuf]) -> bool {
        // One work tree may be inside another.
        let insides = roots.iter().filter_map(|root| path.strip_prefix(root).ok());
        let Some(inside) = insides.min_by_key(|inside| inside.as_os_str().len()) else {
            return false;
        };
        let mut files = Vec::from_iter(self.trees.iter().map(|tree| tree.join(inside)));
        // A lone build has only the work tree to differ from.
        if let [own] = &files[..]
            && own.exists()
        {
            files.push(path.to_owned());
        }
        let size = |file: &PathBuf| {
            file.metadata().ok().filter(|facts| facts.is_file()).map(|facts| facts.len())
        };
        let digest = |file: &PathBuf| {
            let mut digest = Sha256::new();
            size(file)
                .and_then(|_| add_contents(file, &mut digest).ok())
                .map(|()| digest.finalize().to_vec())
        };
        BTreeSet::from_iter(files.iter().map(size)).len() > 1
            || BTreeSet::from_iter(files.iter().map(digest)).len() > 1
    }
}
