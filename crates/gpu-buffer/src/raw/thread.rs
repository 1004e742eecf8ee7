//! Threads, as a guest in a C program needs them. The standard library's take the loader's lock as
//! they start, and so never do while a constructor waits for them in `dlopen`. They also take a lock
//! that a fork can leave held.
//!
//! Invariants:
//! - A `JoinHandle` is a thread that has been neither joined nor detached.
//! - `KEY` is `UNMADE`, `DELETED`, or a live key whose destructor is `on_exit`.

use std::ffi::c_void;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::{io, mem, ptr};

use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};

type Work = Box<dyn FnOnce() + Send>;

pub(crate) struct JoinHandle(usize);

/// The thread takes none of the signals that are sent to the host program.
pub(crate) fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle> {
    extern "C" fn start(work: *mut c_void) -> *mut c_void {
        // SAFETY: the name is short enough, and `spawn` gave up this box.
        unsafe {
            libc::prctl(libc::PR_SET_NAME, c"gpu-buffer".as_ptr());
            Box::from_raw(work.cast::<Work>())();
        }
        ptr::null_mut()
    }

    let work: *mut Work = Box::into_raw(Box::new(Box::new(work)));
    // SAFETY: zeros are valid for these types, each call gets pointers to live ones, and the box is
    // taken back only if no thread has it.
    unsafe {
        let (mut blocked, mut before, mut attributes, mut thread) = mem::zeroed();
        libc::sigfillset(&mut blocked);
        for fault in [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP] {
            libc::sigdelset(&mut blocked, fault);
        }
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_setstacksize(&mut attributes, crate::sync::STACK);
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
        let status = libc::pthread_create(&mut thread, &attributes, start, work.cast());
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        libc::pthread_attr_destroy(&mut attributes);
        if status != 0 {
            drop(Box::from_raw(work));
            return Err(io::Error::from_raw_os_error(status));
        }
        Ok(JoinHandle(thread as usize))
    }
}

impl JoinHandle {
    pub(crate) fn join(self) -> Result<(), libc::c_int> {
        // SAFETY: by the first invariant.
        let status =
            unsafe { libc::pthread_join(mem::ManuallyDrop::new(self).0 as _, ptr::null_mut()) };
        if status == 0 { Ok(()) } else { Err(status) }
    }
}

impl Drop for JoinHandle {
    fn drop(&mut self) {
        // SAFETY: by the first invariant.
        unsafe { libc::pthread_detach(self.0 as _) };
    }
}

/// Lets one thread sleep until a word changes.
#[derive(Default)]
pub(crate) struct Sleeper(());

impl Sleeper {
    /// It may return early.
    pub(crate) fn sleep_while(&self, word: &AtomicU32, value: u32) {
        futex(word, libc::FUTEX_WAIT, value);
    }

    pub(crate) fn wake(&self, word: &AtomicU32) {
        futex(word, libc::FUTEX_WAKE, 1);
    }
}

fn futex(word: &AtomicU32, operation: libc::c_int, value: u32) {
    let operation = operation | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: the word is live, and there is no time-out to read.
    unsafe {
        libc::syscall(libc::SYS_futex, word.as_ptr(), operation, value, ptr::null::<c_void>())
    };
}

const UNMADE: usize = usize::MAX;
const DELETED: usize = usize::MAX - 1;
static KEY: AtomicUsize = AtomicUsize::new(UNMADE);

/// Has [`crate::thread_exit::clean_up`] run as this thread exits, even if it is already exiting.
pub(crate) fn arm_exit() -> bool {
    extern "C" fn on_exit(_value: *mut c_void) {
        crate::thread_exit::clean_up();
    }

    // SAFETY: by the second invariant. A key that loses the race was never used.
    unsafe {
        let mut key = 0;
        if KEY.load(Acquire) == UNMADE
            && libc::pthread_key_create(&mut key, Some(on_exit)) == 0
            && KEY.compare_exchange(UNMADE, key as usize, AcqRel, Acquire).is_err()
        {
            libc::pthread_key_delete(key);
        }
        let key = KEY.load(Acquire);
        key < DELETED && libc::pthread_setspecific(key as _, ptr::from_ref(&ON_UNLOAD).cast()) == 0
    }
}

/// After `dlclose`, an exiting thread would call code that has gone.
#[used]
#[unsafe(link_section = ".fini_array")]
static ON_UNLOAD: extern "C" fn() = {
    extern "C" fn delete_key() {
        let key = KEY.swap(DELETED, AcqRel);
        if key < DELETED {
            // SAFETY: by the second invariant.
            unsafe { libc::pthread_key_delete(key as _) };
        }
    }
    delete_key
};
