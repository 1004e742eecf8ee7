//! What the writers and the reader of one buffer share.
//!
//! Invariants:
//! - Bytes of the open half are handed out only by an exchange on `head` that moves its offset past
//!   them, so no two writers get the same. Each fills its share with whole items.
//! - A writer makes that exchange inside a window, with `Release`. So a reader that sees the half
//!   sealed also sees the window, and can wait for it to close.
//! - The exchange has `Acquire` too, which puts the write after the reads of the half's last use, and
//!   after the change of its stamp.
//! - Whoever seals a half stores its length in `sealed_len`: a writer does so inside its window.
//! - `starts` are followed only after an exchange on a head that is not closed, or under a lease. The
//!   reader frees the storage only once the head is closed and both halves are delivered.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::layout::Draft;
use super::storage::LiveHeader;
use crate::file::header;
use crate::head::{CLOSED, HELD, Head};
use crate::id::BufferId;
use crate::item::Stamp;
use crate::sync::{AtomicU64, AtomicUsize, SMALLEST_PAGE};

/// A half has this much more than its size, so that a payload of the whole size fits with its header
/// and an alignment of up to this. One in a file has as much again, for the checksum.
pub(super) const SLACK: usize = 64;

/// Set in the count of drops once the callback has had its last chance to hear of them.
const FINAL: u64 = 1 << 63;

pub(crate) struct Halves {
    pub(super) head: Apart<AtomicU64>,
    pub(super) drops: Apart<AtomicU64>,
    /// Until whoever sealed the half has stored its length, this is the capacity.
    pub(super) sealed_len: AtomicUsize,
    pub(super) stamps: [AtomicU64; 2],
    pub(crate) id: BufferId,
    pub(crate) context_id: u64,
    pub(super) starts: [*mut u8; 2],
    pub(crate) size: usize,
    pub(crate) capacity: usize,
    pub(super) watermark: usize,
    pub(crate) has_leases: bool,
    pub(super) file: Option<LiveHeader>,
}

/// On cache lines of its own, which processors fetch in pairs.
#[repr(align(128))]
pub(super) struct Apart<T>(pub(super) T);

// SAFETY: the invariants give each byte behind `starts` one user at a time.
unsafe impl Send for Halves {}
// SAFETY: likewise.
unsafe impl Sync for Halves {}

impl Halves {
    #[inline(always)]
    pub(crate) fn head(&self) -> Head {
        Head(self.head.0.load(Relaxed))
    }

    /// Refuses all later reservations, and says whether it was open.
    pub(crate) fn close(&self) -> bool {
        !Head(self.head.0.fetch_or(CLOSED, Relaxed)).is_closed()
    }

    /// Keeps all other writers from reserving. It is false if another has done so first.
    pub(crate) fn try_hold(&self) -> bool {
        !Head(self.head.0.fetch_or(HELD, Relaxed)).is_held()
    }

    pub(crate) fn end_hold(&self) {
        self.head.0.fetch_and(!HELD, Relaxed);
    }

    pub(crate) fn dropped(&self) -> u64 {
        self.drops.0.load(Relaxed) & !FINAL
    }

    /// It is false if it is too late for the callback to hear of them.
    pub(crate) fn count_drops(&self, count: u64) -> bool {
        let add = |drops| (drops & FINAL == 0).then_some(drops + count);
        let is_counted = self.drops.0.fetch_update(Relaxed, Relaxed, add).is_ok();
        if is_counted && let Some(file) = &self.file {
            file.words()[header::DROPPED].fetch_add(count, Relaxed);
        }
        is_counted
    }

    pub(crate) fn end_drops(&self) {
        self.drops.0.fetch_or(FINAL, Relaxed);
    }

    /// Whether each record is followed by its checksum.
    pub(crate) fn is_checked(&self) -> bool {
        self.file.is_some()
    }

    /// The answer does not depend on where the record would land.
    #[inline(always)]
    pub(crate) fn could_hold(&self, draft: Draft) -> bool {
        let needed = draft.len() + draft.align().max(SLACK) - SLACK;
        // The compiler often knows the first answer.
        needed <= SMALLEST_PAGE || needed <= self.size
    }

    /// Where the next record goes.
    #[inline(always)]
    pub(super) fn place(&self, head: Head) -> *mut u8 {
        self.start_of(head.open_half()).wrapping_add(head.offset())
    }

    #[inline(always)]
    pub(super) fn start_of(&self, half: usize) -> *mut u8 {
        self.starts[half]
    }

    #[inline(always)]
    pub(super) fn stamp_of(&self, half: usize) -> Stamp {
        Stamp(self.stamps[half].load(Relaxed))
    }

    #[inline(always)]
    pub(super) fn exchange(&self, head: Head, next: Head) -> bool {
        self.head.0.compare_exchange(head.0, next.0, AcqRel, Relaxed).is_ok()
    }
}
