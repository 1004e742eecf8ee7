//! The lanes of every thread that has written.
//!
//! Invariants:
//! - A seat is never freed, and its `next` never changes once it is on the list.
//! - A seat has one owner at a time, and passes to another only when that thread has ended.
//! - A thread's `seat` is null, or a seat that it owns. In a forked child that may be on its parent's
//!   roster, but then has no lease or binding, so every write takes the slow path and finds out.

use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::lane::Lane;
use super::memory;
use crate::id::BufferId;
use crate::sync::{self, AtomicPtr, AtomicU32, LANES, SEATS_A_BLOCK};

const FREE: u32 = 0;
/// The owner left a window open, and will never go back to it.
const ABANDONED: u32 = u32::MAX;

/// A thread's lanes. Buffers share a lane only when there are more of them than lanes.
pub(super) struct Seat {
    lanes: [Lane; LANES],
    /// A thread's id, or one of the two values above.
    owner: AtomicU32,
    roster: usize,
    next: Option<&'static Seat>,
}

impl Seat {
    #[inline(always)]
    pub(super) fn lane(&self, buffer: BufferId) -> &Lane {
        &self.lanes[buffer.lane()]
    }

    /// Whether a window that is stuck will never close.
    pub(super) fn is_abandoned(&self, buffer: BufferId) -> bool {
        // A thread leaves a write only by a signal handler. The model cannot see this.
        let owner = self.owner.load(Acquire);
        if owner == ABANDONED {
            return true;
        }
        // The system may give its id to another thread, so this is noted.
        let has_ended = owner != FREE && sync::has_ended(owner) && self.lane(buffer).is_open();
        // The same holds here. The model cannot see this.
        has_ended && self.owner.compare_exchange(owner, ABANDONED, Release, Relaxed).is_ok()
    }

    fn has_open_window(&self) -> bool {
        self.lanes.iter().any(Lane::is_open)
    }

    fn is_free(&self) -> bool {
        self.owner.load(Relaxed) == FREE
    }

    fn free_if_owner_has_ended(&self) {
        let owner = self.owner.load(Relaxed);
        let is_owned = owner != FREE && owner != ABANDONED;
        if is_owned && sync::has_ended(owner) && !self.has_open_window() {
            let _ = self.owner.compare_exchange(owner, FREE, Release, Relaxed);
        }
    }
}

#[derive(Default)]
pub(crate) struct Roster {
    first: AtomicPtr<Seat>,
}

impl Roster {
    pub(super) fn seats(&self) -> impl Iterator<Item = &'static Seat> + use<> {
        // SAFETY: it is null, or a seat, which lives for ever.
        let first = unsafe { self.first.load(Acquire).as_ref() };
        std::iter::successors(first, |seat| seat.next)
    }

    /// This thread's seat. It takes one if need be, with no lock and no allocator.
    pub(super) fn own_seat(&self) -> Option<&'static Seat> {
        if let Some(seat) = self.taken_seat() {
            return Some(seat);
        }
        let _signals = sync::BlockedSignals::new();
        // A handler may have taken one just before that.
        self.taken_seat().or_else(|| {
            // A hook on `mmap` that writes would otherwise come back here without end.
            if sync::with_own(|own| own.is_taking_seat.replace(true)) {
                return None;
            }
            let seat = self.take_seat();
            sync::with_own(|own| own.is_taking_seat.set(false));
            let seat = seat?;
            sync::with_own(|own| own.seat.store(ptr::from_ref(seat).cast_mut().cast(), Relaxed));
            sync::free_at_thread_exit(&seat.owner);
            Some(seat)
        })
    }

    pub(crate) fn own_thread_id(&self) -> Option<u32> {
        Some(self.own_seat()?.owner.load(Relaxed))
    }

    fn taken_seat(&self) -> Option<&'static Seat> {
        last_seat().filter(|seat| seat.roster == self.address())
    }

    fn take_seat(&self) -> Option<&'static Seat> {
        let thread = sync::thread_id();
        let take = |seat: &&Seat| {
            seat.is_free() && seat.owner.compare_exchange(FREE, thread, Acquire, Relaxed).is_ok()
        };
        loop {
            if let Some(seat) = self.seats().find(take) {
                return Some(seat);
            }
            // Asking after each owner takes a system call, so it must yield many seats.
            self.seats().for_each(Seat::free_if_owner_has_ended);
            let all = self.seats().count();
            let free = self.seats().filter(|seat| seat.is_free()).count();
            if free <= all / 4 && self.add_seats(SEATS_A_BLOCK.max(all / 2)).is_none() {
                return self.seats().find(take);
            }
        }
    }

    fn add_seats(&self, count: usize) -> Option<()> {
        let seats = memory::leak(count, || Seat {
            lanes: Default::default(),
            owner: AtomicU32::new(FREE),
            roster: self.address(),
            next: None,
        })?;
        for seat in seats {
            let seat = ptr::from_mut(seat);
            let mut first = ptr::null_mut::<Seat>();
            loop {
                // SAFETY: the new seat is ours alone until the exchange, and no seat is ever freed.
                unsafe { (*seat).next = first.cast_const().as_ref() };
                // Only the reference above needs it, and not a read. The model cannot see this.
                let on_failure = Acquire;
                match self.first.compare_exchange(first, seat, Release, on_failure) {
                    Ok(_) => break,
                    Err(other) => first = other,
                }
            }
        }
        Some(())
    }

    fn address(&self) -> usize {
        ptr::from_ref(self).addr()
    }
}

/// The seat that this thread took last, if any.
#[inline(always)]
pub(super) fn last_seat() -> Option<&'static Seat> {
    let seat = sync::with_own(|own| own.seat.load(Relaxed));
    // SAFETY: by the last invariant.
    unsafe { seat.cast::<Seat>().as_ref() }
}

#[inline(always)]
pub(crate) fn last_thread_id() -> Option<u32> {
    Some(last_seat()?.owner.load(Relaxed)).filter(|&owner| owner != FREE)
}

/// Whether this thread is inside a write, as when a signal handler has interrupted one.
pub(crate) fn is_writing() -> bool {
    last_seat().is_some_and(Seat::has_open_window)
}

/// Tells readers that this thread's writes will not end while it waits.
pub(crate) fn suspend_writes() {
    last_seat().inspect(|seat| seat.lanes.iter().for_each(Lane::mark_stuck));
}

/// Tells readers that this thread's writes will never end.
///
/// # Safety
/// The thread will not return to any write that it is inside.
pub(crate) unsafe fn abandon_writes() {
    if let Some(seat) = last_seat().filter(|seat| seat.has_open_window()) {
        // Only an exit comes here. The model cannot see this.
        seat.owner.store(ABANDONED, Release);
        suspend_writes();
        sync::with_own(|own| own.seat.store(ptr::null_mut(), Relaxed));
    }
}

pub(super) fn forget_shortcuts() {
    last_seat().inspect(|seat| seat.lanes.iter().for_each(Lane::forget_shortcuts));
}
