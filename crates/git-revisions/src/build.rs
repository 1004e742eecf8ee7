//! One revision's tree: making it, and holding it.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use result_tracker::Secrets;
use supervise::{Activity, CancelToken, Ending};
use text_file::LockFile;
use walkdir::WalkDir;

use crate::confinement::Confinement;
use crate::overlay::remove;
use crate::store::{BUILT, SIZE, TREES};
use crate::{Error, Event, Recipe, Repository, Source, Store};

const LOG: &str = "build.log";
const LOG_LINES_SHOWN: usize = 15;

/// A revision's tree, built. It is safe from removal while this lives.
#[derive(Debug)]
pub struct Build {
    pub(crate) root: PathBuf,
    pub(crate) entry: PathBuf,
    pub(crate) store: Store,
    pub(crate) lock: LockFile,
}

impl Build {
    /// The top of its tree.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn make(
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
            let confinement = Confinement::before(repository, &self.root, &recipe.shared);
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
            confinement.check(name)?;
        }
        fs::write(self.entry.join(BUILT), "").map_err(Error::at(&self.entry))?;
        self.note_use();
        self.store.make_room();
        Ok(())
    }

    /// Benchmarks may add files too, so the size is taken each time.
    pub(crate) fn note_use(&self) {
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

fn tail_of(log: &Path) -> String {
    let bytes = fs::read(log).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(4000)..]);
    let lines = Vec::from_iter(text.trim_end().lines().map(display_text::printable));
    Secrets::default().mask(&lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n"))
}
