//! What one thread shows the reader of a buffer: whether it is writing, and what it has leased.
//!
//! Invariants:
//! - A thread touches a half only inside a window. One that reserves is open while `activity` is odd,
//!   and one that uses a lease while `cursor` is. Nothing in a window blocks or runs a caller's code.
//! - While `lease` names a buffer's half, the owner has the bytes from `cursor` to `end` to itself,
//!   and they are one gap. So the chain is whole whenever no window is open.
//! - The owner opens a window, fences, and looks at `lease`. A reader clears `lease`, fences, and
//!   looks at `cursor`. One of them must see the other. The reader's fence is the heavy one of a
//!   pair, which lets the owner's cost nothing.
//! - Every store of the owner's has `Release`, so a reader that sees any sees all that went before.
//! - Only the owner touches the cells, and it alone has an `OwnLane`.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::layout::{self, Draft};
use crate::BufferId;
use crate::sync::{self, AtomicPtr, AtomicU64, Backoff};

const NO_LEASE: u64 = 0;

#[repr(align(64))]
pub(super) struct Lane {
    activity: AtomicU64,
    lease: AtomicU64,
    cursor: AtomicPtr<u8>,
    end: Cell<usize>,
    /// The bytes reserved since a lease was last taken away.
    streak: Cell<usize>,
}

// SAFETY: other threads use only the atomics.
unsafe impl Sync for Lane {}

impl Lane {
    pub(super) fn new() -> Self {
        Self {
            activity: AtomicU64::new(0),
            lease: AtomicU64::new(NO_LEASE),
            cursor: AtomicPtr::new(ptr::null_mut()),
            end: Cell::new(0),
            streak: Cell::new(0),
        }
    }

    /// Returns once any reservation under way is written, and visible.
    pub(super) fn await_reservation(&self) {
        await_window(|| self.activity.load(Acquire));
    }

    /// Takes away a lease on this half, and says whether there was one. If so, the owner may be
    /// using it until a heavy fence and then `await_leased_write`.
    pub(super) fn revoke(&self, buffer: BufferId, half: usize) -> bool {
        let lease = lease_of(buffer, half);
        self.lease.load(Acquire) == lease
            && self.lease.compare_exchange(lease, NO_LEASE, Acquire, Acquire).is_ok()
    }

    pub(super) fn await_leased_write(&self) {
        await_window(|| self.cursor.load(Acquire).addr() as u64);
    }
}

fn await_window(look: impl Fn() -> u64) {
    let (seen, mut backoff) = (look(), Backoff::default());
    while seen % 2 == 1 && look() == seen {
        backoff.wait();
    }
}

/// A lane of the running thread.
#[derive(Clone, Copy)]
pub(super) struct OwnLane<'a>(&'a Lane, PhantomData<*mut ()>);

impl<'a> OwnLane<'a> {
    /// # Safety
    /// No other thread has an `OwnLane` of this lane while this one is in use.
    #[inline(always)]
    pub(super) unsafe fn new(lane: &'a Lane) -> Self {
        Self(lane, PhantomData)
    }

    #[inline(always)]
    pub(super) fn open_window(self) -> Window<'a> {
        let activity = self.0.activity.load(Relaxed);
        self.0.activity.store(activity + 1, Release);
        Window { lane: self, closed: activity + 2 }
    }

    /// Writes into this thread's lease on `buffer`, unless there is none with room.
    #[inline(always)]
    pub(super) fn write_leased(self, buffer: BufferId, draft: Draft) -> bool {
        let lane = self.0;
        let place = lane.cursor.load(Relaxed);
        let (room, stride) = (lane.end.get() - place.addr(), draft.stride(place));
        if stride >= room {
            return false;
        }
        lane.cursor.store(place.wrapping_add(1), Release);
        sync::light_fence();
        if !self.leases(buffer) {
            lane.cursor.store(place, Release);
            return false;
        }
        // SAFETY: the lease is ours until the window closes. Both sizes are multiples of 8, so the
        // record leaves room for a gap.
        unsafe {
            draft.put(place, stride);
            layout::put_gap(place.add(stride), room - stride);
            lane.cursor.store(place.add(stride), Release);
        }
        true
    }

    /// Gives up any lease, so that no later record can get ahead of one written elsewhere. Returns
    /// how many bytes this thread has lately written to `buffer`.
    pub(super) fn end_lease(self, buffer: Option<BufferId>) -> usize {
        let lane = self.0;
        if lane.end.take() != 0 {
            if !buffer.is_some_and(|buffer| self.leases(buffer)) {
                lane.streak.set(0);
            }
            lane.lease.store(NO_LEASE, Release);
            lane.cursor.store(ptr::null_mut(), Release);
        }
        lane.streak.get()
    }

    pub(super) fn extend_streak(self, bytes: usize) {
        self.0.streak.set(self.0.streak.get().saturating_add(bytes));
    }

    #[inline(always)]
    fn leases(self, buffer: BufferId) -> bool {
        self.0.lease.load(Relaxed) >> 1 == buffer.get()
    }
}

/// The span of one reservation. Closing it is the commit.
pub(super) struct Window<'a> {
    lane: OwnLane<'a>,
    closed: u64,
}

impl Window<'_> {
    /// # Safety
    /// The `room` bytes at `start` were reserved in this window, in that half of that buffer. They
    /// are a multiple of 8, and not 0.
    pub(super) unsafe fn lease(&self, buffer: BufferId, half: usize, start: *mut u8, room: usize) {
        let lane = self.lane.0;
        // SAFETY: the caller's promise.
        unsafe { layout::put_gap(start, room) };
        lane.cursor.store(start, Release);
        lane.end.set(start.addr() + room);
        lane.lease.store(lease_of(buffer, half), Release);
    }
}

impl Drop for Window<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.lane.0.activity.store(self.closed, Release);
    }
}

fn lease_of(buffer: BufferId, half: usize) -> u64 {
    buffer.get() << 1 | half as u64
}
