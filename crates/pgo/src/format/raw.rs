//! What an instrumented program writes: a header, a record for each function, all counters, all
//! names, and the value profiles. A file may hold several in a row, one for each shared library.

use super::cursor::{Cursor, word};
use super::values::{self, Sites};
use super::{Flaw, Format};

/// One profile, checked as far as sizes go.
pub(crate) struct Raw<'a> {
    pub(crate) format: Format,
    pub(crate) counters: &'a [u8],
    pub(crate) names: &'a [u8],
    /// The place of each record that has a value, and its sites.
    pub(crate) values: Vec<(usize, [Sites<'a>; 2])>,
    records: &'a [u8],
    /// From the first record to the first counter, in the program's memory.
    counters_delta: u64,
}

/// What a profile says of one function, besides its counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Record {
    pub(crate) name_digest: u64,
    pub(crate) hash: u64,
    /// In bytes, among the counters.
    pub(crate) offset: u64,
    /// Zero, if nothing calls it indirectly.
    pub(crate) address: u64,
    pub(crate) counters: u32,
    pub(crate) sites: [u16; 2],
}

/// Raw 9 added a bitmap's place and size, and raw 11 the place of a GPU's uniform counters.
pub(crate) const RECORD_SIZES: [usize; 3] = [48, 64, 72];

/// The size of a record, and where in it the function's address is.
fn record_layout(version: u32) -> (usize, usize) {
    match version {
        ..=8 => (RECORD_SIZES[0], 24),
        9 | 10 => (RECORD_SIZES[1], 32),
        11.. => (RECORD_SIZES[2], 40),
    }
}

pub(crate) fn read_all(bytes: &[u8]) -> Result<Vec<Raw<'_>>, Flaw> {
    let (mut cursor, mut profiles) = (Cursor(bytes), Vec::new());
    while profiles.is_empty() || !cursor.0.is_empty() {
        let format = Format::of_header(cursor.0).ok().filter(|format| format.is_raw());
        profiles.push(Raw::read(
            format.ok_or(Flaw::Damaged("has more after a profile that is no profile"))?,
            &mut cursor,
        )?);
        cursor.skip_zeros();
    }
    Ok(profiles)
}

impl<'a> Raw<'a> {
    fn read(format: Format, cursor: &mut Cursor<'a>) -> Result<Self, Flaw> {
        if !format.is_mergeable() {
            return Err(Flaw::Unsupported(format));
        }
        cursor.take(16)?;
        let version = format.version();
        let mut field = |since: u32| if version >= since { cursor.u64() } else { Ok(0) };
        let build_ids = field(8)?;
        let records = field(8)?;
        let gap = field(8)?;
        let counters = field(8)?;
        let gap_after_counters = field(8)?;
        let bitmap = field(9)?;
        let gap_after_bitmap = field(9)?;
        let uniform_counters = field(11)?;
        let gap_after_uniform_counters = field(11)?;
        let _uniform_counters_delta = field(11)?;
        let names = field(8)?;
        let counters_delta = field(8)?;
        let _bitmap_delta = field(9)?;
        let _names_delta = field(8)?;
        let tables = field(10)?;
        let table_names = field(10)?;
        let last_kind = field(8)?;
        // These are for coverage, GPUs and virtual tables, and need a newer indexed file.
        let has_extras = [bitmap, uniform_counters, tables, table_names] != [0; 4];
        if has_extras || last_kind != 1 + u64::from(version >= 10) {
            return Err(Flaw::Unsupported(format));
        }

        cursor.take(build_ids)?;
        let records = cursor.items(records, record_layout(version).0)?;
        cursor.take(gap)?;
        let counters = cursor.items(counters, 8)?;
        for gap in [gap_after_counters, gap_after_bitmap, gap_after_uniform_counters] {
            cursor.take(gap)?;
        }
        let mut raw = Self {
            format,
            counters,
            names: cursor.padded(names)?,
            values: Vec::new(),
            records,
            counters_delta,
        };
        if records.is_empty() && !counters.is_empty() {
            // The records were left in the binary, for a tool to correlate.
            return Err(Flaw::Unsupported(format));
        }
        raw.values = raw.read_values(cursor)?;
        Ok(raw)
    }

    fn read_values(&self, cursor: &mut Cursor<'a>) -> Result<Vec<(usize, [Sites<'a>; 2])>, Flaw> {
        let mut found = Vec::new();
        for (place, record) in
            self.records().enumerate().filter(|(_, record)| record.sites != [0, 0])
        {
            let [calls, sizes, tables] = values::read(cursor)?;
            if !tables.lengths.is_empty() {
                return Err(Flaw::Unsupported(self.format));
            } else if [calls.lengths.len(), sizes.lengths.len()] != record.sites.map(usize::from) {
                return Err(Flaw::Damaged("has a value profile that does not fit its function"));
            } else if !calls.are_empty() || !sizes.are_empty() {
                found.push((place, [calls, sizes]));
            }
        }
        Ok(found)
    }

    pub(crate) fn counts(&self) -> impl Iterator<Item = u64> {
        self.counters.as_chunks::<8>().0.iter().map(|count| u64::from_le_bytes(*count))
    }

    pub(crate) fn records(&self) -> impl ExactSizeIterator<Item = Record> + Clone {
        let (size, address_at) = record_layout(self.format.version());
        let counters_delta = self.counters_delta;
        self.records.chunks_exact(size).enumerate().map(move |(place, record)| {
            let sizes = word(record, address_at + 16);
            Record {
                name_digest: word(record, 0),
                hash: word(record, 8),
                // Each record points to its counters from its own place.
                offset: word(record, 16)
                    .wrapping_add((place * size) as u64)
                    .wrapping_sub(counters_delta),
                address: word(record, address_at),
                counters: sizes as u32,
                sites: [(sizes >> 32) as u16, (sizes >> 48) as u16],
            }
        })
    }
}
