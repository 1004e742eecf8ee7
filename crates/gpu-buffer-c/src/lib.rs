//! The C interface of [`gpu_buffer`]. `include/gpu_buffer.h` is its reference.
//!
//! Invariants:
//! - A pointer from C is checked for null, and otherwise trusted to be what the header asks for.
//! - No panic leaves a function here.
#![allow(unsafe_code, reason = "it is called from C")]

mod callback;
mod status;

use std::ffi::{c_char, c_int, c_void};
use std::slice;

use gpu_buffer::{
    Buffer, BufferId, CallbackThread, Handle, MAX_SIZE, Options, Ordering, Outcome, Policy,
};

use crate::callback::{Callback, Header, Recipient};
use crate::status::{Status, status_of};

const PER_THREAD: u32 = 1;
const OWN_THREAD: u32 = 1 << 16;

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_buffer_create(
    context_id: u64,
    size: usize,
    watermark: usize,
    policy: u32,
    flags: u32,
    callback: Option<Callback>,
    user_data: *mut c_void,
    buffer_id: *mut u64,
) -> c_int {
    status_of(|| {
        let callback = callback.filter(|_| !buffer_id.is_null()).ok_or(Status::InvalidArgument)?;
        let mut options = Options::new(size);
        (options.context_id, options.watermark) = (context_id, watermark);
        options.policy = match policy {
            0 | 1 => Policy::Discard,
            2 => Policy::Lossless,
            _ => return Err(Status::InvalidArgument),
        };
        options.ordering = match flags & !OWN_THREAD {
            0 => Ordering::Ordered,
            PER_THREAD => Ordering::PerThread,
            _ => return Err(Status::InvalidArgument),
        };
        options.thread = (flags & OWN_THREAD != 0).then(CallbackThread::spawn).transpose()?;
        // SAFETY: the header asks for a callback that may run on another thread with this data.
        let recipient = unsafe { Recipient::new(callback, user_data) };
        let buffer = Buffer::new(options, move |batch| recipient.deliver(&batch))?;
        // SAFETY: by the first invariant.
        unsafe { buffer_id.write(buffer.detach().id().get()) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_buffer_emplace(
    buffer_id: u64,
    category: u32,
    kind: u32,
    payload: *const c_void,
    size: usize,
    align: usize,
) -> c_int {
    status_of(
        #[inline(always)]
        || {
            let payload = match size {
                0 => &[],
                _ if payload.is_null() => return Err(Status::InvalidArgument),
                // SAFETY: by the first invariant.
                1..=MAX_SIZE => unsafe { slice::from_raw_parts(payload.cast(), size) },
                _ => return Err(Status::TooLarge),
            };
            let id = BufferId::new(buffer_id).ok_or(Status::NotFound)?;
            match id.write_bytes(category, kind, payload, align)? {
                Outcome::Stored => Ok(()),
                _ => Err(Status::Dropped),
            }
        },
    )
}

#[unsafe(no_mangle)]
extern "C" fn gpu_buffer_flush(buffer_id: u64, wait: bool) -> c_int {
    status_of(|| {
        let buffer = find(buffer_id)?;
        Ok(if wait { buffer.flush() } else { buffer.start_flush() }?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn gpu_buffer_destroy(buffer_id: u64) -> c_int {
    status_of(|| Ok(find(buffer_id)?.destroy()?))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_buffer_drop_count(buffer_id: u64, drop_count: *mut u64) -> c_int {
    status_of(|| {
        if drop_count.is_null() {
            return Err(Status::InvalidArgument);
        }
        let dropped = find(buffer_id)?.dropped();
        // SAFETY: by the first invariant.
        unsafe { drop_count.write(dropped) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_buffer_record_size(header: *const Header) -> usize {
    // SAFETY: by the first invariant.
    unsafe { header.as_ref() }.map_or(0, |header| header.size)
}

#[unsafe(no_mangle)]
extern "C" fn gpu_buffer_status_string(status: c_int) -> *const c_char {
    status::text_of(status).as_ptr()
}

fn find(buffer_id: u64) -> Result<Handle, Status> {
    Ok(BufferId::new(buffer_id).ok_or(Status::NotFound)?.find()?)
}
