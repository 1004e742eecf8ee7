use std::io;
use std::path::PathBuf;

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
    /// A callback would have waited for its own thread, directly or through other callbacks. Or a
    /// flush was called inside a write, as by a signal handler.
    #[error("a callback or a write cannot wait for the thread that runs it")]
    WouldDeadlock,
    /// Only a buffer that keeps the newest records has snapshots.
    #[error("a snapshot needs a buffer whose policy is to keep the newest records")]
    NoSnapshots,
    /// A buffer's file cannot be made, or read.
    #[error("{}: {problem}", path.display())]
    #[non_exhaustive]
    File { path: PathBuf, problem: FileProblem },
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

/// What is wrong with a buffer's file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum FileProblem {
    #[error("{0}")]
    System(#[from] io::Error),
    #[error("it is not a gpu-buffer file")]
    Foreign,
    #[error("it has version {0} of the format, and this release reads version 1")]
    Version(u64),
    #[error("its header is damaged")]
    Damaged,
    #[error("it is cut short, at {len} of {expected} bytes")]
    #[non_exhaustive]
    CutShort { len: u64, expected: u64 },
    #[error("a running buffer is using it")]
    InUse,
    #[error("it has records that were never delivered: recover them, and remove it")]
    HasRecords,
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
