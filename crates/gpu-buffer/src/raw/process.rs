//! What all buffers of a process share.
//!
//! Invariants:
//! - `RUNNING` is null, or points to a `Process` that is never freed.
//! - A forked child starts with none. Its parent's may have locks that are held by threads which the
//!   child lacks, so every call checks `is_running` before it touches one.
//! - A thread has no seat while it forks, so none of its writes can skip that check. The host's own
//!   fork handlers may call us before ours has run.

use crate::callback_thread::SharedThread;
use crate::deadlock::Waits;
use crate::raw::roster::Roster;
use crate::registry::Registry;

#[cfg(not(loom))]
pub(crate) use self::running::is_forking;
#[cfg(loom)]
pub(crate) use crate::sync::is_forking;

#[derive(Default)]
pub(crate) struct Process {
    pub(crate) roster: Roster,
    pub(crate) registry: Registry,
    pub(crate) waits: Waits,
    pub(crate) shared_thread: SharedThread,
}

#[cfg(not(loom))]
mod running {
    use std::cell::Cell;
    use std::sync::atomic::AtomicPtr;
    use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
    use std::{process, ptr};

    use super::Process;

    static RUNNING: AtomicPtr<Process> = AtomicPtr::new(ptr::null_mut());

    thread_local! {
        /// The parent's id, while this thread is inside `fork`.
        static FORKING: Cell<Option<u32>> = const { Cell::new(None) };
    }

    impl Process {
        /// There is no `Once` here, since a fork could leave it locked.
        pub(crate) fn running() -> &'static Self {
            notice_fork();
            if RUNNING.load(Acquire).is_null() {
                #[cfg(unix)]
                watch_forks();
                let new = Box::into_raw(Box::default());
                if RUNNING.compare_exchange(ptr::null_mut(), new, AcqRel, Acquire).is_err() {
                    // SAFETY: nobody else has seen it.
                    drop(unsafe { Box::from_raw(new) });
                }
            }
            // SAFETY: it is set by now, and only a fork by this thread would clear it.
            unsafe { &*RUNNING.load(Acquire) }
        }

        pub(crate) fn is_running(&self) -> bool {
            notice_fork();
            self.is_running_if_seated()
        }

        /// The same, for a thread that has a seat and so is not forking.
        #[inline(always)]
        pub(crate) fn is_running_if_seated(&self) -> bool {
            ptr::eq(self, RUNNING.load(Relaxed))
        }
    }

    pub(crate) fn is_forking() -> bool {
        FORKING.get().is_some()
    }

    fn notice_fork() {
        if FORKING.get().is_some_and(|parent| parent != process::id()) {
            in_child();
        }
    }

    extern "C" fn in_child() {
        if FORKING.take().is_some() {
            RUNNING.store(ptr::null_mut(), Relaxed);
        }
    }

    #[cfg(unix)]
    fn watch_forks() {
        use std::sync::atomic::AtomicBool;
        static IS_WATCHING: AtomicBool = AtomicBool::new(false);

        extern "C" fn before() {
            crate::raw::roster::leave_seat();
            FORKING.set(Some(process::id()));
        }
        extern "C" fn in_parent() {
            FORKING.set(None);
        }
        if !IS_WATCHING.load(Acquire) {
            // SAFETY: the handlers take no lock, and do no harm if they run twice.
            unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
            IS_WATCHING.swap(true, AcqRel);
        }
    }
}
