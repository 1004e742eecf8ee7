//! Signals, forks and the exit of the host program.

use std::{mem, ptr};

use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};

/// While it lives, this thread takes no signal but its own faults.
pub(crate) struct BlockedSignals(libc::sigset_t);

impl BlockedSignals {
    pub(crate) fn new() -> Self {
        // SAFETY: zeros are a valid set, and each call gets pointers to live ones.
        unsafe {
            let (mut blocked, mut before) = mem::zeroed();
            libc::sigfillset(&mut blocked);
            for fault in [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP] {
                libc::sigdelset(&mut blocked, fault);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
            Self(before)
        }
    }
}

impl Drop for BlockedSignals {
    fn drop(&mut self) {
        // SAFETY: the set is live.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
    }
}

/// Runs `work` where `pthread_cancel` cannot end the thread, which would abort the program.
pub fn uncancellable<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(all(target_os = "linux", not(miri)))]
    let _restore = {
        const DISABLE: libc::c_int = 1;
        unsafe extern "C" {
            safe fn pthread_setcancelstate(
                state: libc::c_int,
                before: &mut libc::c_int,
            ) -> libc::c_int;
        }
        struct Restore(libc::c_int);
        impl Drop for Restore {
            fn drop(&mut self) {
                pthread_setcancelstate(self.0, &mut 0);
            }
        }
        let mut before = 0;
        pthread_setcancelstate(DISABLE, &mut before);
        Restore(before)
    };
    work()
}

/// A write past this would end the program with SIGXFSZ.
pub(crate) fn longest_file() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the call writes only there.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur as _
}

pub(crate) fn at_fork(before: extern "C" fn(), parent: extern "C" fn(), child: extern "C" fn()) {
    // SAFETY: the handlers are safe functions.
    unsafe { libc::pthread_atfork(Some(before), Some(parent), Some(child)) };
}

pub(crate) fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a safe function.
    unsafe { libc::atexit(handler) };
}

/// Writes to stderr, with none of the locks that an exiting program may hold.
pub(crate) fn complain(line: &[u8]) {
    // SAFETY: these bytes are live.
    uncancellable(|| unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len()) });
}

pub(crate) fn page_size() -> usize {
    // SAFETY: the call takes only a number.
    usize::try_from(unsafe { libc::sysconf(libc::_SC_PAGESIZE) }).unwrap_or(0).max(4096)
}
