//! A file that stays ours, whatever the host does with descriptors.
//!
//! A shell takes over descriptor 3, and a daemon closes them all and opens its own. So ours has a
//! high number, is checked before each use, and is opened again if it has gone.

pub(crate) use self::system::KeptFile;

#[cfg(any(target_os = "linux", target_os = "android"))]
mod system {
    use std::ffi::CString;
    use std::fs::File;
    use std::io::{self, IoSlice};
    use std::os::fd::{AsRawFd, IntoRawFd, RawFd};
    use std::os::unix::ffi::OsStringExt;
    use std::path::{self, Path};
    use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

    /// Shells keep their own from 10 and around 255, and `select` ends at 1,024.
    const HIGH_NUMBERS: [RawFd; 3] = [768, 32, 3];

    pub(crate) struct KeptFile {
        descriptor: AtomicI32,
        path: CString,
        identity: (u64, u64),
    }

    impl KeptFile {
        /// `file` is open to append.
        pub(crate) fn new(file: File, path: &Path) -> io::Result<Self> {
            let path = CString::new(path::absolute(path)?.into_os_string().into_vec())?;
            let identity = identity_of(file.as_raw_fd()).ok_or_else(io::Error::last_os_error)?;
            Ok(Self { descriptor: raised(file.into_raw_fd()).into(), path, identity })
        }

        /// One system call. A signal handler may make it.
        pub(crate) fn append(&self, parts: [&[u8]; 2]) -> io::Result<usize> {
            let parts = parts.map(IoSlice::new);
            let written = gpu_buffer::uncancellable(|| {
                let descriptor = self.descriptor()?;
                // SAFETY: an `IoSlice` is an `iovec`, and both are live.
                Some(unsafe { libc::writev(descriptor, parts.as_ptr().cast(), 2) })
            });
            let written = written.ok_or(io::Error::from_raw_os_error(libc::EBADF))?;
            written.try_into().map_err(|_| io::Error::last_os_error())
        }

        fn descriptor(&self) -> Option<RawFd> {
            let held = self.descriptor.load(Relaxed);
            if self.is_ours(held) {
                return Some(held);
            }
            // A pipe with no reader must not make us wait.
            let flags = libc::O_WRONLY | libc::O_APPEND | libc::O_CLOEXEC | libc::O_NONBLOCK;
            // SAFETY: the path is a string, and only the new descriptor is changed or closed.
            unsafe {
                let new = raised(libc::open(self.path.as_ptr(), flags));
                if !self.is_ours(new) {
                    libc::close(new);
                    return None;
                }
                libc::fcntl(new, libc::F_SETFL, libc::O_APPEND);
                self.descriptor.store(new, Relaxed);
                Some(new)
            }
        }

        fn is_ours(&self, descriptor: RawFd) -> bool {
            identity_of(descriptor) == Some(self.identity)
        }
    }

    impl Drop for KeptFile {
        fn drop(&mut self) {
            let held = self.descriptor.load(Relaxed);
            if self.is_ours(held) {
                // SAFETY: it is still ours.
                unsafe { libc::close(held) };
            }
        }
    }

    /// Gives up a descriptor for a higher one, if there is any.
    fn raised(low: RawFd) -> RawFd {
        // SAFETY: these calls take only numbers, and `low` is ours.
        unsafe {
            let mut copies =
                HIGH_NUMBERS.iter().map(|&from| libc::fcntl(low, libc::F_DUPFD_CLOEXEC, from));
            let Some(high) = copies.find(|&copy| copy >= 0) else { return low };
            libc::close(low);
            high
        }
    }

    fn identity_of(descriptor: RawFd) -> Option<(u64, u64)> {
        // SAFETY: zeros are a valid status, and the call writes only there.
        unsafe {
            let mut status: libc::stat = std::mem::zeroed();
            (libc::fstat(descriptor, &mut status) == 0)
                .then_some((status.st_dev as _, status.st_ino as _))
        }
    }
}

#[cfg(not(any(target_os = "linux", target_os = "android")))]
mod system {
    use std::fs::File;
    use std::io::{self, Write};
    use std::path::Path;

    pub(crate) struct KeptFile(File);

    impl KeptFile {
        pub(crate) fn new(file: File, _path: &Path) -> io::Result<Self> {
            Ok(Self(file))
        }

        pub(crate) fn append(&self, parts: [&[u8]; 2]) -> io::Result<usize> {
            (&self.0).write(&parts.concat())
        }
    }
}

impl std::io::Write for KeptFile {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.append([bytes, &[]])
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
