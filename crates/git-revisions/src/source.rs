//! What is built: a commit, and any files of the work tree that are laid over it.

use std::path::{Path, PathBuf};

use result_tracker::Revision;

use crate::overlay::Overlay;
use crate::{Error, Repository};

/// The files of one build.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Source {
    /// Its commit, which says whether the files differ from it.
    pub revision: Revision,
    pub(crate) changes: Overlay,
}

impl Source {
    /// A commit as it is.
    pub fn of_commit(revision: Revision) -> Self {
        Self { revision, changes: Overlay::default() }
    }

    /// The work tree as it is now, with its untracked files, less those that git ignores and those
    /// at or below the absolute paths `left_out`.
    pub fn of_work_tree(repository: &Repository, left_out: &[PathBuf]) -> Result<Self, Error> {
        let mut changes = Overlay::default();
        add_changes(repository, PathBuf::new(), &mut changes)?;
        changes.retain(|path| {
            !left_out.iter().any(|own| repository.root().join(path).starts_with(own))
        });
        let mut revision = repository.commit("HEAD")?;
        revision.is_modified = !changes.is_empty();
        Ok(Self { revision, changes })
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        if self.revision.is_modified { "the work tree" } else { self.revision.short() }.to_owned()
    }
}

/// `prefix` is the repository's place in the outermost one.
fn add_changes(
    repository: &Repository,
    prefix: PathBuf,
    changes: &mut Overlay,
) -> Result<(), Error> {
    let status =
        "status --porcelain -z --untracked-files=all --no-renames --ignore-submodules=none";
    for entry in repository.ask(status.split(' '))?.split('\0') {
        let Some((state, path)) = entry.split_at_checked(3) else { continue };
        let whole = repository.root().join(path);
        if whole.is_symlink() || !whole.join(".git").exists() {
            changes.add(prefix.join(path), state != "?? ");
        } else if state != "?? " {
            let submodule = Repository::around(&whole)?;
            changes.add_submodule(prefix.join(path), submodule.commit("HEAD")?.commit);
            add_changes(&submodule, prefix.join(path), changes)?;
        }
    }
    add_hidden_changes(repository, &prefix, changes)
}

/// git is told to assume that some files are unchanged, and then does not look.
fn add_hidden_changes(
    repository: &Repository,
    prefix: &Path,
    changes: &mut Overlay,
) -> Result<(), Error> {
    for entry in repository.ask(["ls-files", "-v", "--stage", "-z"])?.split('\0') {
        let Some((facts, path)) = entry.split_once('\t') else { continue };
        let is_assumed = facts.starts_with(|tag: char| tag == 'S' || tag.is_ascii_lowercase());
        if is_assumed && repository.root().join(path).is_file() {
            let hash = repository.ask(["hash-object", "--", path])?;
            if !facts.contains(hash.trim()) {
                changes.add(prefix.join(path), true);
            }
        }
    }
    Ok(())
}
