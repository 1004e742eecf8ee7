//! Which shared libraries a program would load as it starts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::cycle::{Cycle, real_path};
use crate::options::Variable;

impl Cycle<'_> {
    /// Each one's name, and its real path if it is found. It is empty where there is no `ldd`.
    pub(crate) fn libraries_of(
        &self,
        program: &Path,
        variables: &[Variable],
    ) -> BTreeMap<String, Option<PathBuf>> {
        let words = ["ldd".to_owned(), program.to_string_lossy().into_owned()];
        let output = self.options.invocation(&words, &self.plan.folder).and_then(|mut ldd| {
            ldd.env = variables.to_vec();
            Ok(supervise::run(&ldd, self.cancel)?)
        });
        let listing = output.map(|output| output.stdout).unwrap_or_default();
        let mut libraries = BTreeMap::new();
        for line in String::from_utf8_lossy(&listing).lines().map(str::trim) {
            // A library that was linked by its path has no arrow.
            let (name, place) = line.split_once(" => ").unwrap_or((line, line));
            let path =
                place.rsplit_once(" (0x").map(|(path, _)| real_path(&self.plan.folder.join(path)));
            libraries.insert(name.to_owned(), path);
        }
        libraries
    }
}
