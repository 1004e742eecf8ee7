//! The writes that need only what the thread's lane holds: a lease, or a binding to the halves.

use super::halves::Halves;
use super::lane::{Key, Window};
use super::layout::{Draft, Room};
use super::payload::Payload;
use super::roster;
use crate::head::Head;
use crate::id::BufferId;
use crate::sync;

/// The usual write, to a buffer in memory. It gives up, with nothing changed, if there is anything
/// more to do.
#[inline(always)]
pub(crate) fn write_quickly(buffer: BufferId, draft: Draft, payload: &mut impl Payload) -> bool {
    let Some(window) = open_window(buffer) else { return false };
    let key = Key::new(buffer, false);
    if window.write_leased(key, draft, payload) {
        return true;
    }
    let room = window.bound(key).and_then(|halves| append(halves, draft, false).ok());
    // SAFETY: the room is ours until the window closes.
    room.map(|room| unsafe { draft.put_in_reserved(room, false, payload) }).is_some()
}

/// The usual writes that are too much code to inline everywhere: one to a file, with its checksum,
/// and one that another writer got ahead of.
pub(crate) fn write_again(buffer: BufferId, draft: Draft, payload: &mut dyn Payload) -> bool {
    let Some(window) = open_window(buffer) else { return false };
    let (in_memory, in_file) = (Key::new(buffer, false), Key::new(buffer, true));
    if window.write_leased(in_file, draft, payload) {
        return true;
    }
    let Some(halves) = window.bound(in_file).or(window.bound(in_memory)) else { return false };
    // SAFETY: the room is ours until the window closes.
    let put = |room| unsafe { draft.put_in_reserved(room, halves.is_checked(), payload) };
    append_patiently(halves, draft).map(put).is_some()
}

#[inline(always)]
fn open_window(buffer: BufferId) -> Option<Window<'static>> {
    // SAFETY: the seat is this thread's.
    unsafe { roster::last_seat()?.lane(buffer).open() }
}

enum Miss {
    Unusual,
    Collided,
}

#[inline(always)]
fn append(halves: &Halves, draft: Draft, is_checked: bool) -> Result<Room, Miss> {
    let head = halves.head();
    let start = halves.place(head);
    let stride = draft.stride(start, is_checked);
    if !is_usual(halves, head, draft, stride) {
        Err(Miss::Unusual)
    } else if halves.exchange(head, head.reserving(stride, draft.len())) {
        Ok(Room { start, len: stride, stamp: halves.stamp_of(head.open_half()) })
    } else {
        Err(Miss::Collided)
    }
}

fn append_patiently(halves: &Halves, draft: Draft) -> Option<Room> {
    let is_checked = halves.is_checked();
    // A write to memory has had one try. If that found no room, it must not stand back first.
    let head = halves.head();
    if !is_usual(halves, head, draft, draft.stride(halves.place(head), is_checked)) {
        return None;
    }
    let mut collisions = u32::from(!is_checked);
    loop {
        sync::after_collisions(collisions);
        match append(halves, draft, is_checked) {
            Err(Miss::Collided) => collisions += 1,
            appended => return appended.ok(),
        }
    }
}

/// The first record of a half starts the clock of the delay, and so is not usual.
#[inline(always)]
fn is_usual(halves: &Halves, head: Head, draft: Draft, stride: usize) -> bool {
    head.takes_more(stride, halves.capacity)
        && (head.charge() + draft.len() < halves.watermark || head.has_sealed())
        && halves.could_hold(draft)
}
