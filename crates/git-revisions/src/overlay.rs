//! Files of the work tree that are laid over a checkout.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::{Error, Repository};

/// Paths go by the work tree's root.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overlay {
    /// Each with whether it is a source. One that the work tree lacks is removed.
    files: BTreeMap<PathBuf, bool>,
    /// Each with the commit that it is at.
    submodules: BTreeMap<PathBuf, String>,
}

impl Overlay {
    /// All that is at or below these paths.
    pub(crate) fn of_paths(root: &Path, paths: &[PathBuf]) -> Result<Self, Error> {
        let mut overlay = Self::default();
        for path in paths {
            let entries = WalkDir::new(root.join(path)).follow_root_links(false).into_iter();
            for entry in entries.filter_entry(|entry| entry.file_name() != ".git") {
                let entry = entry.map_err(io::Error::from).map_err(Error::at(&root.join(path)))?;
                if let (false, Ok(inside)) =
                    (entry.file_type().is_dir(), entry.path().strip_prefix(root))
                {
                    overlay.add(inside.to_owned(), false);
                }
            }
        }
        Ok(overlay)
    }

    pub(crate) fn add(&mut self, path: PathBuf, is_source: bool) {
        self.files.insert(path, is_source);
    }

    pub(crate) fn add_submodule(&mut self, path: PathBuf, commit: String) {
        self.submodules.insert(path, commit);
    }

    pub(crate) fn retain(&mut self, is_wanted: impl Fn(&Path) -> bool) {
        self.files.retain(|path, _| is_wanted(path));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty() && self.submodules.is_empty()
    }

    pub(crate) fn add_to_digest(&self, root: &Path, digest: &mut Sha256) -> Result<(), Error> {
        digest.update(format!("{:?}", self.submodules));
        for path in self.files.keys() {
            let whole = root.join(path);
            let facts = whole.symlink_metadata().ok();
            let kind = facts.as_ref().map(|facts| (facts.len(), facts.permissions()));
            digest.update(format!("{path:?} {kind:?} {:?}", whole.read_link().ok()));
            if facts.is_some_and(|facts| facts.is_file()) {
                add_contents(&whole, digest).map_err(Error::at(&whole))?;
            }
        }
        Ok(())
    }

    pub(crate) fn lay_over(&self, root: &Path, tree: &Path) -> Result<(), Error> {
        for (path, commit) in &self.submodules {
            clear(tree, path).map_err(Error::at(&tree.join(path)))?;
            Repository::around(&root.join(path))?.check_out(commit, &tree.join(path))?;
        }
        for (path, &is_source) in &self.files {
            let (from, to) = (root.join(path), tree.join(path));
            // A link in the tree may lead to the very folder that the file is in.
            let folder = |path: &Path| path.parent()?.canonicalize().ok();
            if folder(&from).is_none() || folder(&from) != folder(&to) {
                clear(tree, path)
                    .and_then(|()| copy(&from, &to, is_source))
                    .map_err(Error::at(&from))?;
            }
        }
        Ok(())
    }
}

/// Removes what is at `path` in `tree`. A link on the way there is removed in its place, since
/// what it leads to is not ours.
fn clear(tree: &Path, path: &Path) -> io::Result<()> {
    let mut whole = tree.to_owned();
    for name in path {
        whole.push(name);
        if whole.symlink_metadata().is_ok_and(|facts| !facts.is_dir()) {
            break;
        }
    }
    remove(&whole)
}

pub(crate) fn add_contents(path: &Path, digest: &mut Sha256) -> io::Result<()> {
    let (mut file, mut buffer) = (File::open(path)?, Vec::new());
    while file.by_ref().take(1 << 20).read_to_end(&mut buffer)? > 0 {
        digest.update(&buffer);
        buffer.clear();
    }
    Ok(())
}

pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(facts) if facts.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

fn copy(from: &Path, to: &Path, is_source: bool) -> io::Result<()> {
    let Some(facts) = from.symlink_metadata().ok().filter(|facts| !facts.is_dir()) else {
        return Ok(());
    };
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    #[cfg(unix)]
    if facts.is_symlink() {
        return std::os::unix::fs::symlink(from.read_link()?, to);
    }
    fs::copy(from, to)?;
    // It may be left from an earlier build, and must not seem newer than the sources.
    let modified = if is_source { SystemTime::now() } else { facts.modified()? };
    File::options().write(cfg!(windows)).read(true).open(to)?.set_modified(modified)
}
