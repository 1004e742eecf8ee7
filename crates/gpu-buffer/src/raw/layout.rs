//! How records lie in a half.
//!
//! Invariants:
//! - The reserved part of a half is a chain of items, each at a multiple of 8. An item begins with
//!   its stride, the distance to the next one, and then its payload's length.
//! - A record goes on with its category and kind. Its payload, rounded up to 8, ends the stride.
//! - A gap has the length `GAP`, and nothing more. It covers the unused end of a lease.

use std::marker::PhantomData;
use std::{ptr, slice};

use super::copy::{Source, copy};
use super::plain;

use crate::sync::witness;
use crate::{MAX_SIZE, Plain, Record};

pub(super) const HEADER: usize = 16;
pub(super) const GAP_HEADER: usize = 8;
const GAP: u32 = u32::MAX;

/// A record on its way in. Its sizes are small enough that no sum of them overflows.
#[derive(Clone, Copy)]
pub(crate) struct Draft<'a> {
    tag: u64,
    payload: &'a [u8],
    align: usize,
    source: Source,
}

impl<'a> Draft<'a> {
    /// Returns nothing for a record that no buffer could take.
    #[inline(always)]
    pub(crate) fn new(category: u32, kind: u32, payload: &'a [u8], align: usize) -> Option<Self> {
        let is_sound = align.is_power_of_two() && align <= MAX_SIZE && payload.len() <= MAX_SIZE;
        is_sound.then_some(Self {
            tag: pair(category, kind),
            payload,
            align,
            source: Source::Bytes,
        })
    }

    #[inline(always)]
    pub(crate) fn of_value<T: Plain>(category: u32, kind: u32, value: &'a T) -> Option<Self> {
        let draft = Self::new(category, kind, plain::bytes_of(value), align_of::<T>())?;
        Some(Self { source: Source::Value, ..draft })
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.payload.len()
    }

    #[inline(always)]
    pub(crate) fn align(self) -> usize {
        self.align
    }

    /// The bytes that it takes if put at `place`, a multiple of 8.
    #[inline(always)]
    pub(super) fn stride(self, place: *mut u8) -> usize {
        let padding = (place.addr() + HEADER).wrapping_neg() & (self.align - 1) & !7;
        HEADER + padding + rounded(self.len())
    }

    /// # Safety
    /// `stride` is its stride at `place`, and the caller has that many bytes there to itself.
    #[inline(always)]
    pub(super) unsafe fn put(self, place: *mut u8, stride: usize) {
        witness::write(place, stride);

        // SAFETY: both copies are within the stride.
        unsafe {
            let header = [pair(stride as u32, self.len() as u32), self.tag];
            copy(header.as_ptr().cast(), place, HEADER, Source::Value);
            let payload = place.add(stride - rounded(self.len()));
            copy(self.payload.as_ptr(), payload, self.len(), self.source);
        }
    }
}

/// # Safety
/// The caller has `stride` bytes at `place` to itself. Both are multiples of 8, and neither is 0.
#[inline(always)]
pub(super) unsafe fn put_gap(place: *mut u8, stride: usize) {
    witness::write(place, GAP_HEADER);
    // SAFETY: the caller's promise covers these 8 aligned bytes.
    unsafe { place.cast::<u64>().write(pair(stride as u32, GAP)) }
}

/// The records of a chain.
#[derive(Clone, Debug)]
pub(crate) struct Chain<'a> {
    next: *const u8,
    end: *const u8,
    half: PhantomData<&'a [u8]>,
}

// SAFETY: it only reads bytes that nobody writes for `'a`, as a `&[u8]` does.
unsafe impl Send for Chain<'_> {}
// SAFETY: likewise.
unsafe impl Sync for Chain<'_> {}

impl Chain<'_> {
    pub(crate) const EMPTY: Self = Self { next: ptr::null(), end: ptr::null(), half: PhantomData };

    /// # Safety
    /// The `len` bytes at `start` are a whole chain, and stay as they are while this value lives.
    pub(super) unsafe fn new(start: *const u8, len: usize) -> Self {
        Self { next: start, end: start.wrapping_add(len), half: PhantomData }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.next == self.end
    }
}

impl<'a> Iterator for Chain<'a> {
    type Item = Record<'a>;

    #[inline]
    fn next(&mut self) -> Option<Record<'a>> {
        while self.next != self.end {
            let item = self.next;
            witness::read(item, GAP_HEADER);
            prefetch(item.wrapping_add(1024));
            // SAFETY: an item starts here, and by the invariants all that is read lies inside it.
            unsafe {
                let (stride, len) = unpair(item.cast::<u64>().read());
                self.next = item.add(stride as usize);
                if len != GAP {
                    witness::read(item, stride as usize);
                    let (category, kind) = unpair(item.cast::<u64>().add(1).read());
                    let start = self.next.sub(rounded(len as usize));
                    let payload = slice::from_raw_parts(start, len as usize);
                    return Some(Record { category, kind, payload });
                }
            }
        }
        None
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

#[inline(always)]
fn rounded(len: usize) -> usize {
    (len + 7) & !7
}

#[inline(always)]
fn pair(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

#[inline(always)]
fn unpair(word: u64) -> (u32, u32) {
    (word as u32, (word >> 32) as u32)
}
