//! The folder of kept builds, and its bound.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use result_tracker::Secrets;
use sha2::{Digest, Sha256};
use supervise::{Activity, CancelToken, Ending};
use text_file::LockFile;
use walkdir::WalkDir;

use crate::overlay::remove;
use crate::{Error, Recipe, Repository, Source};

/// In each build's folder. It is locked to be shared while the build is in use.
const LOCK: &str = "lock";
/// There once the build has succeeded.
const BUILT: &str = "built";
/// Holds the build's size in bytes, and is as old as its last use.
const SIZE: &str = "size";
const LOG: &str = "build.log";
const TREES: &str = "tree";
const LOG_LINES_SHOWN: usize = 15;

/// Builds of any repository, of which those used longest ago make room.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Store {
    folder: PathBuf,
    /// The bytes that builds may take. Those in use stay, even beyond that.
    pub limit: u64,
    /// Whether to build anew what is kept.
    pub rebuilds: bool,
}

/// What happens on the way to a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Another process is making it.
    Waiting,
    /// None was kept, so it is being made.
    Building,
    /// Its command has printed this.
    Printed(&'a [u8]),
}

/// A revision's tree, built. It is safe from removal while this lives.
#[derive(Debug)]
pub struct Build {
    root: PathBuf,
    entry: PathBuf,
    store: Store,
    lock: LockFile,
}

impl Store {
    /// `folder` is made when it is needed. It must not be in the work tree.
    pub fn new(folder: PathBuf, limit: u64) -> Self {
        Self { folder, limit, rebuilds: false }
    }

    /// The kept build of `source`, which is made if there is none. One that fails is not kept.
    pub fn build(
        &self,
        repository: &Repository,
        source: &Source,
        recipe: &Recipe,
        cancel: &CancelToken,
        mut on_event: impl FnMut(Event),
    ) -> Result<Build, Error> {
        let entry = self.entry_for(repository, source, recipe)?;
        fs::create_dir_all(&entry).map_err(Error::at(&entry))?;
        let lock = open_lock(&entry).map_err(Error::at(&entry))?;
        // A project may go by its folder's name.
        let root = entry.join(TREES).join(repository.root().file_name().unwrap_or("root".as_ref()));
        let build = Build { root, entry, store: self.clone(), lock };

        let (mut is_stale, mut has_waited) = (self.rebuilds, false);
        loop {
            if is_taken(build.lock.try_lock_shared()) {
                if !is_stale && build.entry.join(BUILT).exists() && build.root.is_dir() {
                    build.note_use();
                    return Ok(build);
                }
                let _ = build.lock.unlock();
            }
            if cancel.is_cancelled() {
                return Err(Error::Interrupted);
            } else if is_taken(build.lock.try_lock()) {
                on_event(Event::Building);
                build.make(repository, source, recipe, cancel, &mut on_event)?;
                let _ = build.lock.unlock();
                is_stale = false;
            } else {
                if !std::mem::replace(&mut has_waited, true) {
                    on_event(Event::Waiting);
                }
                std::thread::sleep(Duration::from_millis(200));
            }
        }
    }

    /// All have names of one length, since that of a path can change a program's speed.
    fn entry_for(
        &self,
        repository: &Repository,
        source: &Source,
        recipe: &Recipe,
    ) -> Result<PathBuf, Error> {
        let mut digest = Sha256::new();
        digest.update(format!("{:?} {}", repository.root(), source.revision.commit));
        source.changes.add_to_digest(repository.root(), &mut digest)?;
        recipe.add_to_digest(repository.root(), &mut digest)?;
        let name =
            String::from_iter(digest.finalize()[..10].iter().map(|byte| format!("{byte:02x}")));
        let folder = std::path::absolute(&self.folder).map_err(Error::at(&self.folder))?;
        Ok(folder.join(name))
    }

