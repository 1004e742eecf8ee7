//! The writers' side of the two halves: reserving bytes, and swapping.
//!
//! Invariants:
//! - Bytes of the open half are handed out only by an exchange on `head` that moves its offset past
//!   them, so no two writers get the same. Each fills its share with whole items.
//! - A writer makes that exchange inside a window, with `Release`. So a reader that sees the half
//!   sealed also sees the window, and can wait for it to close.
//! - The exchange has `Acquire` too, which puts the write after the reads of the half's last use.
//! - Whoever seals a half stores its length in `sealed_len`: a writer does so inside its window.
//! - `start` is followed only after an exchange on a head that is not closed, or under a lease. The
//!   reader frees the storage only once the head is closed and both halves are delivered.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::lane::OwnLane;
use super::layout::{Draft, GAP_HEADER};
use super::process::Process;
use super::roster;
use super::storage::SLACK;
use crate::BufferId;
use crate::error::Refusal;
use crate::head::{CLOSED, HELD, Head};
use crate::sync::{self, AtomicU64, AtomicUsize, RECORDS_A_LEASE, SMALLEST_LEASE};

/// Longer leases gain nothing, and an idle thread's wastes that much of a half.
const LARGEST_LEASE: usize = 32 << 10;

pub(crate) struct Halves {
    pub(super) head: Apart<AtomicU64>,
    pub(super) sealed_len: AtomicUsize,
    pub(crate) id: BufferId,
    pub(crate) process: &'static Process,
    pub(super) start: *mut u8,
    pub(super) capacity: usize,
    pub(super) watermark: usize,
    pub(crate) has_leases: bool,
}

/// On cache lines of its own, which processors fetch in pairs.
#[repr(align(128))]
pub(super) struct Apart<T>(pub(super) T);

// SAFETY: the invariants give each byte behind `start` one user at a time.
unsafe impl Send for Halves {}
// SAFETY: likewise.
unsafe impl Sync for Halves {}

pub(crate) enum Attempt {
    Stored { has_sealed: bool },
    Full,
}

impl Halves {
    pub(crate) fn size(&self) -> usize {
        self.capacity - SLACK
    }

    pub(crate) fn head(&self) -> Head {
        Head(self.head.0.load(Relaxed))
    }

    /// Refuses all later reservations, and says whether it was open.
    pub(crate) fn close(&self) -> bool {
        !Head(self.head.0.fetch_or(CLOSED, Relaxed)).is_closed()
    }

    /// Keeps all but the holder from reserving, or lets them again.
    pub(crate) fn toggle_hold(&self) {
        self.head.0.fetch_xor(HELD, Relaxed);
    }

    /// The usual write to a buffer with no leases. It gives up, with nothing changed, if there is anything more to do.
    #[inline(always)]
    pub(crate) fn append(&self, draft: Draft) -> bool {
        let Some(lane) = roster::own_lane(self.id) else { return false };
        let window = lane.open_window();
        let head = self.head();
        let place = self.place(head);
        let stride = draft.stride(place);
        let is_usual = !(self.has_leases | head.is_closed() | head.is_held())
            && stride <= self.capacity - head.offset()
            && (head.charge() + draft.len() < self.watermark || head.has_sealed())
            && self.could_hold(draft)
            && self.process.is_running_if_seated();
        if !is_usual {
            return false;
        }
        if !self.exchange(head, head.reserving(stride, draft.len())) {
            drop(window);
            sync::after_collisions(1);
            return false;
        }
        // SAFETY: the exchange gave us these bytes.
        unsafe { draft.put(place, stride) };
        true
    }

    /// The whole write, short of waiting.
    pub(crate) fn write(&self, draft: Draft, is_holder: bool) -> Result<Attempt, Refusal> {
        if !self.process.is_running() {
            Err(Refusal::Inherited)
        } else if !self.could_hold(draft) {
            Err(Refusal::TooLarge)
        } else {
            let write = |lane: OwnLane| self.write_in(lane, draft, is_holder);
            self.process.roster.with_lane(self.id, write)
        }
    }

    /// The answer does not depend on where the record would land.
    #[inline(always)]
    fn could_hold(&self, draft: Draft) -> bool {
        draft.len() + draft.align().max(SLACK) <= self.capacity
    }

    fn write_in(&self, lane: OwnLane, draft: Draft, is_holder: bool) -> Result<Attempt, Refusal> {
        let streak = if self.has_leases { lane.end_lease(Some(self.id)) } else { 0 };
        for collisions in 0.. {
            sync::after_collisions(collisions);
            let window = lane.open_window();
            let head = self.head();
            if head.is_closed() {
                break;
            } else if head.is_held() && !is_holder {
                return Ok(Attempt::Full);
            }
            let fits = draft.stride(self.place(head)) <= self.capacity - head.offset();
            if !fits && head.has_sealed() {
                if head.is_wanted() || self.exchange(head, head.wanting()) {
                    return Ok(Attempt::Full);
                }
                continue;
            }

            let (open, mut sealed_len) =
                if fits { (head, None) } else { (head.swapped(), Some(head.offset())) };
            let place = self.place(open);
            let stride = draft.stride(place);
            let lease = self.lease_after(open.reserving(stride, draft.len()), stride, streak);
            let mut next = open.reserving(stride + lease, draft.len() + lease);
            if next.charge() >= self.watermark && !next.has_sealed() {
                (next, sealed_len) = (next.swapped(), Some(next.offset()));
            }
            if !self.exchange(head, next) {
                continue;
            }

            sealed_len.inspect(|&len| self.sealed_len.store(len, Relaxed));
            // SAFETY: the exchange gave us the stride and the lease. `write` has made sure that the
            // record fits in an empty half.
            unsafe {
                draft.put(place, stride);
                if lease > 0 {
                    window.lease(self.id, open.open_half(), place.add(stride), lease);
                }
            }
            if self.has_leases {
                lane.extend_streak(stride + lease);
            }
            return Ok(Attempt::Stored { has_sealed: sealed_len.is_some() });
        }
        Err(Refusal::Destroyed)
    }

    /// A lease is as long as the thread's streak, so those who write little waste little. All of it
    /// is charged at once and stays below the watermark, which is then never reached unseen.
    fn lease_after(&self, head: Head, stride: usize, streak: usize) -> usize {
        let lease = (streak.min(LARGEST_LEASE).min((self.size() / 16).max(SMALLEST_LEASE)))
            .min(self.capacity - head.offset())
            .min(self.watermark.saturating_sub(head.charge() + 1));
        if lease < SMALLEST_LEASE || lease / RECORDS_A_LEASE < stride {
            0
        } else {
            lease & !(GAP_HEADER - 1)
        }
    }

    #[inline(always)]
    fn place(&self, head: Head) -> *mut u8 {
        self.start_of(head.open_half()).wrapping_add(head.offset())
    }

    #[inline(always)]
    pub(super) fn start_of(&self, half: usize) -> *mut u8 {
        self.start.wrapping_add(half * self.capacity)
    }

    #[inline(always)]
    pub(super) fn exchange(&self, head: Head, next: Head) -> bool {
        self.head.0.compare_exchange(head.0, next.0, AcqRel, Relaxed).is_ok()
    }
}
