//! A profile's contents, whichever file they came from.

use std::cmp::Reverse;

use crate::Format;
use crate::summary::Summary;

/// LLVM takes a greater count for corrupt. No machine counts so far in a year.
pub(crate) const MAX_COUNT: u64 = 1 << 56;

/// The counts of a program's functions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    pub(crate) format: Format,
    /// Sorted by name, and then by hash.
    pub(crate) functions: Vec<Function>,
    pub(crate) context_sensitive: Option<Box<Profile>>,
}

/// One version of one function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub(crate) name: Box<[u8]>,
    pub(crate) hash: u64,
    pub(crate) counts: Vec<u64>,
    /// Those of indirect calls, and those of the sizes of memory operations.
    pub(crate) sites: [Vec<Site>; 2],
    /// With one, all counts are zero.
    pub(crate) marker: Option<Marker>,
}

/// What LLVM writes in place of counts, for a function that only a sampled profile has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Marker {
    Warm,
    Hot,
}

impl Marker {
    pub(crate) fn of_count(count: u64) -> Option<Self> {
        [Self::Warm, Self::Hot].into_iter().find(|marker| marker.count() == count)
    }

    pub(crate) fn count(self) -> u64 {
        match self {
            Self::Warm => u64::MAX - 1,
            Self::Hot => u64::MAX,
        }
    }
}

/// Each value that was seen at one place in the code, and how often.
pub(crate) type Site = Vec<(u64, u64)>;

impl Profile {
    pub(crate) fn new(format: Format, functions: Vec<Function>) -> Self {
        Self { format, functions, context_sensitive: None }
    }

    /// The counts that were taken after inlining, if it has both kinds. They count the same work
    /// a second time, so all other methods leave them out.
    pub fn context_sensitive(&self) -> Option<&Self> {
        self.context_sensitive.as_deref()
    }

    /// A function, of either half, with a count that cannot be true.
    pub(crate) fn implausible(&self) -> Option<&Function> {
        let is_beyond = |function: &&Function| function.counts.iter().any(|&it| it > MAX_COUNT);
        self.functions.iter().find(is_beyond).or_else(|| self.context_sensitive()?.implausible())
    }

    /// Its kind and version. One that we merged is indexed.
    pub fn format(&self) -> Format {
        self.format
    }

    /// All of them, by name. Those that never ran are there too, which marks them as cold.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The functions that ran, with the most counts first.
    pub fn hottest(&self) -> Vec<&Function> {
        let mut functions =
            Vec::from_iter(self.functions.iter().filter(|function| function.total() > 0));
        functions.sort_by_cached_key(|function| Reverse(function.total()));
        functions
    }

    /// The sum of all counts.
    pub fn total(&self) -> u128 {
        self.functions.iter().map(Function::total).sum()
    }

    /// How many blocks have a counter.
    pub fn blocks(&self) -> usize {
        self.functions.iter().map(|function| function.counts.len()).sum()
    }

    /// How many blocks make up 99% of the counts. These are the ones that the compiler takes as hot.
    pub fn hot_blocks(&self) -> u64 {
        Summary::of(self).blocks_for(990_000)
    }
}

impl Function {
    /// The source file of a function that is local to one, and the symbol.
    pub fn file_and_symbol(&self) -> (Option<String>, String) {
        let name = String::from_utf8_lossy(&self.name);
        // Before LLVM 18 the two were parted by a colon, which Objective-C's names have too.
        let parts =
            name.split_once(';').or_else(|| name.rsplit_once(':').filter(|_| !name.ends_with(']')));
        parts.map_or_else(
            || (None, name.to_string()),
            |(file, symbol)| (Some(file.to_owned()), symbol.to_owned()),
        )
    }

    /// The symbol, demangled if it is Rust's or C++'s.
    pub fn display_name(&self) -> String {
        display_text::demangled(&self.file_and_symbol().1)
    }

    /// A digest of its control flow. The compiler uses the counts only if its own is the same.
    pub fn hash(&self) -> u64 {
        self.hash
    }

    /// Whether LLVM has marked it as hot or warm, in place of counts.
    pub fn is_marked(&self) -> bool {
        self.marker.is_some()
    }

    /// One for each instrumented block.
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// Their sum.
    pub fn total(&self) -> u128 {
        self.counts.iter().copied().map(u128::from).sum()
    }
}
