//! The files of one build.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pgo::{Binary, Instrumentation};
use side_files::{Kept, Kind};

use super::Complaints;
use crate::cycle::real_path;
use crate::{Build, Error};

/// What one build made.
pub(crate) struct Built {
    pub(crate) build: Build,
    /// What `{binary}` stands for.
    pub(crate) binary: PathBuf,
    /// The file with its machine code, past links and libtool's script.
    pub(crate) main: PathBuf,
    pub(crate) kept: Kept,
    /// Each kept program and library, by its path in the project.
    pub(crate) code: BTreeMap<PathBuf, Binary>,
    /// The programs and libraries that were there before, and that it left alone.
    pub(crate) untouched: BTreeSet<PathBuf>,
    /// What is linked into an instrumented build, and was not compiled with its flags.
    pub(crate) leftovers: Vec<PathBuf>,
    pub(crate) complaints: Complaints,
    pub(crate) log: PathBuf,
}

impl Built {
    pub(crate) fn new(build: Build, binary: PathBuf, kept: Kept) -> Self {
        let read = |path: &Path| Some((path.to_owned(), Binary::read(&kept.copy_of(path)).ok()?));
        Self {
            build,
            main: main_file(&binary),
            binary,
            code: kept.real_files().filter_map(read).collect(),
            kept,
            untouched: BTreeSet::new(),
            leftovers: Vec::new(),
            complaints: Complaints::default(),
            log: PathBuf::new(),
        }
    }

    pub(crate) fn instrumented(&self) -> impl Iterator<Item = (&PathBuf, &Binary)> {
        self.code.iter().filter(|(_, code)| code.instrumentation() != Instrumentation::None)
    }

    pub(crate) fn is_library(&self, path: &Path) -> bool {
        matches!(Kind::of(&self.kept.copy_of(path)), Some(Kind::Library | Kind::Link))
    }

    /// The folders of its shared libraries, in the project.
    pub(crate) fn library_folders(&self) -> Vec<PathBuf> {
        let libraries = self.kept.paths().filter(|path| self.is_library(path));
        let folders = BTreeSet::from_iter(libraries.filter_map(Path::parent));
        folders.into_iter().map(Path::to_owned).collect()
    }

    /// Whether its programs and libraries all have the machine code of the other's.
    pub(crate) fn has_code_of(&self, other: &Self) -> bool {
        let is_same =
            |(path, own): (_, &Binary)| other.code.get(path).is_some_and(|it| own.has_code_of(it));
        self.code.iter().all(is_same)
    }

    /// Does `work` with these files in the project.
    pub(crate) fn run<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        match self.kept.while_in_place(work)? {
            (_, Some(path)) => Err(Error::Replaced { path: path.to_owned() }),
            (result, None) => result,
        }
    }

    pub(crate) fn not_rebuilt(&self, path: &Path, sign: &'static str) -> Error {
        Error::NotRebuilt { build: self.build, binary: path.to_owned(), sign }
    }

    pub(crate) fn check_not_instrumented(&self) -> Result<(), Error> {
        match self.instrumented().next() {
            Some((path, _)) => Err(self.not_rebuilt(path, "it is still instrumented")),
            None => Ok(()),
        }
    }
}

pub(super) fn main_file(binary: &Path) -> PathBuf {
    let real = real_path(binary);
    let libtools = real.with_file_name(".libs").join(real.file_name().unwrap_or_default());
    if Kind::of(&real).is_none() && libtools.is_file() { libtools } else { real }
}

pub(super) fn is_instrumented(path: &Path) -> bool {
    Binary::read(path).is_ok_and(|binary| binary.instrumentation() != Instrumentation::None)
}
