//! The choices that a buffer is made with, and what becomes of a record under them.

/// What a write does when one half is full and the callback has not finished with the other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Policy {
    /// It sleeps until there is room.
    #[default]
    Lossless,
    /// It drops the new record, and counts that.
    Discard,
    /// It drops the older half's records, and counts them. That makes a flight recorder: the
    /// callback runs only for a flush, a destroy or an exit, and until then the newest records stay
    /// for a [`snapshot`](crate::Handle::snapshot). The watermark and the delay do not apply.
    KeepNewest,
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

/// What became of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It is in the buffer.
    Stored,
    /// There was no room, and the write could not wait for any. It is counted.
    Dropped,
}
