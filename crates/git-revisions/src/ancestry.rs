//! Lines of commits through a history that has merges.

use std::collections::HashMap;

use result_tracker::Revision;

use crate::{Error, Repository};

impl Repository {
    /// The commits from the last that `old` and `new` have in common to `new`, oldest first. Each is
    /// a parent of the next, and the first parent wherever that leads there. With no commit in
    /// common, it is empty.
    pub fn line(&self, old: &str, new: &str) -> Result<Vec<Revision>, Error> {
        let base = match self.ask(["merge-base", "--end-of-options", old, new]) {
            Err(Error::Git { .. }) => return Ok(Vec::new()),
            other => self.commit(other?.trim())?,
        };
        let new = self.commit(new)?;
        let between =
            self.log(&["--ancestry-path", &format!("{}..{}", base.commit, new.commit)])?;
        let mut known: HashMap<String, Revision> =
            between.into_iter().chain([base]).map(|own| (own.commit.clone(), own)).collect();

        let mut line = Vec::new();
        let mut next = known.remove(&new.commit);
        while let Some(revision) = next {
            next = revision.parents.iter().find_map(|parent| known.remove(parent));
            line.push(revision);
        }
        line.reverse();
        Ok(line)
    }
}
