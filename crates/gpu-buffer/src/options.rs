use crate::CallbackThread;

/// The most bytes that a half can hold: 1 GiB.
pub const MAX_SIZE: usize = 1 << 30;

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
        }
    }
}

/// What a write does when one half is full and the callback has not finished with the other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Policy {
    /// It sleeps until there is room.
    #[default]
    Lossless,
    /// It drops the new record, and counts that.
    Discard,
}

/// Which order the records arrive in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ordering {
    /// A write that ended before another began is delivered first, whichever threads made them.
    #[default]
    Ordered,
    /// Each thread's records keep their order, and the watermark may be reached early. In return a
    /// busy thread's writes touch nothing that other threads do.
    PerThread,
}
