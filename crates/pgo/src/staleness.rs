//! How well a profile fits a build.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::binary::rust_symbol;
use crate::format::names;
use crate::{Binary, BinaryError, Function, Profile};

/// How much of a profile a compiler would throw away for the code of an instrumented build.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Staleness<'a> {
    /// The share of all counts that is in functions whose control flow has changed.
    pub changed: f64,
    /// The share in functions that the build does not have, under that name and source path.
    pub absent: f64,
    /// Those of both kinds that ran, hottest first, and whether the build has each in another form.
    /// GCC's profiles have no names, so for those it is empty.
    pub functions: Vec<(&'a Function, bool)>,
}

/// Some of a profile's functions: how many, and their counts.
#[derive(Default)]
struct Tally {
    names: usize,
    counts: u128,
}

impl Tally {
    fn add(&mut self, functions: &[&Function]) {
        self.names += 1;
        self.counts += functions.iter().map(|function| function.total()).sum::<u128>();
    }
}

impl Profile {
    /// Compares names and hashes, so the programs and libraries need not run.
    pub fn staleness(&self, binaries: &[Binary]) -> Result<Staleness<'_>, BinaryError> {
        let mut own = FxHashSet::default();
        for binary in binaries {
            binary.check_trainable()?;
            let unknown = || BinaryError::UnknownLayout { path: binary.path().to_owned() };
            own.extend(binary.functions.as_ref().ok_or_else(unknown)?.iter().copied());
        }
        let own_names = FxHashSet::from_iter(own.iter().map(|(name, _)| name));
        let total = self.total().max(1) as f64;
        let mut staleness = Staleness { changed: 0.0, absent: 0.0, functions: Vec::new() };
        for function in self.hottest() {
            let name = names::digest(&function.name);
            if own.contains(&(name, function.hash)) {
                continue;
            }
            let is_there = own_names.contains(&name);
            let share = if is_there { &mut staleness.changed } else { &mut staleness.absent };
            *share += function.total() as f64 / total;
            staleness.functions.push((function, is_there));
        }
        Ok(staleness)
    }

    /// Whether an instrumented program or library was loaded in training. The profile then has all
    /// its functions, and otherwise only those that it shares with others.
    pub fn has_run(&self, binary: &Binary) -> bool {
        let Some(own) = &binary.functions else { return false };
        let key = |function: &Function| (names::digest(&function.name), function.hash);
        let known = self.functions.iter().filter(|function| own.contains(&key(function))).count();
        known == own.len()
    }

    /// Whether most of the Rust functions that ran have other symbols in an optimised build, so that
    /// rustc found no counts for them. `unknown` are the symbols of which it said that it had none.
    /// They decide where the binary is stripped.
    pub fn is_renamed_in<'a>(
        &self,
        binary: &Binary,
        unknown: impl Iterator<Item = &'a str>,
    ) -> bool {
        let plain = |symbol: &str| format!("{:#}", rustc_demangle::demangle(symbol));
        let symbol_of =
            |function: &Function| rust_symbol(&function.file_and_symbol().1).map(str::to_owned);
        // The instances of a generic function share a name.
        let mut by_name: FxHashMap<String, Vec<&Function>> = FxHashMap::default();
        for function in self.hottest() {
            if let Some(symbol) = symbol_of(function) {
                by_name.entry(plain(&symbol)).or_default().push(function);
            }
        }
        let in_binary = FxHashSet::from_iter(binary.rust_symbols.iter().map(|it| plain(it)));
        let complained_of = FxHashSet::from_iter(unknown.filter_map(rust_symbol).map(plain));

        let mut kept = Tally::default();
        let mut renamed = Tally::default();
        for (name, instances) in &by_name {
            let mut symbols = instances.iter().filter_map(|function| symbol_of(function));
            if symbols.any(|symbol| binary.rust_symbols.contains(&symbol)) {
                kept.add(instances);
            } else if in_binary.contains(name) {
                renamed.add(instances);
            } else if in_binary.is_empty() {
                let tally = if complained_of.contains(name) { &mut renamed } else { &mut kept };
                tally.add(instances);
            }
        }
        // The work may be in functions that rustc does not name, such as exported ones.
        let matters = renamed.counts > self.total() / 100;
        matters && renamed.names > kept.names && renamed.counts > kept.counts
    }
}
