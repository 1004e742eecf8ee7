//! What one thread shows the reader of a buffer: whether it is writing, and what it has leased.
//!
//! Invariants:
//! - A thread touches a half, or its lane's lease and binding, only inside a window, which is open
//!   while `activity` is odd. A write that finds it open has interrupted another. It ends before
//!   that window closes, so it needs none of its own, and it leaves the lease and binding alone.
//! - While `lease` names a buffer's half, the owner has the gap at `cursor` to itself.
//!   So the chain is whole whenever no window is open.
//! - The owner opens a window, fences, and looks at `lease`. A reader clears `lease`, fences, and
//!   looks at `activity`. One of them must see the other. The reader's fence is the heavy one of a
//!   pair, which lets the owner's cost nothing.
//! - Every store to those two has `Release`, so a reader that sees any sees all that went before.
//! - While `bound_key` is not 0, `bound` is the halves with that key, and owns a count of their `Arc`.

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{self, compiler_fence};

use super::halves::Halves;
use super::layout::{self, Draft, Room};
use super::payload::Payload;
use crate::id::BufferId;
use crate::item::{Stamp, Word};
use crate::sync::{self, AtomicBool, AtomicU32, AtomicU64, Backoff};

const NO_LEASE: u64 = 0;
/// Set in a lease that its owner must not use again. It then matches no key.
const SPENT: u64 = 1 << 63;

/// Names a buffer in a lane. A file's has a flag, so that the inlined write does not take it for one
/// without checksums.
#[derive(Clone, Copy)]
pub(super) struct Key {
    number: u64,
    pub(super) is_checked: bool,
}

impl Key {
    #[inline(always)]
    pub(super) fn new(buffer: BufferId, is_checked: bool) -> Self {
        Self { number: buffer.get() | u64::from(is_checked) << 62, is_checked }
    }

    pub(super) fn of(halves: &Halves) -> Self {
        Self::new(halves.id, halves.is_checked())
    }
}

#[derive(Default)]
#[repr(align(64))]
pub(super) struct Lane {
    activity: AtomicU32,
    /// The key of the buffer that it has a lease on.
    lease: AtomicU64,
    /// Which half that lease is in.
    is_in_second_half: AtomicBool,
    /// The `activity` of a window that is not worth waiting for.
    stuck: atomic::AtomicU32,
    /// Whether a reader is waiting for the open window. It is only a hint.
    is_awaited: atomic::AtomicBool,
    // The rest is the owner's alone. It is atomic for the sake of the owner's signal handlers.
    cursor: atomic::AtomicPtr<u8>,
    /// The word of the gap at `cursor`, plus that address. It stays the same as the gap shrinks.
    end: atomic::AtomicU64,
    stamp: atomic::AtomicU64,
    bound_key: atomic::AtomicU64,
    bound: atomic::AtomicPtr<Halves>,
    /// The bytes reserved since a lease was last taken away.
    streak: atomic::AtomicU32,
    was_interrupted: atomic::AtomicBool,
}

impl Lane {
    /// Waits until any write under way has ended, and is visible. It is false if that takes too long.
    pub(super) fn await_window(&self) -> bool {
        let seen = self.activity.load(Acquire);
        let mut backoff = Backoff::default();
        while seen % 2 == 1 && self.activity.load(Acquire) == seen {
            if self.stuck.load(Relaxed) == seen || backoff.is_exhausted() {
                self.stuck.store(seen, Relaxed);
                self.is_awaited.store(false, Relaxed);
                return false;
            }
            self.is_awaited.store(true, Relaxed);
            backoff.wait();
        }
        if seen % 2 == 1 {
            self.is_awaited.store(false, Relaxed);
        }
        true
    }

    /// Takes away a lease on this half, and says whether there was one. If so, the owner may be
    /// using it until a heavy fence and then `await_window`.
    pub(super) fn revoke(&self, key: Key, half: usize) -> bool {
        // If the half is that of a later lease, the owner has finished with this one.
        let is_in_half = || usize::from(self.is_in_second_half.load(Acquire)) == half;
        let take = |lease| (lease & !SPENT == key.number && is_in_half()).then_some(NO_LEASE);
        self.lease.fetch_update(Relaxed, Acquire, take).is_ok()
    }

    fn spend_lease(&self) {
        let spend = |lease| (lease != NO_LEASE).then_some(lease | SPENT);
        let _ = self.lease.fetch_update(Relaxed, Relaxed, spend);
    }

    /// A reader that took this thread's processor in the middle of a write has lent it back to let
    /// the write end. It should not then have to wait for the rest of a time slice.
    pub(super) fn give_way_to_reader(&self) {
        if self.is_awaited.load(Relaxed) {
            sync::give_way();
        }
    }

    pub(super) fn is_open(&self) -> bool {
        // Another thread asks only once the kernel has ended the owner. The model cannot see this.
        self.activity.load(Acquire) % 2 == 1
    }

    /// Tells readers not to wait for any window that is open now.
    pub(super) fn mark_stuck(&self) {
        self.stuck.store(self.activity.load(Relaxed), Relaxed);
    }

    /// Sends the owner's next write down the slow path.
    pub(super) fn forget_shortcuts(&self) {
        self.spend_lease();
        self.bound_key.store(0, Relaxed);
    }

