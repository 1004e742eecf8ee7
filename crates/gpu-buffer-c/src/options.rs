//! `gpu_buffer_options`, as the library's own.

use std::ffi::{CStr, c_char, c_void};
use std::path::PathBuf;
use std::time::Duration;

use gpu_buffer::{CallbackThread, Options, Ordering, Policy};

use crate::status::Status;

const PER_THREAD: u32 = 1;
const OWN_THREAD: u32 = 1 << 16;
const NO_THREAD: u32 = 1 << 17;
const WHOLE_BATCHES: u32 = 1 << 18;
const NO_LIMIT: u64 = u64::MAX;

pub(crate) type Release = unsafe extern "C" fn(*mut c_void);

#[repr(C)]
pub(crate) struct COptions {
    struct_size: usize,
    pub(crate) context_id: u64,
    size: usize,
    pub(crate) watermark: usize,
    pub(crate) policy: u32,
    pub(crate) flags: u32,
    max_delay_ns: u64,
    write_timeout_ns: u64,
    exit_timeout_ns: u64,
    file: *const c_char,
    pub(crate) release: Option<Release>,
    pub(crate) library: *mut c_void,
}

impl COptions {
    pub(crate) fn new(size: usize) -> Self {
        let defaults = Options::new(size);
        let nanoseconds =
            |limit: Option<Duration>| limit.map_or(NO_LIMIT, |it| it.as_nanos() as u64);
        Self {
            struct_size: size_of::<Self>(),
            context_id: defaults.context_id,
            size,
            watermark: defaults.watermark,
            policy: 2,
            flags: 0,
            max_delay_ns: nanoseconds(defaults.max_delay),
            write_timeout_ns: nanoseconds(defaults.write_timeout),
            exit_timeout_ns: nanoseconds(Some(defaults.exit_timeout)),
            file: std::ptr::null(),
            release: None,
            library: std::ptr::null_mut(),
        }
    }

    /// # Safety
    /// By the crate's first invariant.
    pub(crate) unsafe fn at<'a>(options: *const Self) -> Result<&'a Self, Status> {
        // SAFETY: every version of the struct begins with its size.
        unsafe {
            let is_ours = options.cast::<usize>().as_ref() == Some(&size_of::<Self>());
            if is_ours { Ok(&*options) } else { Err(Status::InvalidArgument) }
        }
    }

    pub(crate) fn wants_whole_batches(&self) -> bool {
        self.flags & WHOLE_BATCHES != 0
    }

    /// # Safety
    /// `file` is null or a string.
    pub(crate) unsafe fn to_options(&self) -> Result<Options, Status> {
        let has = |flag| self.flags & flag != 0;
        let has_unknown_flags = has(!(PER_THREAD | OWN_THREAD | NO_THREAD | WHOLE_BATCHES));
        if has_unknown_flags || has(OWN_THREAD) && has(NO_THREAD) {
            return Err(Status::InvalidArgument);
        }
        let limit =
            |nanoseconds| (nanoseconds != NO_LIMIT).then(|| Duration::from_nanos(nanoseconds));
        let mut options = Options::new(self.size);
        options.context_id = self.context_id;
        options.watermark = self.watermark;
        options.policy = match self.policy {
            0 | 1 => Policy::Discard,
            2 => Policy::Lossless,
            16 => Policy::KeepNewest,
            _ => return Err(Status::InvalidArgument),
        };
        options.ordering = if has(PER_THREAD) { Ordering::PerThread } else { Ordering::Ordered };
        options.max_delay = limit(self.max_delay_ns);
        options.write_timeout = limit(self.write_timeout_ns);
        options.exit_timeout = limit(self.exit_timeout_ns).unwrap_or(Duration::MAX);
        options.delivers_on_caller = has(NO_THREAD);
        // SAFETY: the caller's promise.
        options.file = unsafe { path(self.file) }.ok();
        options.thread = has(OWN_THREAD).then(CallbackThread::spawn).transpose()?;
        Ok(options)
    }
}

/// # Safety
/// `text` is null or a string.
pub(crate) unsafe fn path(text: *const c_char) -> Result<PathBuf, Status> {
    if text.is_null() {
        return Err(Status::InvalidArgument);
    }
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(text) };
    #[cfg(unix)]
    return Ok(
        <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(text.to_bytes()).into()
    );
    #[cfg(not(unix))]
    Ok(text.to_string_lossy().into_owned().into())
}
