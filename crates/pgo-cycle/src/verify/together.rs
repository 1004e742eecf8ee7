//! Builds that run at the same time cannot both be in place, so each runs from its copies.

use std::path::PathBuf;

use crate::Work;
use crate::building::Built;
use crate::cycle::{Cycle, real_path};
use crate::options::Variable;

impl Cycle<'_> {
    /// Why the copies would not run as the builds do, as a phrase that follows "since".
    /// `loaded` are the build's programs and libraries that the work loads.
    pub(super) fn objection_to_copies(
        &self,
        work: &Work,
        sides: &[&Built],
        loaded: Option<&[PathBuf]>,
    ) -> Option<String> {
        if matches!(work, Work::Served { .. }) {
            return Some("a server and its load need several cores".to_owned());
        }
        let is_run_directly =
            |side: &&Built| real_path(&side.binary) == side.main && !side.is_library(&side.main);
        let Some(loaded) =
            loaded.filter(|_| work.names_binary() && sides.iter().all(is_run_directly))
        else {
            return Some("the command does not run the program itself, as {binary}".to_owned());
        };
        for side in sides {
            let found = self.libraries_of(&side.kept.copy_of(&side.main), &self.library_path(side));
            let is_found = |path: &PathBuf| {
                found.values().flatten().any(|own| *own == side.kept.copy_of(path))
            };
            if let Some(path) = loaded.iter().find(|path| **path != side.main && !is_found(path)) {
                return Some(format!("both would use the same {}", path.display()));
            }
        }
        None
    }

    /// Has a side's copies find each other.
    pub(super) fn library_path(&self, side: &Built) -> Vec<Variable> {
        let folders = Vec::from_iter(side.library_folders().iter().map(|it| side.kept.copy_of(it)));
        if folders.is_empty() {
            Vec::new()
        } else {
            vec![self.options.with_folders("LD_LIBRARY_PATH", &folders)]
        }
    }
}
