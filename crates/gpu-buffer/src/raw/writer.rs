//! The writers' side of the two halves: reserving bytes, and swapping.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::halves::Halves;
use super::lane::Key;
use super::layout::{Draft, Room};
use super::payload::Payload;
use super::process::{self, Process};
use crate::error::Refusal;
use crate::head::Head;
use crate::item::WORD;
use crate::sync::{self, Bell, RECORDS_A_LEASE, SMALLEST_LEASE};

/// Longer leases gain nothing, and an idle thread's wastes that much of a half.
const LARGEST_LEASE: usize = 64 << 10;

/// Makes the writes that are not usual, short of waiting.
pub(crate) struct Writer<'a> {
    pub(crate) halves: &'a Arc<Halves>,
    pub(crate) process: &'a Process,
    /// What to ring once a half is sealed.
    pub(crate) bell: Option<&'a Bell>,
    /// Whether to ring for a half's first record too, which starts the clock.
    pub(crate) has_delay: bool,
    /// Whether this writer is the one that holds the head.
    pub(crate) is_holder: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Attempt {
    Stored,
    Full,
    /// There is no memory for this thread's lanes.
    NoSeat,
}

struct Reservation {
    room: Room,
    half: usize,
    /// How many bytes after the room are reserved too.
    lease: usize,
    is_news: bool,
}

/// Rings after the window has closed, even if the caller's code panics in it.
struct RingIfDropped<'a>(Option<&'a Bell>);

impl Drop for RingIfDropped<'_> {
    fn drop(&mut self) {
        self.0.inspect(|bell| bell.ring());
    }
}

impl Writer<'_> {
    pub(crate) fn try_write(
        &self,
        draft: Draft,
        payload: &mut dyn Payload,
    ) -> Result<Attempt, Refusal> {
        let halves = self.halves;
        if !self.process.is_running() {
            return Err(Refusal::Inherited);
        } else if !halves.could_hold(draft) {
            return Err(Refusal::TooLarge);
        }
        let Some(seat) = self.process.roster.own_seat() else { return Ok(Attempt::NoSeat) };
        let (lane, key) = (seat.lane(halves.id), Key::of(halves));
        lane.give_way_to_reader();

        let mut ring = RingIfDropped(None);
        // SAFETY: the seat is this thread's.
        let mut window = unsafe { lane.open() };
        let mut streak = 0;
        match &mut window {
            None => lane.interrupt(),
            Some(_) if process::is_forking() => {}
            Some(window) if halves.has_leases => streak = window.end_lease(key),
            Some(window) => window.bind(halves),
        }
        let Some(reserved) = self.reserve(draft, streak)? else { return Ok(Attempt::Full) };
        let Reservation { room, half, lease, is_news } = reserved;
        ring.0 = self.bell.filter(|_| is_news);

        if let Some(window) = window.as_ref().filter(|_| halves.has_leases) {
            window.set_streak(streak + room.len + lease);
            if lease > 0 {
                let start = room.start.wrapping_add(room.len);
                // SAFETY: the exchange gave us the lease too.
                unsafe { window.take_lease(key, half, Room { start, len: lease, ..room }) };
            }
        }
        // SAFETY: the exchange gave us the room, and a window of this thread's is open.
        unsafe { draft.put_in_reserved(room, halves.is_checked(), payload) };
        Ok(Attempt::Stored)
    }

    /// The record must fit in an empty half.
    fn reserve(&self, draft: Draft, streak: usize) -> Result<Option<Reservation>, Refusal> {
        let halves = &**self.halves;
        let stride_at = |head| draft.stride(halves.place(head), halves.is_checked());
        for collisions in 0.. {
            sync::after_collisions(collisions);
            let head = halves.head();
            if head.is_closed() {
                break;
            } else if head.is_held() && !self.is_holder {
                return Ok(None);
            }
            let fits = stride_at(head) <= halves.capacity - head.offset();
            if !fits && head.has_sealed() {
                if head.is_wanted() || halves.exchange(head, head.wanting()) {
                    return Ok(None);
                }
                continue;
            }

            let open = if fits { head } else { head.swapped() };
            let mut sealed_len = (!fits).then(|| head.offset());
            let stride = stride_at(open);
            let lease = lease_after(halves, open.reserving(stride, draft.len()), stride, streak);
            let mut next = open.reserving(stride + lease, draft.len() + lease);
            if next.charge() >= halves.watermark && !next.has_sealed() {
                sealed_len = Some(next.offset());
                next = next.swapped();
            }
            if halves.exchange(head, next) {
                sealed_len.inspect(|&len| halves.sealed_len.store(len, Relaxed));
                let half = open.open_half();
                let room =
                    Room { start: halves.place(open), len: stride, stamp: halves.stamp_of(half) };
                let is_news = sealed_len.is_some() || self.has_delay && open.offset() == 0;
                return Ok(Some(Reservation { room, half, lease, is_news }));
            }
        }
        Err(Refusal::Destroyed)
    }
}

/// A lease is as long as the thread's streak, so those who write little waste little. All of it is
/// charged at once and stays below the watermark, which is then never reached unseen.
fn lease_after(halves: &Halves, head: Head, stride: usize, streak: usize) -> usize {
    let lease = (streak.min(LARGEST_LEASE).min((halves.size / 16).max(SMALLEST_LEASE)))
        .min(halves.capacity - head.offset())
        .min(halves.watermark.saturating_sub(head.charge() + 1));
    if lease < SMALLEST_LEASE || lease / RECORDS_A_LEASE < stride { 0 } else { lease & !(WORD - 1) }
}
