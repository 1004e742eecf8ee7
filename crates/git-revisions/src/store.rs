//! The folder of kept builds, and its bound.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};
use supervise::CancelToken;
use text_file::LockFile;

use crate::overlay::remove;
use crate::{Build, Error, Recipe, Repository, Source};

/// In each build's folder. It is locked to be shared while the build is in use.
const LOCK: &str = "lock";
/// There once the build has succeeded.
pub(crate) const BUILT: &str = "built";
/// Holds the build's size in bytes, and is as old as its last use.
pub(crate) const SIZE: &str = "size";
pub(crate) const TREES: &str = "tree";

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
    /// One was kept, and is used.
    Kept,
    /// Another process is making it.
    Waiting,
    /// None was kept, so it is being made.
    Building,
    /// Its command has printed this.
    Printed(&'a [u8]),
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

        let (mut is_stale, mut is_kept, mut has_waited) = (self.rebuilds, true, false);
        loop {
            if is_taken(build.lock.try_lock_shared()) {
                if !is_stale && build.entry.join(BUILT).exists() && build.root.is_dir() {
                    if is_kept {
                        on_event(Event::Kept);
                    }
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
                is_kept = false;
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
    pub(crate) fn make_room(&self) {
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