    /// A build that cannot be removed costs only room.
    fn make_room(&self) {
        let mut kept = Vec::new();
        for entry in self.folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()) {
            let used = entry.join(SIZE).metadata().and_then(|facts| facts.modified());
            let size = fs::read_to_string(entry.join(SIZE)).ok().and_then(|it| it.parse().ok());
            if let (Ok(used), Some(size), true) = (used, size, entry.join(LOCK).is_file()) {
                kept.push((used, size, entry));
            }
        }
        kept.sort();
        let mut total = kept.iter().map(|(_, size, _)| *size).fold(0, u64::saturating_add);
        for (_, size, entry) in kept {
            if total > self.limit
                && let Ok(lock) = open_lock(&entry)
                && is_taken(lock.try_lock())
                && [BUILT, TREES, SIZE].iter().all(|name| remove(&entry.join(name)).is_ok())
            {
                total -= size;
            }
        }
    }
}

impl Build {
    /// The top of its tree.
    pub fn root(&self) -> &Path {
        &self.root
    }

    fn make(
        &self,
        repository: &Repository,
        source: &Source,
        recipe: &Recipe,
        cancel: &CancelToken,
        on_event: &mut impl FnMut(Event),
    ) -> Result<(), Error> {
        for path in [BUILT, TREES].map(|name| self.entry.join(name)) {
            remove(&path).map_err(Error::at(&path))?;
        }
        // If we are killed, what is left must still be found and removed.
        self.note_use();
        let name = source.name();
        let checked_out = repository.check_out(&source.revision.commit, &self.root);
        checked_out.map_err(|cause| Error::Checkout { name: name.clone(), cause: cause.into() })?;
        source.changes.lay_over(repository.root(), &self.root)?;
        recipe.copied.lay_over(repository.root(), &self.root)?;
        let folder = self.root.join(&recipe.folder);
        fs::create_dir_all(&folder).map_err(Error::at(&folder))?;

        if let Some(command) = recipe.invocation(&self.root) {
            let log = self.entry.join(LOG);
            let mut file = File::create(&log).map_err(Error::at(&log))?;
            let output = supervise::run_watched(&command, cancel, |activity| {
                if let Activity::Stdout(bytes) | Activity::Stderr(bytes) = activity {
                    let _ = file.write_all(bytes);
                    on_event(Event::Printed(bytes));
                }
            })?;
            if cancel.is_cancelled() {
                return Err(Error::Interrupted);
            } else if output.ending != Ending::Exited(0) {
                return Err(Error::Build {
                    name,
                    ending: output.ending.to_string(),
                    tail: tail_of(&log),
                    log,
                });
            }
        }
        fs::write(self.entry.join(BUILT), "").map_err(Error::at(&self.entry))?;
        self.note_use();
        self.store.make_room();
        Ok(())
    }

    /// Benchmarks may add files too, so the size is taken each time.
    fn note_use(&self) {
        let files = WalkDir::new(&self.entry).into_iter().flatten();
        let sizes =
            files.filter_map(|file| Some(file.metadata().ok()?.len().next_multiple_of(4096)));
        let _ = fs::write(self.entry.join(SIZE), sizes.sum::<u64>().to_string());
    }
}

impl Drop for Build {
    fn drop(&mut self) {
        self.note_use();
        let _ = self.lock.unlock();
        self.store.make_room();
    }
}

fn open_lock(entry: &Path) -> std::io::Result<LockFile> {
    File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(entry.join(LOCK))
        .map(Into::into)
}

/// Some cluster file systems have no locks, and builds are still of use there.
fn is_taken(attempt: Result<(), TryLockError>) -> bool {
    !matches!(attempt, Err(TryLockError::WouldBlock))
}

fn tail_of(log: &Path) -> String {
    let bytes = fs::read(log).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(4000)..]);
    let lines = Vec::from_iter(text.trim_end().lines().map(display_text::printable));
    Secrets::default().mask(&lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n"))
}
