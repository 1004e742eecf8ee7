//! Puts items into a half.
//!
//! Invariant: an item's first word is stored after the rest of it, with `Release`.

use std::sync::atomic::{AtomicU64, Ordering::Release};
use std::{mem, slice};

use super::payload::Payload;
use crate::head::MAX_SIZE;
use crate::item::{self, HEADER, Stamp, WORD, Word};
use crate::sync::witness;

/// A record on its way in. Its sizes are small enough that no sum of them overflows.
#[derive(Clone, Copy)]
pub(crate) struct Draft {
    tag: u64,
    len: usize,
    align: usize,
}

/// Bytes of a half that one writer has to itself.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub(super) start: *mut u8,
    pub(super) len: usize,
    pub(super) stamp: Stamp,
}

impl Draft {
    /// Returns nothing for a record that no buffer could take.
    #[inline(always)]
    pub(crate) fn new(category: u32, kind: u32, len: usize, align: usize) -> Option<Self> {
        let is_sound = align.is_power_of_two() && align <= MAX_SIZE && len <= MAX_SIZE;
        is_sound.then_some(Self { tag: item::pair(category, kind), len, align })
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(crate) fn align(self) -> usize {
        self.align
    }

    /// The bytes that it takes if put at `place`, a multiple of 8.
    #[inline(always)]
    pub(super) fn stride(self, place: *mut u8, is_checked: bool) -> usize {
        self.padding(place) + HEADER + item::rounded(self.len) + if is_checked { WORD } else { 0 }
    }

    #[inline(always)]
    fn padding(self, place: *mut u8) -> usize {
        (place.addr() + HEADER).wrapping_neg() & (self.align - 1) & !7
    }

    /// Like `put`, in room that is no gap yet. It becomes one if the caller's code panics.
    ///
    /// # Safety
    /// As for `put`.
    #[inline(always)]
    pub(super) unsafe fn put_in_reserved(
        self,
        room: Room,
        is_checked: bool,
        payload: &mut (impl Payload + ?Sized),
    ) {
        let unfilled = GapIfDropped(room);
        // SAFETY: the caller's promise.
        unsafe { self.put(room, is_checked, payload) };
        mem::forget(unfilled);
    }

    /// # Safety
    /// The room is the caller's, and as long as this record's stride there.
    #[inline(always)]
    pub(super) unsafe fn put(
        self,
        room: Room,
        is_checked: bool,
        payload: &mut (impl Payload + ?Sized),
    ) {
        witness::write(room.start, room.len);
        let padding = self.padding(room.start);
        let word = Word::record(self.len, room.stamp);
        // SAFETY: all of this is within the stride, and the bytes of a half are initialised.
        unsafe {
            let header = room.start.add(padding);
            let bytes = slice::from_raw_parts_mut(header.add(HEADER), self.len);
            payload.fill(bytes);
            if is_checked {
                let check = room.start.add(room.len - WORD).cast::<u64>();
                check.write(word.check(self.tag, bytes).0);
            }
            commit_header(header, word, self.tag);
            if padding > 0 {
                put_word(room.start, Word::gap(padding, room.stamp));
            }
        }
    }
}

struct GapIfDropped(Room);

impl Drop for GapIfDropped {
    fn drop(&mut self) {
        // SAFETY: only `put_in_reserved` makes one, of the room that it was promised.
        unsafe { put_word(self.0.start, Word::gap(self.0.len, self.0.stamp)) }
    }
}

/// # Safety
/// The 8 bytes at `place`, a multiple of 8, are the caller's.
#[inline(always)]
pub(super) unsafe fn put_word(place: *mut u8, word: Word) {
    witness::write(place, WORD);
    // SAFETY: the caller's promise.
    unsafe { AtomicU64::from_ptr(place.cast()) }.store(word.0, Release);
}

/// A write is bound by its stores, and this processor can make both in one that keeps their order.
#[cfg(all(target_arch = "x86_64", not(miri)))]
#[inline(always)]
unsafe fn commit_header(place: *mut u8, word: Word, tag: u64) {
    use std::arch::x86_64::{__m128i, _mm_set_epi64x};
    std::sync::atomic::compiler_fence(Release);
    // SAFETY: the caller has these 16 bytes, and the store needs no alignment.
    unsafe {
        let header = _mm_set_epi64x(tag as i64, word.0 as i64);
        place.cast::<__m128i>().write_unaligned(super::copy::opaque(header));
    }
}

#[cfg(not(all(target_arch = "x86_64", not(miri))))]
#[inline(always)]
unsafe fn commit_header(place: *mut u8, word: Word, tag: u64) {
    // SAFETY: the caller has these 16 aligned bytes.
    unsafe {
        place.add(WORD).cast::<u64>().write(tag);
        put_word(place, word);
    }
}
