//! What all buffers of a process share.
//!
//! Invariants:
//! - `RUNNING` is null, or points to a `Process` that is never freed.
//! - A forked child starts with none. Its parent's may have locks that are held by threads which the
//!   child lacks, so every call checks `is_running` before it touches one.

use crate::callback_thread::SharedThread;
use crate::deadlock::Waits;
use crate::raw::roster::Roster;
use crate::registry::Registry;

#[derive(Default)]
pub(crate) struct Process {
    pub(crate) roster: Roster,
    pub(crate) registry: Registry,
    pub(crate) waits: Waits,
    pub(crate) shared_thread: SharedThread,
}

#[cfg(not(loom))]
mod running {
    use std::ptr;
    use std::sync::atomic::AtomicPtr;
    use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

    use super::Process;

    static RUNNING: AtomicPtr<Process> = AtomicPtr::new(ptr::null_mut());

    impl Process {
        /// There is no `Once` here, since a fork could leave it locked.
        pub(crate) fn running() -> &'static Self {
            if RUNNING.load(Acquire).is_null() {
                // SAFETY: the handler is safe in a forked child, and does no harm if it runs twice.
                #[cfg(unix)]
                unsafe {
                    libc::pthread_atfork(None, None, Some(start_afresh))
                };
                let new = Box::into_raw(Box::default());
                if RUNNING.compare_exchange(ptr::null_mut(), new, AcqRel, Acquire).is_err() {
                    // SAFETY: nobody else has seen it.
                    drop(unsafe { Box::from_raw(new) });
                }
            }
            // SAFETY: it is set by now, and only a fork by this thread would clear it.
            unsafe { &*RUNNING.load(Acquire) }
        }

        #[inline(always)]
        pub(crate) fn is_running(&self) -> bool {
            ptr::eq(self, RUNNING.load(Relaxed))
        }
    }

    #[cfg(unix)]
    extern "C" fn start_afresh() {
        RUNNING.store(ptr::null_mut(), Relaxed);
        crate::raw::roster::forget_seat();
    }
}
