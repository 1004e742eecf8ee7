use std::path::PathBuf;
use std::time::Duration;

use crate::callback_thread::CallbackThread;
use crate::policy::{Ordering, Policy};

/// How to make a [`Buffer`](crate::Buffer).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The bytes in each of the two halves, before rounding up to a page. A record takes 16 bytes
    /// more than its payload, rounded up to 8.
    pub size: usize,
    /// The payload bytes in a half at which a flush starts. At 0, every record starts one. Unless
    /// changed, only a full half does.
    pub watermark: usize,
    /// What a write does when both halves are taken.
    pub policy: Policy,
    /// Which order the records arrive in.
    pub ordering: Ordering,
    /// A number of your own, which each [`Batch`](crate::Batch) repeats.
    pub context_id: u64,
    /// Where the callback runs, if not on the thread that all other buffers share.
    pub thread: Option<CallbackThread>,
    /// The longest that a record waits for a flush to start: a second, unless changed.
    pub max_delay: Option<Duration>,
    /// The longest that a lossless write waits for room. It then drops its record, and counts that.
    pub write_timeout: Option<Duration>,
    /// The longest that the program's exit waits for what is left to be delivered: 5 seconds,
    /// unless changed. At zero, an exit delivers nothing.
    pub exit_timeout: Duration,
    /// Starts no thread. The callback runs inside [`poll`](crate::Handle::poll), a waiting flush,
    /// a destroy, the exit, and a lossless write that finds no room.
    pub delivers_on_caller: bool,
    /// Keeps the halves in this file, from which [`recover`](crate::recover) reads them if the
    /// process dies. A file that is there is replaced only if it is a buffer's, and has no records.
    pub file: Option<PathBuf>,
}

impl Options {
    /// The options for a lossless, ordered buffer.
    pub fn new(size: usize) -> Self {
        Self {
            size,
            watermark: usize::MAX,
            policy: Policy::default(),
            ordering: Ordering::default(),
            context_id: 0,
            thread: None,
            max_delay: Some(Duration::from_secs(1)),
            write_timeout: None,
            exit_timeout: Duration::from_secs(5),
            delivers_on_caller: false,
            file: None,
        }
    }
}
