use std::ffi::{CStr, c_int};
use std::panic::{self, AssertUnwindSafe};

use gpu_buffer::Error;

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
}

impl From<Error> for Status {
    #[cold]
    #[inline(never)]
    fn from(error: Error) -> Self {
        match error {
            Error::Size { .. } | Error::Alignment => Self::InvalidArgument,
            Error::Destroyed => Self::NotFound,
            Error::TooLarge => Self::TooLarge,
            Error::WouldDeadlock => Self::WouldDeadlock,
            Error::Inherited => Self::Inherited,
            Error::Memory { .. } | Error::Thread { .. } => Self::OutOfResources,
            _ => Self::Internal,
        }
    }
}

#[inline(always)]
pub(crate) fn status_of(call: impl FnOnce() -> Result<(), Status>) -> c_int {
    let result = panic::catch_unwind(AssertUnwindSafe(call)).unwrap_or(Err(Status::Internal));
    result.map_or_else(|status| status as c_int, |()| 0)
}

pub(crate) fn text_of(status: c_int) -> &'static CStr {
    const TEXTS: [&CStr; Status::Internal as usize + 1] = [
        c"success",
        c"the record was dropped",
        c"an argument is invalid",
        c"the buffer is destroyed, or never existed",
        c"the record is too large for the buffer",
        c"a callback cannot wait for the thread that runs it",
        c"the buffer belongs to the process that this one was forked from",
        c"the system has no memory or thread to give",
        c"a fault in gpu-buffer",
    ];
    usize::try_from(status)
        .ok()
        .and_then(|index| TEXTS.get(index))
        .map_or(c"unknown status", |it| it)
}