    /// Notes a write inside another's window. No later record may go into the lease, where it would
    /// lie before this one.
    pub(super) fn interrupt(&self) {
        self.was_interrupted.store(true, Relaxed);
        self.spend_lease();
    }

    /// Returns nothing if a window is open already.
    ///
    /// # Safety
    /// The lane is the running thread's.
    #[inline(always)]
    pub(super) unsafe fn open(&self) -> Option<Window<'_>> {
        let activity = self.activity.load(Relaxed);
        if activity % 2 == 1 {
            return None;
        }
        self.activity.store(activity + 1, Release);
        sync::light_fence();
        Some(Window { lane: self, closed: activity.wrapping_add(2), thread: PhantomData })
    }
}

/// The span of one write. Closing it is the commit.
pub(super) struct Window<'a> {
    lane: &'a Lane,
    closed: u32,
    thread: PhantomData<*mut ()>,
}

impl Window<'_> {
    #[inline(always)]
    fn has_lease(&self, key: Key) -> bool {
        self.lane.lease.load(Relaxed) == key.number
    }

    /// Writes into the lease, if there is one with this key and that leaves a gap.
    #[inline(always)]
    pub(super) fn write_leased(
        &self,
        key: Key,
        draft: Draft,
        payload: &mut (impl Payload + ?Sized),
    ) -> bool {
        if !self.has_lease(key) {
            return false;
        }
        let start = self.lane.cursor.load(Relaxed);
        let gap = Word(self.lane.end.load(Relaxed).wrapping_sub(start.addr() as u64));
        let stride = draft.stride(start, key.is_checked);
        if gap.stride() <= stride {
            return false;
        }
        // SAFETY: the lease is ours until the window closes. Both sizes are multiples of 8, so the
        // record leaves room for a gap. If the caller's code panics, the old gap is still there.
        unsafe {
            let stamp = Stamp(self.lane.stamp.load(Relaxed));
            draft.put(Room { start, len: stride, stamp }, key.is_checked, payload);
            layout::put_word(start.add(stride), Word(gap.0 - stride as u64));
            self.lane.cursor.store(start.add(stride), Relaxed);
        }
        true
    }

    /// Gives up any lease, so that no later record can get ahead of one written elsewhere. Returns
    /// how many bytes this thread has lately written to the buffer.
    pub(super) fn end_lease(&self, key: Key) -> usize {
        let lane = self.lane;
        lane.was_interrupted.store(false, Relaxed);
        if !lane.cursor.load(Relaxed).is_null() {
            if !self.has_lease(key) {
                lane.streak.store(0, Relaxed);
            }
            lane.cursor.store(std::ptr::null_mut(), Relaxed);
            lane.lease.store(NO_LEASE, Release);
        }
        lane.streak.load(Relaxed) as usize
    }

    pub(super) fn set_streak(&self, bytes: usize) {
        self.lane.streak.store(bytes.try_into().unwrap_or(u32::MAX), Relaxed);
    }

    /// # Safety
    /// The room was reserved in this window, in that half of that buffer. It is a multiple of 8,
    /// and not empty.
    pub(super) unsafe fn take_lease(&self, key: Key, half: usize, room: Room) {
        let lane = self.lane;
        let gap = Word::gap(room.len, room.stamp);
        // SAFETY: the caller's promise.
        unsafe { layout::put_word(room.start, gap) };
        lane.cursor.store(room.start, Relaxed);
        lane.end.store(gap.0.wrapping_add(room.start.addr() as u64), Relaxed);
        lane.stamp.store(room.stamp.0, Relaxed);
        lane.is_in_second_half.store(half == 1, Release);
        // This is for the reader of the buffer that had the lease before, who would have to read an
        // `activity` older than the seven that loom keeps. The model cannot see this.
        lane.lease.store(key.number, Release);
        compiler_fence(SeqCst);
        if lane.was_interrupted.load(Relaxed) {
            lane.spend_lease();
        }
    }

    /// The halves with this key, if the lane is bound to them.
    #[inline(always)]
    pub(super) fn bound(&self, key: Key) -> Option<&Halves> {
        let is_bound = self.lane.bound_key.load(Relaxed) == key.number;
        // SAFETY: by the last invariant, until `bind`, which this borrow keeps from being called.
        is_bound.then(|| unsafe { &*self.lane.bound.load(Relaxed) })
    }

    /// The registry outlasts every binding, so this never frees the halves that were bound before.
    pub(super) fn bind(&mut self, halves: &Arc<Halves>) {
        let before = self.lane.bound.load(Relaxed).cast_const();
        if before != Arc::as_ptr(halves) {
            self.lane.bound.store(Arc::into_raw(Arc::clone(halves)).cast_mut(), Relaxed);
            if !before.is_null() {
                // SAFETY: it came from `into_raw` above, and has just been replaced.
                drop(unsafe { Arc::from_raw(before) });
            }
        }
        self.lane.bound_key.store(Key::of(halves).number, Relaxed);
    }
}

impl Drop for Window<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.lane.activity.store(self.closed, Release);
    }
}

#[cfg(not(loom))]
const _: () = assert!(size_of::<Lane>() == 64, "a lane is one cache line");
