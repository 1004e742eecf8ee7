//! One run of the build command, and the files that it leaves.

mod cleaning;
mod command;
mod complaints;
mod loader;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use pgo::{Binary, Instrumentation};
use side_files::{Kept, Kind, Products};

pub(crate) use self::complaints::Complaints;
use crate::cycle::{Cycle, real_path};
use crate::{Build, Compiler, Error, Event, Product, Step};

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

impl Cycle<'_> {
    /// Keeps the programs and libraries that it makes in `folder`. `profile` is for builds that use one.
    pub(crate) fn build(
        &mut self,
        build: Build,
        profile: &Path,
        folder: &Path,
    ) -> Result<Built, Error> {
        (self.on_event)(Event::Starting(Step::Build(build)));
        let named = match &self.plan.binary {
            Product::File(path) => path.clone(),
            Product::Cargo(_) => PathBuf::new(),
        };
        let words = self.plan.build.words(&named, &self.toolchain.flags(build, profile));
        let log = self.work_folder.join(log_name(build));
        let started = SystemTime::now();
        let before = self.products(&named);
        let is_cargo = self.plan.compiler == Compiler::Cargo;
        let mut run = || self.run_build_command(build, &words, profile, &log);
        // Cargo notices new flags by itself.
        let heard = if is_cargo { run() } else { before.rebuild(run) };

        let binary = heard.as_ref().ok().and_then(|heard| heard.artifact.clone()).unwrap_or(named);
        let main = main_file(&binary);
        self.search_libraries_of(&main, started);
        let after = self.products(&binary);
        let written = after.since(&before);
        if build != Build::Baseline {
            self.touched.extend(written.paths().map(Path::to_owned));
        }
        let heard = heard?;
        binary
            .metadata()
            .map_err(|cause| pgo::BinaryError::Unreadable { path: binary.clone(), cause })?;

        let mut files = BTreeSet::from([real_path(&binary), main.clone()]);
        let mut untouched = BTreeSet::new();
        for (path, _) in
            after.iter().filter(|(_, kind)| matches!(kind, Kind::Program | Kind::Library))
        {
            // Cargo leaves what is up to date, and has build scripts and tests in other folders.
            let is_beside = path.parent() == main.parent();
            let is_made = match (is_cargo, build) {
                (true, Build::Baseline) => is_beside && !is_instrumented(path),
                (true, _) => is_beside && written.contains(path),
                (false, _) => written.contains(path),
            };
            if is_made {
                files.insert(path.to_owned());
            } else if !is_cargo {
                untouched.insert(path.to_owned());
            }
        }
        let links = after
            .iter()
            .filter(|&(path, kind)| kind == Kind::Link && files.contains(&real_path(path)));
        let own_link = binary.is_symlink().then_some(binary.as_path());
        let all =
            links.map(|(path, _)| path).chain(own_link).chain(files.iter().map(PathBuf::as_path));
        let kept = Kept::new(folder, &self.root, all)?;
        let built = Built {
            untouched,
            complaints: heard.complaints,
            log,
            ..Built::new(build, binary, kept)
        };
        if built.code.is_empty() {
            Binary::read(&main)?;
        }
        Ok(built)
    }

    pub(crate) fn build_side(&mut self, build: Build, profile: &Path) -> Result<Built, Error> {
        self.build(build, profile, &self.sides_folder().join(build.side_name()))
    }

    pub(crate) fn products(&self, binary: &Path) -> Products {
        let roots = self.searched.iter().map(|root| real_path(root)).chain([main_file(binary)]);
        let ours =
            ["sides", "instrumented", "baseline", "profiled"].map(|it| self.work_folder.join(it));
        Products::find(&Vec::from_iter(roots), &ours)
    }

    /// A build outside the project shows its libraries only by what the binary loads.
    fn search_libraries_of(&mut self, program: &Path, started: SystemTime) {
        for path in self.libraries_of(program, &[]).into_values().flatten() {
            let modified = path.metadata().and_then(|facts| facts.modified());
            if modified.is_ok_and(|time| time >= started) && !self.searched.contains(&path) {
                self.searched.push(path);
            }
        }
    }
}

fn log_name(build: Build) -> String {
    format!("build-{}{}.log", build.phase(), if build.has_lto() { "-lto" } else { "" })
}

fn main_file(binary: &Path) -> PathBuf {
    let real = real_path(binary);
    let libtools = real.with_file_name(".libs").join(real.file_name().unwrap_or_default());
    if Kind::of(&real).is_none() && libtools.is_file() { libtools } else { real }
}

pub(crate) fn is_instrumented(path: &Path) -> bool {
    Binary::read(path).is_ok_and(|binary| binary.instrumentation() != Instrumentation::None)
}
