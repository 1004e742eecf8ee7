//! Threads, as a guest in a C program needs them. The standard library's take the loader's lock as
//! they start, and so never do while a constructor waits for them in `dlopen`. They also take a lock
//! that a fork can leave held.
//!
//! Invariant: a `JoinHandle` is a thread that has been neither joined nor detached.

use std::ffi::c_void;
use std::sync::atomic::AtomicU32;
use std::time::Duration;
use std::{io, mem, process, ptr};

use super::host::{BlockedSignals, uncancellable};
use crate::thread_state::Mapped;

/// A callback written in C expects the stack of a POSIX thread.
const STACK: usize = 8 << 20;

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
        let (mut attributes, mut thread) = mem::zeroed();
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_setstacksize(&mut attributes, STACK);
        let blocked = BlockedSignals::new();
        let status = libc::pthread_create(&mut thread, &attributes, start, work.cast());
        drop(blocked);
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
        let thread = mem::ManuallyDrop::new(self).0;
        // SAFETY: by the invariant.
        let status = uncancellable(|| unsafe { libc::pthread_join(thread as _, ptr::null_mut()) });
        if status == 0 { Ok(()) } else { Err(status) }
    }
}

impl Drop for JoinHandle {
    fn drop(&mut self) {
        // SAFETY: by the invariant.
        unsafe { libc::pthread_detach(self.0 as _) };
    }
}

/// Lets threads sleep until a word changes. A signal handler may use it, and it is no point at
/// which a thread can be cancelled.
#[derive(Default)]
pub(crate) struct Sleeper(());

impl Sleeper {
    /// It may return early.
    pub(crate) fn sleep_while(&self, word: &AtomicU32, value: u32, limit: Option<Duration>) {
        futex(word, libc::FUTEX_WAIT, value, limit);
    }

    pub(crate) fn wake_all(&self, word: &AtomicU32) {
        futex(word, libc::FUTEX_WAKE, i32::MAX as u32, None);
    }
}

pub(crate) fn nap(length: Duration) {
    futex(&AtomicU32::new(0), libc::FUTEX_WAIT, 0, Some(length));
}

fn futex(word: &AtomicU32, operation: libc::c_int, value: u32, limit: Option<Duration>) {
    let operation = operation | libc::FUTEX_PRIVATE_FLAG;
    let limit = limit.map(|limit| libc::timespec {
        tv_sec: limit.as_secs().min(i32::MAX as u64) as _,
        tv_nsec: limit.subsec_nanos() as _,
    });
    let limit = limit.as_ref().map_or(ptr::null(), ptr::from_ref);
    // SAFETY: the word is live, and the limit is live or null.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation, value, limit) };
}

pub(crate) fn thread_id() -> u32 {
    // SAFETY: the call takes nothing.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

/// Only the kernel knows this. A thread still runs code, such as `free`, after its last destructor.
pub(crate) fn has_ended(thread: u32) -> bool {
    // SAFETY: the call takes only numbers, and signal 0 is never sent.
    let status = unsafe { libc::syscall(libc::SYS_tgkill, process::id(), thread, 0) };
    status != 0 && io::Error::last_os_error().raw_os_error() == Some(libc::ESRCH)
}

/// Linux has `has_ended` in its place.
pub(crate) fn free_at_thread_exit(_owner: &'static AtomicU32) {}

/// Says whether a forked child gets this memory. If not, it gets zeros, or for a file no mapping.
/// Either way the parent's pages are not copied on write.
pub(crate) fn advise(memory: Mapped, is_inherited: bool) {
    const WIPE_ON_FORK: libc::c_int = 18;
    const KEEP_ON_FORK: libc::c_int = 19;
    let advice = match (memory.is_file, is_inherited) {
        (false, false) => WIPE_ON_FORK,
        (false, true) => KEEP_ON_FORK,
        (true, false) => libc::MADV_DONTFORK,
        (true, true) => libc::MADV_DOFORK,
    };
    // SAFETY: it changes nothing in this process, and a child checks where it is before any use.
    unsafe { libc::madvise(ptr::without_provenance_mut(memory.address), memory.len, advice) };
}
