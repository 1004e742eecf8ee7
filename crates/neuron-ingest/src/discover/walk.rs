//! Finds the files of profiles at any depth, and says which run each belongs to.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use supervise::CancelToken;

use super::{EXECUTION, FRAMEWORK_FILE, SHARED_NEFFS, SYSTEM_FILES};
use crate::file::{is_trace, undashed};
use crate::trace_name::split_digits;
use crate::{Error, Problem, ProfileFile, Severity};

/// The profile files of one folder, in the order of their names' bytes.
pub(super) struct Folder {
    pub(super) path: PathBuf,
    pub(super) real: PathBuf,
    pub(super) files: Vec<ProfileFile>,
}

#[derive(Default)]
pub(super) struct Walk {
    /// By the index of the path that was searched, and the run's folder.
    pub(super) runs: BTreeMap<(usize, PathBuf), Vec<Folder>>,
    /// With the run that each is in, if any.
    pub(super) problems: Vec<(Option<PathBuf>, Problem)>,
    /// A link waits until the real folders are done, so that a folder goes by its own name.
    visits: VecDeque<Visit>,
    seen: HashSet<PathBuf>,
    /// The paths that led to a profile file, a fault, or a folder that another has covered.
    fruitful: HashSet<usize>,
}

#[derive(Clone)]
struct Visit {
    root: usize,
    path: PathBuf,
    real: PathBuf,
    run: PathBuf,
    place: Place,
    worker: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// A path that was given. Its folders are runs, unless the runtime made them.
    Top,
    /// Below that. A folder with an `execution` here is a run of its own.
    Below,
    /// In an `execution` or a worker's folder.
    Inside,
}

impl Walk {
    pub(super) fn of(roots: &[impl AsRef<Path>], cancel: &CancelToken) -> Result<Self, Error> {
        let mut walk = Self::default();
        for (root, path) in roots.iter().map(|path| undashed(path.as_ref())).enumerate() {
            match fs::canonicalize(&path) {
                Ok(real) => walk.visits.push_back(Visit::top(root, path, real)),
                Err(cause) => walk.problems.push((None, unreadable(&path, &cause))),
            }
        }
        let readable: Vec<_> = walk.visits.iter().map(|it| (it.root, it.path.clone())).collect();
        while let Some(visit) = walk.visits.pop_front() {
            if cancel.is_cancelled() {
                return Err(Error::Cancelled);
            } else if !walk.seen.insert(visit.real.clone()) {
                walk.fruitful.insert(visit.root);
            } else if let Err(cause) = walk.list(&visit) {
                walk.fruitful.insert(visit.root);
                walk.problems.push((Some(visit.run), unreadable(&visit.path, &cause)));
            }
        }
        // With no run at all, the caller has more to say than this.
        for (_, path) in readable
            .iter()
            .filter(|(root, _)| !walk.runs.is_empty() && !walk.fruitful.contains(root))
        {
            walk.problems
                .push((None, Severity::Error.at(path, "it has no .neff, .ntff or ntrace.pb")));
        }
        Ok(walk)
    }

    fn list(&mut self, visit: &Visit) -> io::Result<()> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(&visit.path)? {
            let entry = entry?;
            entries.push((entry.file_name(), entry.file_type()?));
        }
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.retain(|(name, _)| !name.as_encoded_bytes().starts_with(b"."));

        let mut visit = visit.clone();
        let has_execution =
            || entries.iter().any(|it| it.0 == EXECUTION) && visit.path.join(EXECUTION).is_dir();
        if visit.place != Place::Inside && has_execution() {
            // The rest of such a run is the compiler's, whose NEFFs did not run.
            entries.retain(|(name, _)| name == EXECUTION);
            (visit.run, visit.place) = (visit.path.clone(), Place::Inside);
        }

        let has_system_trace = entries.iter().any(|(name, _)| name == SYSTEM_FILES[0]);
        // `gzip --keep` leaves both.
        let names = HashSet::<_>::from_iter(entries.iter().map(|(name, _)| name.clone()));
        let is_copy = |name: &OsStr| {
            let name = Path::new(name);
            name.extension().is_some_and(|it| it == "gz")
                && name.file_stem().is_some_and(|it| names.contains(it))
        };
        let is_wanted = |name: &OsStr| {
            (is_profile_file(name) && !is_copy(name))
                || (has_system_trace && name == FRAMEWORK_FILE)
        };

        let mut files = Vec::new();
        for (name, kind) in entries {
            let (path, mut real) = (visit.path.join(&name), visit.real.join(&name));
            if kind.is_symlink() {
                real = fs::canonicalize(&path).unwrap_or(real);
            }
            if kind.is_dir() {
                self.visits.push_front(visit.child(&name, path, real));
            } else if kind.is_symlink() && real.is_dir() {
                // A link to a folder above would lead out of what was asked for.
                if !visit.real.starts_with(&real) {
                    self.visits.push_back(visit.child(&name, path, real));
                }
            } else if is_wanted(&name) {
                match ProfileFile::at(path.clone(), real, visit.worker.clone()) {
                    Ok(file) => files.push(ProfileFile { is_link: kind.is_symlink(), ..file }),
                    Err(cause) => {
                        self.problems.push((Some(visit.run.clone()), unreadable(&path, &cause)))
                    }
                }
            }
        }
        if !files.is_empty() {
            let Visit { root, run, path, real, .. } = visit;
            self.fruitful.insert(root);
            self.runs.entry((root, run)).or_default().push(Folder { path, real, files });
        }
        Ok(())
    }
}

impl Visit {
    fn top(root: usize, path: PathBuf, real: PathBuf) -> Self {
        let worker = real.iter().rev().take(2).find_map(worker_named);
        let (run, place) = match path.parent() {
            Some(parent) if path.ends_with(EXECUTION) => (parent.to_owned(), Place::Inside),
            _ => (path.clone(), if worker.is_some() { Place::Inside } else { Place::Top }),
        };
        Self { root, path, real, run, place, worker }
    }

    fn child(&self, name: &OsStr, path: PathBuf, real: PathBuf) -> Self {
        let worker = worker_named(name);
        let is_run = self.place == Place::Top && worker.is_none() && name != SHARED_NEFFS;
        let run = if is_run { path.clone() } else { self.run.clone() };
        let place = if self.place == Place::Inside { Place::Inside } else { Place::Below };
        Self { root: self.root, path, real, run, place, worker: worker.or(self.worker.clone()) }
    }
}

fn worker_named(name: &OsStr) -> Option<String> {
    let name = name.to_str()?;
    split_digits(name, "_pid_").map(|_| name.to_owned())
}

fn is_profile_file(name: &OsStr) -> bool {
    let extension = Path::new(name).extension().unwrap_or_default();
    extension == "neff"
        || is_trace(&name.to_string_lossy())
        || SYSTEM_FILES.iter().any(|it| name == *it)
}

pub(super) fn unreadable(path: &Path, cause: &io::Error) -> Problem {
    Severity::Error.at(path, crate::error::cannot_read(cause))
}
