//! Profile files. Every number in them is little-endian.

mod cursor;
pub(crate) mod gcda;
pub(crate) mod indexed;
pub(crate) mod names;
pub(crate) mod raw;
pub(crate) mod values;
pub(crate) mod write;

use std::fmt;

pub(crate) use self::cursor::word;

const RAW_MAGIC: u64 = 0xff6c_7072_6f66_7281;
/// That of a program with 32-bit pointers.
const NARROW_MAGIC: u64 = 0xff6c_7072_6f66_5281;
const INDEXED_MAGIC: u64 = 0x8169_666f_7270_6cff;

const IR: u64 = 1 << 56;
const CONTEXT_SENSITIVE: u64 = 1 << 57;
const ENTRY_FIRST: u64 = 1 << 58;
const VARIANTS: [(u64, &str); 8] = [
    (1 << 55, "loop entries"),
    (CONTEXT_SENSITIVE, "context-sensitive"),
    (ENTRY_FIRST, "entry first"),
    (1 << 59, "correlated with debug info"),
    (1 << 60, "byte coverage"),
    (1 << 61, "entries only"),
    (1 << 62, "memory"),
    (1 << 63, "temporal"),
];

/// A profile's kind and version. It displays as in `raw 10 (IR)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Format {
    container: Container,
    /// The version is the low half, and the variants are bits of the high one.
    word: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Container {
    Raw,
    /// From a 32-bit or a big-endian machine.
    ForeignRaw,
    Indexed,
}

/// Why bytes gave no profile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    /// The phrase follows the file's name.
    Damaged(&'static str),
    /// It may be sound, but we do not know all of its layout.
    Unsupported(Format),
    /// A counter of the function with this name is beyond [`MAX_COUNT`](crate::profile::MAX_COUNT).
    Implausible(String),
}

impl Format {
    pub(crate) fn raw(word: u64) -> Self {
        Self { container: Container::Raw, word }
    }

    pub(crate) fn foreign_raw(word: u64) -> Self {
        Self { container: Container::ForeignRaw, word }
    }

    pub(crate) fn of_header(bytes: &[u8]) -> Result<Self, Flaw> {
        let Some(header) = bytes.first_chunk::<16>() else {
            return Err(Flaw::Damaged(match bytes {
                [] => "is empty, as when a process ends by a signal, abort, _exit or exec",
                _ => "is too short to be a profile",
            }));
        };
        let (magic, word) = (word(header, 0), word(header, 8));
        let (container, word) = match (magic, magic.swap_bytes()) {
            (RAW_MAGIC, _) => (Container::Raw, word),
            (INDEXED_MAGIC, _) => (Container::Indexed, word),
            (NARROW_MAGIC, _) => (Container::ForeignRaw, word),
            (_, RAW_MAGIC | NARROW_MAGIC) => (Container::ForeignRaw, word.swap_bytes()),
            _ => return Err(Flaw::Damaged("is not one of LLVM's raw or indexed profiles")),
        };
        Ok(Self { container, word })
    }

    /// The number of the layout.
    pub(crate) fn version(self) -> u32 {
        self.word as u32
    }

    /// Whether it is as a program writes it, and not yet merged.
    pub(crate) fn is_raw(self) -> bool {
        self.container != Container::Indexed
    }

    /// Whether we merge it ourselves: plain IR profiles, raw 8 to 11 or indexed 7 to 13.
    pub fn is_mergeable(self) -> bool {
        self.is_known() && self.variants() & !ENTRY_FIRST == IR
    }

    fn is_known(self) -> bool {
        match self.container {
            Container::Raw => (8..=11).contains(&self.version()),
            Container::ForeignRaw => false,
            Container::Indexed => (7..=13).contains(&self.version()),
        }
    }

    fn variants(self) -> u64 {
        self.word >> 32 << 32
    }

    pub(crate) fn is_context_sensitive(self) -> bool {
        self.word & CONTEXT_SENSITIVE != 0
    }

    /// Whether the counters of both mean the same, so that they can be added up.
    pub(crate) fn counts_like(self, other: Self) -> bool {
        (self.word ^ other.word) & (IR | ENTRY_FIRST) == 0
    }

    /// Indexed 7 is the newest that clang 14 reads, and later compilers read it too.
    pub(crate) fn as_merged(self) -> Self {
        Self { container: Container::Indexed, word: self.variants() | 7 }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let container = if self.is_raw() { "raw" } else { "indexed" };
        let mut traits = vec![if self.word & IR == 0 { "front-end" } else { "IR" }];
        traits
            .extend(VARIANTS.iter().filter(|(bit, _)| self.word & bit != 0).map(|(_, name)| name));
        traits.extend((self.variants() << 9 != 0).then_some("an unknown variant"));
        traits.extend((self.container == Container::ForeignRaw).then_some("32-bit or big-endian"));
        write!(formatter, "{container} {} ({})", self.version(), traits.join(", "))
    }
}
