//! The functions that write.

use std::ffi::{c_int, c_void};
use std::slice;

use gpu_buffer::{BufferId, Error, MAX_SIZE, Outcome};

use crate::status::{Status, code_of};

type Emplace = unsafe extern "C" fn(u64, u32, u32, *const c_void, usize, usize) -> c_int;
type Fill = unsafe extern "C" fn(*mut c_void, usize, *mut c_void);

/// Most records are structs of a few words. A function that knows the size takes half the instructions.
const BY_WORDS: [Emplace; 17] = [
    emplace_words::<0>,
    emplace_words::<1>,
    emplace_words::<2>,
    emplace_words::<3>,
    emplace_words::<4>,
    emplace_words::<5>,
    emplace_words::<6>,
    emplace_words::<7>,
    emplace_words::<8>,
    emplace_words::<9>,
    emplace_words::<10>,
    emplace_words::<11>,
    emplace_words::<12>,
    emplace_words::<13>,
    emplace_words::<14>,
    emplace_words::<15>,
    emplace_words::<16>,
];

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_buffer_emplace(
    buffer_id: u64,
    category: u32,
    kind: u32,
    payload: *const c_void,
    size: usize,
    align: usize,
) -> c_int {
    // The rotation makes any size that is no multiple of 8 too large.
    let emplace = match BY_WORDS.get(size.rotate_right(3)) {
        Some(&emplace) if matches!(align, 1 | 2 | 4 | 8) => emplace,
        _ => emplace_any,
    };
    // SAFETY: it gets what we were given.
    unsafe { emplace(buffer_id, category, kind, payload, size, align) }
}

unsafe extern "C" fn emplace_words<const WORDS: usize>(
    buffer_id: u64,
    category: u32,
    kind: u32,
    payload: *const c_void,
    _size: usize,
    _align: usize,
) -> c_int {
    // SAFETY: that is the payload's size, and every payload lies at a multiple of 8.
    unsafe { emplace(buffer_id, category, kind, payload, 8 * WORDS, 8) }
}

#[inline(never)]
unsafe extern "C" fn emplace_any(
    buffer_id: u64,
    category: u32,
    kind: u32,
    payload: *const c_void,
    size: usize,
    align: usize,
) -> c_int {
    // SAFETY: it gets what we were given.
    unsafe { emplace(buffer_id, category, kind, payload, size, align) }
}

#[inline(always)]
unsafe fn emplace(
    buffer_id: u64,
    category: u32,
    kind: u32,
    payload: *const c_void,
    size: usize,
    align: usize,
) -> c_int {
    // SAFETY: by the crate's first invariant.
    code_of(match (unsafe { bytes(payload, size) }, id(buffer_id)) {
        (Ok(payload), Ok(id)) => stored(id.write_bytes(category, kind, payload, align)),
        (Err(status), _) | (_, Err(status)) => Err(status),
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_buffer_emplace_parts(
    buffer_id: u64,
    category: u32,
    kind: u32,
    head: *const c_void,
    head_size: usize,
    tail: *const c_void,
    tail_size: usize,
    align: usize,
) -> c_int {
    written_by(|| {
        // SAFETY: by the crate's first invariant.
        let (head, tail) = unsafe { (bytes(head, head_size)?, bytes(tail, tail_size)?) };
        stored(id(buffer_id)?.write_parts(category, kind, head, tail, align))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_buffer_emplace_with(
    buffer_id: u64,
    category: u32,
    kind: u32,
    size: usize,
    align: usize,
    fill: Option<Fill>,
    data: *mut c_void,
) -> c_int {
    written_by(|| {
        let fill = fill.ok_or(Status::InvalidArgument)?;
        // SAFETY: the header asks for a function that writes no more than it is given.
        let fill = |room: &mut [u8]| unsafe { fill(room.as_mut_ptr().cast(), room.len(), data) };
        stored(id(buffer_id)?.write_with(category, kind, size, align, fill))
    })
}

/// Unlike `status_of`, it costs nothing. The buffer itself guards a write that runs the callback.
#[inline(always)]
fn written_by(write: impl FnOnce() -> Result<(), Status>) -> c_int {
    code_of(write())
}

#[inline(always)]
unsafe fn bytes<'a>(start: *const c_void, size: usize) -> Result<&'a [u8], Status> {
    match size {
        0 => Ok(&[]),
        _ if start.is_null() => Err(Status::InvalidArgument),
        // SAFETY: the caller's promise.
        1..=MAX_SIZE => Ok(unsafe { slice::from_raw_parts(start.cast(), size) }),
        _ => Err(Status::TooLarge),
    }
}

#[inline(always)]
pub(crate) fn id(buffer_id: u64) -> Result<BufferId, Status> {
    BufferId::new(buffer_id).ok_or(Status::NotFound)
}

#[inline(always)]
fn stored(written: Result<Outcome, Error>) -> Result<(), Status> {
    match written? {
        Outcome::Stored => Ok(()),
        _ => Err(Status::Dropped),
    }
}
