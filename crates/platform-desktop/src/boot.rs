use std::io;
use std::time::{Duration, SystemTime};

/// When this machine last started. Linux and macOS can tell.
pub fn boot_time() -> io::Result<SystemTime> {
    Ok(SystemTime::UNIX_EPOCH + Duration::from_secs(boot_second()?))
}

#[cfg(target_os = "linux")]
fn boot_second() -> io::Result<u64> {
    procfs::boot_time_secs().map_err(io::Error::other)
}

#[cfg(target_os = "macos")]
#[allow(unsafe_code)]
fn boot_second() -> io::Result<u64> {
    let mut time = libc::timeval { tv_sec: 0, tv_usec: 0 };
    let mut size = size_of_val(&time);
    let (name, place) = (c"kern.boottime".as_ptr(), (&raw mut time).cast());
    // SAFETY: the name ends in NUL, `place` has room for `size` bytes, and nothing is set.
    if unsafe { libc::sysctlbyname(name, place, &mut size, std::ptr::null_mut(), 0) } != 0 {
        return Err(io::Error::last_os_error());
    }
    u64::try_from(time.tv_sec).map_err(io::Error::other)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn boot_second() -> io::Result<u64> {
    Err(io::Error::new(
        io::ErrorKind::Unsupported,
        "the boot time is known on Linux and macOS only",
    ))
}
