//! The sizes of entries whose shapes keep changing, as with experts or variable batches.
//!
//! Such entries share one site, and each keeps only its lengths, in two bytes or so apiece.

use super::{Call, Dump, Shared};

#[derive(Debug, Default)]
pub(crate) struct Sizes {
    /// Where each entry's lengths start. It ends at the last entry that has any.
    starts: Vec<u32>,
    /// Seven bits of a length in each, the lowest first. The top bit says that more follow.
    bytes: Vec<u8>,
}

impl Sizes {
    /// Entries are added in their order. A file is under 4 GiB, and has more bytes for a length.
    pub(crate) fn add(&mut self, index: usize, lengths: &[i64]) {
        self.starts.resize(index + 1, self.bytes.len() as u32);
        for length in lengths {
            let mut rest = length.cast_unsigned();
            while rest >= 0x80 {
                self.bytes.push(rest as u8 | 0x80);
                rest >>= 7;
            }
            self.bytes.push(rest as u8);
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.starts.shrink_to_fit();
        self.bytes.shrink_to_fit();
    }

    /// Equal bytes are equal lengths.
    pub(crate) fn encoded(&self, index: usize) -> &[u8] {
        let start =
            |index: usize| self.starts.get(index).map_or(self.bytes.len(), |&it| it as usize);
        &self.bytes[start(index)..start(index + 1)]
    }

    pub(crate) fn lengths(&self, index: usize) -> impl Iterator<Item = i64> {
        let numbers = self.encoded(index).split_inclusive(|&byte| byte < 0x80);
        numbers.map(|bytes| {
            bytes.iter().rfold(0, |length, &byte| length << 7 | i64::from(byte & 0x7f))
        })
    }
}

/// Gives entries' calls with their own sizes, and allocates only once for each site.
#[derive(Default)]
pub(crate) struct CallReader {
    /// Each site's call, and a copy to resize.
    resized: Vec<(Shared<Call>, Call)>,
}

impl CallReader {
    /// A dump has few sites whose sizes vary, so a list is the quickest to search.
    const MOST_KEPT: usize = 64;

    pub(crate) fn call<'a>(&'a mut self, dump: &'a Dump, index: usize) -> &'a Call {
        let site = dump.site(&dump.records[index]);
        if !site.sizes_vary {
            return &site.call;
        }
        let place =
            self.resized.iter().position(|(own, _)| *own == site.call).unwrap_or_else(|| {
                self.resized.truncate(Self::MOST_KEPT);
                self.resized.push((site.call.clone(), (*site.call).clone()));
                self.resized.len() - 1
            });
        let call = &mut self.resized[place].1;
        call.resize(dump.sizes.lengths(index));
        call
    }
}
