//! One run of the build command, and the files that it leaves.

mod built;
mod cleaning;
mod command;
mod complaints;
mod leftovers;
mod loader;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use pgo::Binary;
use side_files::{Kept, Kind, Products};

pub(crate) use self::built::Built;
use self::built::{is_instrumented, main_file};
pub(crate) use self::complaints::Complaints;
use crate::cycle::{Cycle, real_path};
use crate::{Build, Compiler, Error, Event, Product, Step};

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
            Product::File(path) => {
                real_path(&path.with_file_name("")).join(path.file_name().unwrap_or_default())
            }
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
        if let Err(cause) = binary.metadata() {
            return Err(pgo::BinaryError::Unreadable { path: binary, cause }.into());
        }
        let files = self.files_of(build, &binary, &after, &written);
        let kept = Kept::new(folder, &self.root, files.iter().map(PathBuf::as_path))?;
        let mut built = Built::new(build, binary, kept);
        if built.code.is_empty() {
            Binary::read(&main)?;
        }
        built.untouched =
            code_among(&after).filter(|it| !written.contains(it)).map(Path::to_owned).collect();
        built.complaints = heard.complaints;
        built.log = log;
        Ok(built)
    }

    /// The programs and libraries of a build, and the links to them.
    fn files_of(
        &self,
        build: Build,
        binary: &Path,
        all: &Products,
        written: &Products,
    ) -> BTreeSet<PathBuf> {
        let main = main_file(binary);
        let mut files = BTreeSet::from([real_path(binary), main.clone()]);
        // A build that tracks its flags leaves alone what is up to date.
        files.extend(
            self.libraries_of(&main, &[]).into_values().flatten().filter(|it| all.contains(it)),
        );
        for path in code_among(all) {
            // Cargo has its build scripts and tests in other folders.
            let is_beside = path.parent() == main.parent();
            let is_made = match (self.plan.compiler, build) {
                (Compiler::Cargo, Build::Baseline) => is_beside && !is_instrumented(path),
                (Compiler::Cargo, _) => is_beside && written.contains(path),
                _ => written.contains(path),
            };
            if is_made {
                files.insert(path.to_owned());
            }
        }
        for (path, kind) in all.iter() {
            if kind == Kind::Link && files.contains(&real_path(path)) {
                files.insert(path.to_owned());
            }
        }
        if binary.is_symlink() {
            files.insert(binary.to_owned());
        }
        files
    }

    pub(crate) fn build_side(&mut self, build: Build, profile: &Path) -> Result<Built, Error> {
        self.build(build, profile, &self.side_folder(build))
    }

    pub(crate) fn products(&self, binary: &Path) -> Products {
        let roots = self.searched.iter().map(|root| real_path(root)).chain([main_file(binary)]);
        let delivered = ["baseline", "profiled"].map(|name| self.work_folder.join(name));
        let ours = [[self.sides_folder(), self.instrumented_folder()], delivered].concat();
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

fn code_among(products: &Products) -> impl Iterator<Item = &Path> {
    let code = products.iter().filter(|(_, kind)| matches!(kind, Kind::Program | Kind::Library));
    code.map(|(path, _)| path)
}

fn log_name(build: Build) -> String {
    format!("build-{}{}.log", build.phase(), if build.has_lto() { "-lto" } else { "" })
}
