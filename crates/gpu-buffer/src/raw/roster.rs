//! The lanes of every thread that has written.
//!
//! Invariants:
//! - A seat is never freed, and its `next` never changes once it is on the list.
//! - A seat has one owner at a time: the thread that set `is_taken`. It is given up with no lease.
//! - `SEAT` is a seat that this thread owns, on the roster of the running process.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::lane::{Lane, OwnLane};
use super::layout::Draft;
use crate::sync::{AtomicBool, AtomicPtr, LANES, thread_local};
use crate::{BufferId, thread_exit};

/// A thread's lanes. Buffers share a lane only when there are more of them than lanes.
struct Seat {
    lanes: [Lane; LANES],
    is_taken: AtomicBool,
    next: Option<&'static Seat>,
}

thread_local! {
    static SEAT: Cell<Option<&'static Seat>> = const { Cell::new(None) };
}

#[derive(Default)]
pub(crate) struct Roster {
    first: AtomicPtr<Seat>,
}

impl Roster {
    /// Runs `write` with this thread's lane for `buffer`, and takes a seat if it has none.
    pub(super) fn with_lane<T>(&self, buffer: BufferId, write: impl FnOnce(OwnLane) -> T) -> T {
        let mut is_visit = false;
        let seat = SEAT.with(Cell::get).unwrap_or_else(|| {
            let seat = self.take_seat();
            SEAT.with(|own| own.set(Some(seat)));
            is_visit = !thread_exit::may_keep();
            seat
        });
        // SAFETY: the seat is ours until `leave_seat`.
        let written = write(unsafe { OwnLane::new(&seat.lanes[buffer.lane()]) });
        if is_visit {
            leave_seat();
        }
        written
    }

    /// Every thread's lane for `buffer`.
    pub(super) fn lanes(&self, buffer: BufferId) -> impl Iterator<Item = &'static Lane> {
        self.seats().map(move |seat| &seat.lanes[buffer.lane()])
    }

    fn seats(&self) -> impl Iterator<Item = &'static Seat> + use<> {
        // SAFETY: it is null, or a seat, which lives for ever.
        let first = unsafe { self.first.load(Acquire).as_ref() };
        std::iter::successors(first, |seat| seat.next)
    }

    fn take_seat(&self) -> &'static Seat {
        let take = |seat: &&Seat| {
            !seat.is_taken.load(Relaxed)
                && seat.is_taken.compare_exchange(false, true, Acquire, Relaxed).is_ok()
        };
        self.seats().find(take).unwrap_or_else(|| self.add_seat())
    }

    fn add_seat(&self) -> &'static Seat {
        let lanes = std::array::from_fn(|_| Lane::new());
        let seat = Box::into_raw(Box::new(Seat { lanes, is_taken: true.into(), next: None }));
        let mut first = ptr::null_mut::<Seat>();
        loop {
            // SAFETY: the new seat is ours alone until the exchange, and no seat is ever freed.
            unsafe {
                (*seat).next = first.cast_const().as_ref();
                match self.first.compare_exchange(first, seat, Release, Relaxed) {
                    Ok(_) => return &*seat,
                    Err(_) => first = self.first.load(Acquire),
                }
            }
        }
    }
}

/// This thread's lane for `buffer`, if it has a seat. It is for one write, and not to be kept.
#[inline(always)]
pub(super) fn own_lane(buffer: BufferId) -> Option<OwnLane<'static>> {
    let seat = SEAT.with(Cell::get)?;
    // SAFETY: by the last invariant.
    Some(unsafe { OwnLane::new(&seat.lanes[buffer.lane()]) })
}

/// Writes into this thread's lease on `buffer`, unless there is none with room.
#[inline(always)]
pub(crate) fn write_leased(buffer: BufferId, draft: Draft) -> bool {
    let Some(lane) = own_lane(buffer) else { return false };
    lane.write_leased(buffer, draft)
}

pub(crate) fn leave_seat() {
    let Some(seat) = SEAT.with(Cell::take) else { return };
    for lane in &seat.lanes {
        // SAFETY: the seat is still ours.
        unsafe { OwnLane::new(lane) }.end_lease(None);
    }
    seat.is_taken.store(false, Release);
}
