//! What the tracer asks of the operating system. On Linux a signal handler may call all but the last two.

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
    use std::fs::{self, File};
    use std::os::fd::AsRawFd;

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

    /// One system call, which unlike the C library's is no point at which a thread can be cancelled.
    pub(crate) fn append(file: &File, parts: [&[u8]; 2]) {
        let parts = parts.map(std::io::IoSlice::new);
        // SAFETY: an `IoSlice` is an `iovec`, and both are live.
        unsafe { libc::syscall(libc::SYS_writev, file.as_raw_fd(), parts.as_ptr(), parts.len()) };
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
    use std::fs::File;
    use std::io::Write;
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

    pub(crate) fn append(mut file: &File, parts: [&[u8]; 2]) {
        let _ = file.write_all(&parts.concat());
    }

    pub(crate) fn name_of_thread(_thread: u32) -> Option<String> {
        None
    }

    pub(crate) fn has_steady_ticks() -> bool {
        false
    }
}
