//! Copies of one build's files.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::{Error, file};

const LIST: &str = "files.json";
const MAX_LIST_BYTES: u64 = 16 << 20;
/// Where the copies of files from outside the project go.
const OUTSIDE: &str = "_outside";

/// Copies of one build's files, laid out in a folder as they are in the project.
#[derive(Clone, Debug)]
pub struct Kept {
    pub(crate) folder: PathBuf,
    pub(crate) root: PathBuf,
    /// By their paths in the project. A link has its target.
    pub(crate) files: BTreeMap<PathBuf, Option<PathBuf>>,
    built_in: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct List {
    built_in: PathBuf,
    /// Paths go by the root, if they are below it.
    main: PathBuf,
    files: BTreeMap<PathBuf, Option<PathBuf>>,
}

impl Kept {
    /// Copies `files` of the project at `root` to `folder`, which is emptied first. All paths are absolute.
    pub fn new<'a>(
        folder: &Path,
        root: &Path,
        files: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self, Error> {
        if folder.exists() {
            fs::remove_dir_all(folder).map_err(Error::writing(folder))?;
        }
        fs::create_dir_all(folder).map_err(Error::writing(folder))?;
        let files = files.into_iter().map(|path| (path.to_owned(), path.read_link().ok()));
        let kept = Self {
            folder: folder.to_owned(),
            root: root.to_owned(),
            files: files.collect(),
            built_in: root.to_owned(),
        };
        for (path, target) in &kept.files {
            match target {
                Some(target) => file::link(target, &kept.copy_of(path))?,
                None => file::copy(path, &kept.copy_of(path))?,
            }
        }
        Ok(kept)
    }

    /// Adds a list of the files, so that the folder can be taken to another checkout. `main` is the
    /// one that [`open`](Self::open) names.
    pub fn save_list(&self, main: &Path) -> Result<(), Error> {
        let relative = |path: &Path| path.strip_prefix(&self.root).unwrap_or(path).to_owned();
        let files = self.files.iter().map(|(path, target)| (relative(path), target.clone()));
        let list =
            List { built_in: self.root.clone(), main: relative(main), files: files.collect() };
        let path = self.folder.join(LIST);
        let text = serde_json::to_vec_pretty(&list).map_err(io::Error::other);
        text.and_then(|text| fs::write(&path, text)).map_err(Error::writing(&path))
    }

    /// Whether a folder has such a list, and so holds nothing but copies.
    pub fn is_listed(folder: &Path) -> bool {
        folder.join(LIST).is_file()
    }

    /// Opens a folder with a list, for the project at `root`. Also returns the main file.
    pub fn open(folder: &Path, root: &Path) -> Result<(Self, PathBuf), Error> {
        let path = folder.join(LIST);
        path.metadata().map_err(Error::reading(&path))?;
        let list: List = text_file::read(&path, MAX_LIST_BYTES)
            .map_err(io::Error::other)
            .and_then(|text| Ok(serde_json::from_str(&text)?))
            .map_err(Error::reading(&path))?;
        let files = list.files.into_iter().map(|(path, target)| (root.join(path), target));
        let kept = Self {
            folder: folder.to_owned(),
            root: root.to_owned(),
            files: files.collect(),
            built_in: list.built_in,
        };
        for path in kept.real_files() {
            let copy = kept.copy_of(path);
            copy.metadata().map_err(Error::reading(&copy))?;
            file::make_executable(&copy)?;
        }
        Ok((kept, root.join(list.main)))
    }

    /// The root of the checkout that the files came from.
    pub fn built_in(&self) -> &Path {
        &self.built_in
    }

    /// Their paths in the project.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(PathBuf::as_path)
    }

    /// Those that are no links.
    pub fn real_files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().filter(|(_, target)| target.is_none()).map(|(path, _)| path.as_path())
    }

    /// Whether it has the file at this path in the project.
    pub fn contains(&self, path: &Path) -> bool {
        self.files.contains_key(path)
    }

    /// Where the copy of a file of the project is.
    pub fn copy_of(&self, path: &Path) -> PathBuf {
        if let Ok(inside) = path.strip_prefix(&self.root) {
            return self.folder.join(inside);
        }
        let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
        self.folder.join(OUTSIDE).join(PathBuf::from_iter(names))
    }

    /// Forgets the files that are not wanted.
    pub fn retain(&mut self, mut is_wanted: impl FnMut(&Path) -> bool) {
        self.files.retain(|path, _| is_wanted(path));
    }

    /// Writes copies to `folder`, laid out as below the deepest folder that holds them all.
    /// Returns each file's new path, by its path in the project.
    pub fn deliver(&self, folder: &Path) -> Result<BTreeMap<PathBuf, PathBuf>, Error> {
        let mut parents = self.paths().take(1).flat_map(|first| first.ancestors().skip(1));
        let top = parents.find(|parent| self.paths().all(|path| path.starts_with(parent)));
        let mut delivered = BTreeMap::new();
        for (path, target) in &self.files {
            let inside = path.strip_prefix(top.unwrap_or(&self.root)).unwrap_or(path);
            match target {
                Some(target) => file::link(target, &folder.join(inside))?,
                None => file::copy(&self.copy_of(path), &folder.join(inside))?,
            }
            delivered.insert(path.clone(), folder.join(inside));
        }
        Ok(delivered)
    }
}
