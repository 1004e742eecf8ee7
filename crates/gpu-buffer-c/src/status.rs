use std::ffi::{CStr, c_int};
use std::io;
use std::panic::{self, AssertUnwindSafe};

use gpu_buffer::{Error, FileProblem};

/// All of `gpu_buffer_status` but success.
#[derive(Clone, Copy)]
pub(crate) enum Status {
    Dropped = 1,
    InvalidArgument,
    NotFound,
    TooLarge,
    WouldDeadlock,
    Inherited,
    OutOfResources,
    Internal,
    File,
    BadFile,
    FileInUse,
    FileHasRecords,
    Incomplete,
}

impl From<Error> for Status {
    #[cold]
    #[inline(never)]
    fn from(error: Error) -> Self {
        match error {
            Error::Size { .. } | Error::Alignment | Error::NoSnapshots => Self::InvalidArgument,
            Error::Destroyed => Self::NotFound,
            Error::TooLarge => Self::TooLarge,
            Error::WouldDeadlock => Self::WouldDeadlock,
            Error::Inherited => Self::Inherited,
            Error::Memory { .. } | Error::Thread { .. } => Self::OutOfResources,
            Error::File { problem, .. } => match problem {
                FileProblem::System(cause) => Self::of_system(&cause),
                FileProblem::InUse => Self::FileInUse,
                FileProblem::HasRecords => Self::FileHasRecords,
                _ => Self::BadFile,
            },
            _ => Self::Internal,
        }
    }
}

impl From<gpu_trace::Error> for Status {
    fn from(error: gpu_trace::Error) -> Self {
        match error {
            gpu_trace::Error::Buffer(error) => error.into(),
            gpu_trace::Error::Output { cause, .. } => Self::of_system(&cause),
            gpu_trace::Error::InUse { .. } => Self::FileInUse,
            _ => Self::BadFile,
        }
    }
}

impl Status {
    fn of_system(cause: &io::Error) -> Self {
        const EIO: i32 = 5;
        const EFBIG: i32 = 27;
        let own = if cause.kind() == io::ErrorKind::FileTooLarge { EFBIG } else { EIO };
        errno::set_errno(errno::Errno(cause.raw_os_error().unwrap_or(own)));
        Self::File
    }
}

#[inline(always)]
pub(crate) fn status_of(call: impl FnOnce() -> Result<(), Status>) -> c_int {
    let caught = gpu_buffer::uncancellable(|| panic::catch_unwind(AssertUnwindSafe(call)));
    code_of(caught.unwrap_or(Err(Status::Internal)))
}

/// For a write, which has nothing in it that panics, and which a catch would slow.
#[inline(always)]
pub(crate) fn code_of(result: Result<(), Status>) -> c_int {
    result.map_or_else(|status| status as c_int, |()| 0)
}

pub(crate) fn text_of(status: c_int) -> &'static CStr {
    const TEXTS: [&CStr; Status::Incomplete as usize + 1] = [
        c"success",
        c"the record was dropped",
        c"an argument is invalid",
        c"the buffer is destroyed, or never existed",
        c"the record is too large for the buffer",
        c"a callback or a write cannot wait for the thread that runs it",
        c"the buffer belongs to the process that this one was forked from",
        c"the system has no memory or thread to give",
        c"a fault in gpu-buffer",
        c"the file cannot be read or written",
        c"the file is not a buffer's, or is damaged, or of a later version",
        c"a running program is using the file",
        c"the file has records that were never delivered: recover them, and remove it",
        c"records may be missing: the file is in use, or damaged",
    ];
    usize::try_from(status)
        .ok()
        .and_then(|index| TEXTS.get(index))
        .map_or(c"unknown status", |it| it)
}
