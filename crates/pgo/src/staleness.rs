use rustc_hash::{FxHashMap, FxHashSet};

use crate::binary::rust_symbol;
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
    /// Whether most of the Rust functions that ran are in an optimised binary under other symbols.
    /// rustc then found no counts for them, and does not say so.
    pub fn is_renamed_in(&self, binary: &Binary) -> bool {
        let plain = |symbol: &str| format!("{:#}", rustc_demangle::demangle(symbol));
        let names = FxHashSet::from_iter(binary.rust_symbols.iter().map(|symbol| plain(symbol)));
        // Instances of a generic function share a name, so one that is kept speaks for all.
        let mut by_name: FxHashMap<String, (bool, u128)> = FxHashMap::default();
        for function in self.hottest() {
            if let Some(symbol) = rust_symbol(&function.file_and_symbol().1) {
                let (is_kept, counts) = by_name.entry(plain(symbol)).or_default();
                (*is_kept, *counts) =
                    (*is_kept || binary.rust_symbols.contains(symbol), *counts + function.total());
            }
        }
        let [kept, renamed] = [true, false].map(|wanted| {
            let those = by_name
                .iter()
                .filter(|(name, (is_kept, _))| *is_kept == wanted && names.contains(*name));
            those.fold((0, 0), |(number, sum), (_, (_, counts))| (number + 1, sum + counts))
        });
        renamed.0 > kept.0 && renamed.1 > kept.1
    }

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
