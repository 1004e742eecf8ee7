//! The format of the items that lie in a half, in memory and in a file.
//!
//! Each item is at a multiple of 8, and begins with a word. From its low end, that has 32 bits of
//! stride, the distance to the next item; 3 bits of rounding; a flag for a record; and a stamp that
//! changes with each use of the half. The word is stored last, so an item with the right stamp is
//! whole, even if its writer then died.
//!
//! - A record goes on with its category and kind, and its payload, rounded up to 8.
//! - A gap has only the word. It covers padding, or the unused end of a lease.
//! - In a file, each record is followed by a gap of 8 bytes whose stamp is the record's checksum.

use xxhash_rust::xxh3::xxh3_64_with_seed;

pub(crate) const WORD: usize = 8;
pub(crate) const HEADER: usize = 16;
const ROUNDING_SHIFT: u32 = 32;
const IS_RECORD: u64 = 1 << 35;
const STAMP_SHIFT: u32 = 36;

/// A word with nothing in it but a stamp.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Stamp(pub(crate) u64);

impl Stamp {
    /// The stamp for a use of a half. The salt is random, so that payloads do not look like items.
    pub(crate) fn new(salt: u64, generation: u64) -> Self {
        Self(salt.wrapping_add(generation.wrapping_mul(0x9e37_79b1)) << STAMP_SHIFT)
    }
}

/// An item's first word.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Word(pub(crate) u64);

impl Word {
    #[inline(always)]
    pub(crate) fn record(len: usize, stamp: Stamp) -> Self {
        let rounding = (len.wrapping_neg() % WORD) as u64;
        Self((HEADER + rounded(len)) as u64 | rounding << ROUNDING_SHIFT | IS_RECORD | stamp.0)
    }

    #[inline(always)]
    pub(crate) fn gap(stride: usize, stamp: Stamp) -> Self {
        Self(stride as u64 | stamp.0)
    }

    /// What follows this record's payload in a file.
    #[inline(always)]
    pub(crate) fn check(self, tag: u64, payload: &[u8]) -> Self {
        let seed = self.0 ^ tag.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self::gap(WORD, Stamp(xxh3_64_with_seed(payload, seed) << STAMP_SHIFT))
    }

    #[inline(always)]
    pub(crate) fn at_start_of(bytes: &[u8]) -> Option<Self> {
        Some(Self(u64::from_ne_bytes(*bytes.first_chunk()?)))
    }

    #[inline(always)]
    pub(crate) fn is_record(self) -> bool {
        self.0 & IS_RECORD != 0
    }

    #[inline(always)]
    pub(crate) fn stride(self) -> usize {
        self.0 as u32 as usize
    }

    pub(crate) fn stamp(self) -> Stamp {
        Stamp(self.0 >> STAMP_SHIFT << STAMP_SHIFT)
    }

    /// The payload of the record that begins with this word and fills `item`.
    #[inline(always)]
    pub(crate) fn payload_in(self, item: &[u8]) -> Option<&[u8]> {
        let rounding = (self.0 >> ROUNDING_SHIFT) as usize % WORD;
        let (_, body) = item.split_at_checked(HEADER + rounding)?;
        item.get(HEADER..HEADER + body.len())
    }
}

/// The word and the tag of the item that `bytes` start with, if it could be a record.
#[inline(always)]
pub(crate) fn header_of(bytes: &[u8]) -> Option<(Word, u64)> {
    let header = bytes.first_chunk::<HEADER>()?;
    Some((Word::at_start_of(header)?, u64::from_ne_bytes(*header.last_chunk()?)))
}

#[inline(always)]
pub(crate) fn rounded(len: usize) -> usize {
    (len + 7) & !7
}

#[inline(always)]
pub(crate) fn pair(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

#[inline(always)]
pub(crate) fn unpair(word: u64) -> (u32, u32) {
    (word as u32, (word >> 32) as u32)
}
