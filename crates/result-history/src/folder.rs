//! Reading a folder of results.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use harness_output::{Error, Format, LoadError, Saved};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::{Entry, names, order};

/// What is published beside a history, and never holds results.
const OTHER_SUFFIXES: [&str; 9] = ["css", "html", "ico", "js", "md", "png", "svg", "yaml", "yml"];

/// The files at and below a folder.
#[derive(Debug)]
#[non_exhaustive]
pub struct Folder {
    /// Those that hold results, named by their paths from the folder.
    pub entries: Vec<Entry>,
    /// The others, by name.
    pub unread: Vec<Unread>,
}

/// A file that gave no results.
#[derive(Debug)]
#[non_exhaustive]
pub struct Unread {
    /// Why, with its path.
    pub error: LoadError,
    /// Whether it holds results that are damaged. Otherwise it may be something else.
    pub is_damaged: bool,
    /// Whether it may be the newest: no name like it of a file that was read is later.
    pub is_last: bool,
}

/// A folder cannot be listed.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the folder {}: {cause}", path.display())]
#[non_exhaustive]
pub struct FolderError {
    /// The folder.
    pub path: PathBuf,
    /// What the system said.
    pub cause: io::Error,
}

impl Folder {
    /// Reads our results files, V8's and the output of harnesses. It passes over hidden files,
    /// pages and pictures.
    pub fn read(folder: &Path, format: Format) -> Result<Self, FolderError> {
        let failed = |cause| FolderError { path: folder.to_owned(), cause };
        folder.read_dir().map_err(failed)?;
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
        };
        let mut files = Vec::new();
        for entry in WalkDir::new(folder).into_iter().filter_entry(is_shown) {
            let path = entry.map_err(|error| failed(error.into()))?.into_path();
            if path.is_file()
                && !path.extension().is_some_and(|own| OTHER_SUFFIXES.iter().any(|it| own == *it))
            {
                files.push((
                    path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().into_owned(),
                    path,
                ));
            }
        }
        files.sort_by(|a, b| order::by_name(&a.0, &b.0));

        let keys = Mutex::new(HashSet::new());
        let load = |(name, path): (String, PathBuf)| {
            let results = Saved::into_results(vec![Saved::load(&path, format)?]).remove(0);
            Ok(sharing_keys(Entry::new(name, &results), &keys))
        };
        let names = names::read(&Vec::from_iter(files.iter().map(|(name, _)| name.as_str())));
        let loaded: Vec<Result<Entry, LoadError>> = files.into_par_iter().map(load).collect();
        let mut newest: HashMap<&str, &[u64]> = HashMap::new();
        for (name, _) in names.iter().zip(&loaded).filter(|(_, file)| file.is_ok()) {
            let known = newest.entry(&name.label).or_default();
            *known = (*known).max(&name.order);
        }
        let newest_of_all = newest.values().max().copied().unwrap_or_default();
        let mut folder = Self { entries: Vec::new(), unread: Vec::new() };
        for (name, file) in names.iter().zip(loaded) {
            match file {
                Ok(entry) => folder.entries.push(Entry { name: name.clone(), ..entry }),
                Err(error) => {
                    // One that is named like the results is of a run that gave none.
                    let newest_alike = newest.get(name.label.as_str());
                    let is_damaged = newest_alike.is_some()
                        || !matches!(
                            error,
                            LoadError::Harness { cause: Error::NothingFound(_), .. }
                        );
                    let is_last = name.order.is_empty()
                        || name.order.as_slice() >= *newest_alike.unwrap_or(&newest_of_all);
                    folder.unread.push(Unread { error, is_damaged, is_last });
                }
            }
        }
        Ok(folder)
    }
}

fn sharing_keys(mut entry: Entry, keys: &Mutex<HashSet<Arc<str>>>) -> Entry {
    let mut keys = keys.lock().expect("nothing panics while it is held");
    for point in &mut entry.points {
        match keys.get(&point.key) {
            Some(known) => point.key = known.clone(),
            None => drop(keys.insert(point.key.clone())),
        }
    }
    entry
}
