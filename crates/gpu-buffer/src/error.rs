use std::io;

/// Why a call failed. A write that fails stores nothing, and is not counted as a drop.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum Error {
    /// The size is 0, or above [`MAX_SIZE`](crate::MAX_SIZE).
    #[error("a buffer's size must be from 1 byte to 1 GiB, and not {size}")]
    #[non_exhaustive]
    Size { size: usize },
    /// The system has no memory for the two halves.
    #[error("no memory for two halves of {size} bytes")]
    #[non_exhaustive]
    Memory { size: usize },
    /// The system would not start a thread.
    #[error("cannot start a callback thread: {cause}")]
    #[non_exhaustive]
    Thread { cause: io::Error },
    /// The alignment is no power of two.
    #[error("a record's alignment must be a power of two")]
    Alignment,
    /// The record would not fit even in an empty half.
    #[error("the record is too large for a half of the buffer")]
    TooLarge,
    /// The buffer is gone or going, or the id never was a buffer's.
    #[error("the buffer is destroyed, or never existed")]
    Destroyed,
    /// The buffer or callback thread was made before a fork, and this is the child.
    #[error("the buffer or its thread belongs to the process that this one was forked from")]
    Inherited,
    /// A callback would have waited for its own thread, directly or through other callbacks.
    #[error("a callback cannot wait for the thread that runs it")]
    WouldDeadlock,
    /// The callback panicked since this was last reported. The flush or destroy itself is done.
    #[error("the callback panicked, and may have missed any of {records} records: {message}")]
    #[non_exhaustive]
    CallbackPanicked {
        /// How many records were in the batches that it panicked on.
        records: u64,
        /// What the first of those panics said.
        message: String,
    },
}

/// The errors of a write. Unlike an `Error`, this comes back from a call in a register.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Refusal {
    Alignment,
    TooLarge,
    Destroyed,
    Inherited,
    WouldDeadlock,
}

impl From<Refusal> for Error {
    #[inline]
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Alignment => Self::Alignment,
            Refusal::TooLarge => Self::TooLarge,
            Refusal::Destroyed => Self::Destroyed,
            Refusal::Inherited => Self::Inherited,
            Refusal::WouldDeadlock => Self::WouldDeadlock,
        }
    }
}
