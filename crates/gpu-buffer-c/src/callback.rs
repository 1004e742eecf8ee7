//! A batch, as rocprofiler's array of pointers to headers.
//!
//! Invariant: the callback is given only headers that were written for that call.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use gpu_buffer::{Batch, Error};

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

pub(crate) struct Recipient {
    callback: Callback,
    user_data: *mut c_void,
}

// SAFETY: `new` asks for this.
unsafe impl Send for Recipient {}

impl Recipient {
    /// # Safety
    /// `callback` may be called with `user_data` on any thread.
    pub(crate) unsafe fn new(callback: Callback, user_data: *mut c_void) -> Self {
        Self { callback, user_data }
    }

    pub(crate) fn deliver(&self, batch: &Batch) {
        let mut headers = [const { MaybeUninit::<Header>::uninit() }; RECORDS_A_CALL];
        // A callback may sort these, so they are written again for each call.
        let mut pointers = [std::ptr::null_mut(); RECORDS_A_CALL];
        let mut records = batch.records();
        loop {
            let mut count = 0;
            for record in records.by_ref().take(RECORDS_A_CALL) {
                let (category, kind, payload) =
                    (record.category(), record.kind(), record.payload());
                let header =
                    Header { category, kind, payload: payload.as_ptr(), size: payload.len() };
                pointers[count] = headers[count].write(header);
                count += 1;
            }
            if count > 0 || batch.is_empty() {
                let (context, buffer) = (batch.context_id(), batch.buffer_id().get());
                let pointers = pointers.as_mut_ptr();
                // SAFETY: by the invariant, and the promise made to `new`.
                unsafe {
                    (self.callback)(
                        context,
                        buffer,
                        pointers,
                        count,
                        self.user_data,
                        batch.dropped(),
                    )
                };
            }
            // If the callback has forked, the rest is for the parent to deliver.
            if count < RECORDS_A_CALL || matches!(batch.buffer_id().find(), Err(Error::Inherited)) {
                return;
            }
        }
    }
}
