use std::fmt;
use std::ops::Range;

use memmap2::MmapMut;

use crate::item::Stamp;
use crate::mend::mend;
use crate::raw::chain::Chain;
use crate::raw::record::Record;

/// A copy of the records that a buffer held. Payloads keep any alignment up to 4,096.
pub struct Snapshot {
    /// Both halves, where they lay in their pages.
    bytes: MmapMut,
    /// The older chain, and the newer.
    chains: [Range<usize>; 2],
    pub(crate) context_id: u64,
    pub(crate) dropped: u64,
    unfinished: u64,
    damaged: u64,
}

impl Snapshot {
    /// It is empty, with room for two halves. Only pages that are used take memory.
    pub(crate) fn new(capacity: usize) -> Option<Self> {
        let bytes = MmapMut::map_anon(2 * capacity).ok()?;
        crate::sync::witness::allocate(bytes.as_ptr(), bytes.len());
        Some(Self {
            bytes,
            chains: [0..0, 0..0],
            context_id: 0,
            dropped: 0,
            unfinished: 0,
            damaged: 0,
        })
    }

    /// The records, oldest first, in the order of the buffer's [`Ordering`](crate::Ordering).
    pub fn records(&self) -> impl Iterator<Item = Record<'_>> + Clone {
        self.chains.iter().flat_map(|range| Chain(&self.bytes[range.clone()]))
    }

    /// The [`context_id`](crate::Options::context_id) of the buffer's options.
    pub fn context_id(&self) -> u64 {
        self.context_id
    }

    /// How many records the buffer had dropped or overwritten.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// In how many places between its records a write had begun and not ended. In a file, damage to
    /// the first bytes of a record looks the same.
    pub fn unfinished(&self) -> u64 {
        self.unfinished
    }

    /// How many records of a file were left out because they did not match their checksums.
    pub fn damaged(&self) -> u64 {
        self.damaged
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    /// Adds the chain that was copied to `range`, as the newer.
    pub(crate) fn add(&mut self, range: Range<usize>) {
        self.chains = [self.chains[1].clone(), range];
    }

    /// The same, where writes may not have ended.
    pub(crate) fn add_mended(&mut self, range: Range<usize>, stamp: Stamp, is_checked: bool) {
        let mended = mend(&mut self.bytes[range.clone()], stamp, is_checked);
        self.unfinished += mended.holes;
        self.damaged += mended.damaged;
        self.add(range.start..range.start + mended.len);
    }

    pub(crate) fn newer_chain(&self) -> Chain<'_> {
        Chain(&self.bytes[self.chains[1].clone()])
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Snapshot").field("dropped", &self.dropped).finish_non_exhaustive()
    }
}
