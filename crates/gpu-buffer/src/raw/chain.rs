//! Walks the items of a half.

use super::record::Record;
use crate::item::{self, WORD};
use crate::sync::witness;

/// The records of a chain of items that has no holes.
#[derive(Clone, Debug)]
pub(crate) struct Chain<'a>(pub(crate) &'a [u8]);

impl<'a> Iterator for Chain<'a> {
    type Item = Record<'a>;

    #[inline]
    fn next(&mut self) -> Option<Record<'a>> {
        loop {
            let (word, tag) = item::header_of(self.0)?;
            witness::read(self.0.as_ptr(), WORD);
            prefetch(self.0.as_ptr().wrapping_add(1024));
            let (item, rest) = self.0.split_at_checked(word.stride())?;
            self.0 = rest;
            if word.is_record() {
                witness::read(item.as_ptr(), item.len());
                let (category, kind) = item::unpair(tag);
                return Some(Record { category, kind, payload: word.payload_in(item)? });
            } else if item.is_empty() {
                // These are the zeros that a forked child has in place of a half.
                return None;
            }
        }
    }
}

/// Each item's place depends on the one before, so the processor cannot look ahead by itself.
#[inline(always)]
fn prefetch(_place: *const u8) {
    // SAFETY: a prefetch never faults, whatever its address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_place.cast());
    }
}
