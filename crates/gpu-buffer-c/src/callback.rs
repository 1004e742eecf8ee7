//! A batch, as rocprofiler's array of pointers to headers.
//!
//! Invariant: the callback is given only headers that were written for that call.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::{Arc, OnceLock};

use gpu_buffer::{Batch, Error, Record};

use crate::options::Release;
use crate::status::Status;

/// The records of one call. Their headers fit on the stack, and their payloads are still in the
/// first-level cache when the callback reads them.
const RECORDS_A_CALL: usize = 128;

pub(crate) type Callback =
    unsafe extern "C" fn(u64, u64, *mut *mut Header, usize, *mut c_void, u64);

/// `gpu_buffer_record_header`, and after it what C must ask for.
#[repr(C, align(8))]
pub(crate) struct Header {
    category: u32,
    kind: u32,
    payload: *const u8,
    pub(crate) size: usize,
}

impl Header {
    fn of(record: Record) -> Self {
        let (category, kind, payload) = (record.category(), record.kind(), record.payload());
        Self { category, kind, payload: payload.as_ptr(), size: payload.len() }
    }
}

pub(crate) struct Recipient {
    callback: Callback,
    user_data: *mut c_void,
    pub(crate) wants_whole_batches: bool,
}

/// What a call says besides its records.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub(crate) context_id: u64,
    pub(crate) buffer_id: u64,
    pub(crate) dropped: u64,
}

// SAFETY: `new` asks for this.
unsafe impl Send for Recipient {}

impl Recipient {
    /// # Safety
    /// `callback` may be called with `user_data` on any thread.
    pub(crate) unsafe fn new(
        callback: Option<Callback>,
        user_data: *mut c_void,
    ) -> Result<Self, Status> {
        let callback = callback.ok_or(Status::InvalidArgument)?;
        Ok(Self { callback, user_data, wants_whole_batches: false })
    }

    pub(crate) fn deliver(&self, batch: &Batch) {
        let id = batch.buffer_id();
        let origin = Origin {
            context_id: batch.context_id(),
            buffer_id: id.get(),
            dropped: batch.dropped(),
        };
        if self.wants_whole_batches {
            let mut headers = Vec::from_iter(batch.records().map(Header::of));
            self.call(origin, &mut Vec::from_iter(headers.iter_mut().map(ptr::from_mut)));
        } else {
            // If the callback has forked, the rest is for the parent to deliver.
            self.call_in_parts(origin, batch.records(), || {
                matches!(id.find(), Err(Error::Inherited))
            });
        }
    }

    /// It calls at least once.
    pub(crate) fn call_in_parts<'a>(
        &self,
        origin: Origin,
        mut records: impl Iterator<Item = Record<'a>>,
        should_stop: impl Fn() -> bool,
    ) {
        let mut headers = [const { MaybeUninit::<Header>::uninit() }; RECORDS_A_CALL];
        // A callback may sort these, so they are written again for each call.
        let mut pointers = [ptr::null_mut(); RECORDS_A_CALL];
        let mut is_first = true;
        loop {
            let mut count = 0;
            for record in records.by_ref().take(RECORDS_A_CALL) {
                pointers[count] = headers[count].write(Header::of(record));
                count += 1;
            }
            if count > 0 || is_first {
                self.call(origin, &mut pointers[..count]);
            }
            if count < RECORDS_A_CALL || should_stop() {
                return;
            }
            is_first = false;
        }
    }

    fn call(&self, origin: Origin, headers: &mut [*mut Header]) {
        let Origin { context_id, buffer_id, dropped } = origin;
        let (count, headers) = (headers.len(), headers.as_mut_ptr());
        // SAFETY: by the invariant, and the promise made to `new`.
        unsafe { (self.callback)(context_id, buffer_id, headers, count, self.user_data, dropped) };
    }
}

/// Calls the tool's `release` when the buffer lets go of its callback, if the buffer was ever made.
pub(crate) struct Releaser {
    pub(crate) recipient: Recipient,
    pub(crate) release: Arc<OnceLock<Release>>,
}

impl Drop for Releaser {
    fn drop(&mut self) {
        if let Some(release) = self.release.get() {
            // SAFETY: the header asks for a function that may be called with this data on any thread.
            unsafe { release(self.recipient.user_data) };
        }
    }
}
