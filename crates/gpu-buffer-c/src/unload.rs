//! Destroys a tool's buffer when the tool is unloaded, since its callback goes with it.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gpu_buffer::BufferId;

static IS_ENDING: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    safe fn __cxa_atexit(
        run: extern "C" fn(*mut c_void),
        data: *mut c_void,
        owner: *mut c_void,
    ) -> c_int;
    safe fn atexit(run: extern "C" fn()) -> c_int;
}

/// `library` is the tool's `__dso_handle`. Handlers run newest first, so the buffer goes before the
/// static objects that were made before it.
pub(crate) fn destroy_with(library: *mut c_void, buffer: BufferId) {
    extern "C" fn destroy(buffer: *mut c_void) {
        let buffer = BufferId::new(buffer.addr() as u64).and_then(|id| id.find().ok());
        if let Some(buffer) = buffer.filter(|_| !IS_ENDING.load(Relaxed)) {
            let _ = buffer.destroy();
        }
    }
    // This runs first at an exit, or if we are unloaded too. Later handlers may then still write.
    extern "C" fn note_end() {
        IS_ENDING.store(true, Relaxed);
    }
    __cxa_atexit(destroy, ptr::without_provenance_mut(buffer.get() as usize), library);
    atexit(note_end);
}
