//! What the tracer asks of the operating system. On Linux a signal handler may call the first three.

#[cfg(any(target_os = "linux", target_os = "android"))]
pub(crate) use self::linux::*;
#[cfg(not(any(target_os = "linux", target_os = "android")))]
pub(crate) use self::portable::*;

/// Room for a thread's name. It ends at the first zero.
pub(crate) type ThreadName = [u8; 32];

/// The processor's cycle counter, where there is one that we use.
#[inline(always)]
pub(crate) fn ticks() -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it is called only where the kernel's clock reads the same counter in this process.
    return unsafe { std::arch::x86_64::_rdtsc() };
    #[cfg(not(target_arch = "x86_64"))]
    0
}

#[cfg(any(target_os = "linux", target_os = "android"))]
mod linux {
    use std::fs::{self, File, TryLockError};
    use std::path::Path;
    use std::{mem, ptr};

    use memmap2::{Advice, MmapOptions, MmapRaw};

    use super::ThreadName;

    pub(crate) fn nanoseconds() -> u64 {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the call writes only there.
        unsafe { libc::clock_gettime(libc::CLOCK_BOOTTIME, &mut time) };
        time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
    }

    pub(crate) fn own_thread_name() -> ThreadName {
        let mut name = ThreadName::default();
        // SAFETY: the call writes at most 16 bytes.
        unsafe { libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr()) };
        name
    }

    /// A lock on a file, which a mapping holds. No forked child gets it, and no descriptor of ours
    /// can be closed to end it.
    pub(crate) type Claim = MmapRaw;

    pub(crate) fn claim(path: &Path) -> Result<Claim, TryLockError> {
        let file = File::open(path).map_err(TryLockError::Error)?;
        file.try_lock()?;
        let map =
            MmapOptions::new().len(1).map_raw_read_only(&file).map_err(TryLockError::Error)?;
        map.advise(Advice::DontFork).map_err(TryLockError::Error)?;
        Ok(map)
    }

    /// Holds back signals during `work`. If it fails, the signal of a failed write is discarded.
    pub(crate) fn without_signals<E>(work: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
        // SAFETY: zeros are valid for these types, and each call gets pointers to live ones.
        unsafe {
            let (mut blocked, mut before, mut ours, no_wait) = mem::zeroed();
            libc::sigfillset(&mut blocked);
            for fault in [libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGSEGV, libc::SIGSYS] {
                libc::sigdelset(&mut blocked, fault);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
            let result = work();
            if result.is_err() {
                libc::sigaddset(&mut ours, libc::SIGPIPE);
                libc::sigaddset(&mut ours, libc::SIGXFSZ);
                libc::sigtimedwait(&ours, ptr::null_mut(), &no_wait);
            }
            libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
            result
        }
    }

    pub(crate) fn name_of_thread(thread: u32) -> Option<String> {
        let name = fs::read(format!("/proc/self/task/{thread}/comm")).ok()?;
        Some(String::from_utf8_lossy(name.trim_ascii_end()).into_owned())
    }

    /// The kernel uses the counter only if it is steady, and the same on all processors.
    pub(crate) fn has_steady_ticks() -> bool {
        let source = fs::read("/sys/devices/system/clocksource/clocksource0/current_clocksource");
        cfg!(target_arch = "x86_64") && source.is_ok_and(|source| source == b"tsc\n")
    }
}

#[cfg(not(any(target_os = "linux", target_os = "android")))]
mod portable {
    use std::fs::{File, TryLockError};
    use std::io::Write;
    use std::path::Path;
    use std::sync::LazyLock;
    use std::time::Instant;

    use super::ThreadName;

    pub(crate) fn nanoseconds() -> u64 {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed().as_nanos() as u64 + 1
    }

    pub(crate) fn own_thread_name() -> ThreadName {
        let mut name = ThreadName::default();
        let _ = (&mut name[..]).write(std::thread::current().name().unwrap_or("").as_bytes());
        name
    }

    pub(crate) type Claim = File;

    pub(crate) fn claim(path: &Path) -> Result<Claim, TryLockError> {
        let file = File::open(path).map_err(TryLockError::Error)?;
        // On Windows the lock would keep out our own writes.
        if cfg!(unix) {
            file.try_lock()?;
        }
        Ok(file)
    }

    pub(crate) fn without_signals<E>(work: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
        work()
    }

    pub(crate) fn name_of_thread(_thread: u32) -> Option<String> {
        None
    }

    pub(crate) fn has_steady_ticks() -> bool {
        false
    }
}
