//! The compiled files in a project, and which of them a build has written.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use crate::file::{backdate, set_modified};

const OBJECTS: [&str; 6] = ["o", "obj", "a", "lo", "la", "rlib"];
const LIBRARIES: [&str; 5] = ["so", "dylib", "dll", "pyd", "node"];
/// ELF, PE, and Mach-O for one processor or for several.
const MAGIC_NUMBERS: [&[u8]; 4] = [b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];

/// What a compiled file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Machine code that can be run.
    Program,
    /// A shared library, or a plug-in.
    Library,
    /// A symbolic link with a shared library's name.
    Link,
    /// What a linker reads: an object file, an archive, or libtool's note on one.
    Object,
}

/// Compiled files, as they were at one moment.
#[derive(Clone, Debug, Default)]
pub struct Products(BTreeMap<PathBuf, (Kind, Stamp)>);

/// It changes when a file is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    modified: SystemTime,
    length: u64,
}

impl Stamp {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let facts = path.symlink_metadata().ok()?;
        Some(Self { modified: facts.modified().ok()?, length: facts.len() })
    }
}

impl Kind {
    /// None for any other file, such as a script.
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy();
        let has_suffix =
            |all: &[&str]| path.extension().is_some_and(|own| all.iter().any(|it| own == *it));
        let is_library = has_suffix(&LIBRARIES) || name.contains(".so.");
        let facts = path.symlink_metadata().ok()?;
        if facts.is_symlink() {
            is_library.then_some(Self::Link)
        } else if !facts.is_file() {
            None
        } else if has_suffix(&OBJECTS) {
            Some(Self::Object)
        } else if is_library {
            is_machine_code(path).then_some(Self::Library)
        } else {
            (may_run(path, &facts) && is_machine_code(path)).then_some(Self::Program)
        }
    }
}

impl Products {
    /// Searches files and folders, less those `skipped`. It follows no link below a root.
    pub fn find(roots: &[PathBuf], skipped: &[PathBuf]) -> Self {
        let mut found = BTreeMap::new();
        for root in roots {
            let entries = WalkDir::new(root).into_iter().filter_entry(|entry| {
                entry.file_name() != ".git" && !skipped.iter().any(|path| path == entry.path())
            });
            for path in entries.flatten().map(walkdir::DirEntry::into_path) {
                if let Some(facts) =
                    Kind::of(&path).and_then(|kind| Some((kind, Stamp::of(&path)?)))
                {
                    found.insert(path, facts);
                }
            }
        }
        Self(found)
    }

    /// Those that are new, or have been written, since `earlier`.
    pub fn since(&self, earlier: &Self) -> Self {
        let mut written = self.clone();
        written.0.retain(|path, facts| earlier.0.get(path) != Some(facts));
        written
    }

    /// [Backdates](backdate) all that allow it while `build` runs. Those that it leaves alone get
    /// their times back.
    pub fn rebuild<T>(&self, build: impl FnOnce() -> T) -> T {
        let mut backdated = Vec::new();
        for (path, &(kind, stamp)) in &self.0 {
            if kind != Kind::Link && backdate(path).is_ok() {
                backdated.push((path, stamp.modified, Stamp::of(path)));
            }
        }
        let result = build();
        for (path, modified, stamp) in backdated {
            if Stamp::of(path) == stamp {
                let _ = set_modified(path, modified);
            }
        }
        result
    }

    /// Each file, in the order of their paths.
    pub fn iter(&self) -> impl Iterator<Item = (&Path, Kind)> {
        self.0.iter().map(|(path, (kind, _))| (path.as_path(), *kind))
    }

    /// Their paths alone.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    /// Whether this is one of them.
    pub fn contains(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }
}

fn is_machine_code(path: &Path) -> bool {
    let mut start = [0; 4];
    let is_read = File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    is_read && MAGIC_NUMBERS.iter().any(|magic| start.starts_with(magic))
}

#[cfg(unix)]
fn may_run(_: &Path, facts: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(facts) & 0o111 != 0
}

#[cfg(not(unix))]
fn may_run(path: &Path, _: &Metadata) -> bool {
    path.extension().is_some_and(|suffix| suffix == "exe")
}
