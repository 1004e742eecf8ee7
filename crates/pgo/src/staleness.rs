use rustc_hash::FxHashSet;

use crate::format::names;
use crate::{Binary, BinaryError, Function, Profile};

/// How much of a profile a compiler would throw away for the code of an instrumented binary.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Staleness<'a> {
    /// The share of all counts that is in functions whose control flow has changed.
    pub changed: f64,
    /// The share in functions that the binary does not have, under that name and source path.
    pub absent: f64,
    /// Those of both kinds that ran, hottest first, and whether the binary has each in another form.
    pub functions: Vec<(&'a Function, bool)>,
}

impl Profile {
    /// Compares names and hashes, so the binary need not run.
    pub fn staleness(&self, binary: &Binary) -> Result<Staleness<'_>, BinaryError> {
        binary.check_trainable()?;
        let own = binary
            .functions
            .as_ref()
            .ok_or_else(|| BinaryError::UnknownLayout { path: binary.path().to_owned() })?;
        let own_names = FxHashSet::from_iter(own.iter().map(|(name, _)| name));
        let stale = self.hottest().into_iter().filter_map(|function| {
            let name = names::digest(&function.name);
            (!own.contains(&(name, function.hash))).then(|| (function, own_names.contains(&name)))
        });
        let functions = Vec::from_iter(stale);
        let [changed, absent] = [true, false].map(|is_there| {
            let counts: u128 = functions
                .iter()
                .filter(|stale| stale.1 == is_there)
                .map(|(function, _)| function.total())
                .sum();
            counts as f64 / self.total().max(1) as f64
        });
        Ok(Staleness { changed, absent, functions })
    }
}
