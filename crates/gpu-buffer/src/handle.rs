use std::fmt;
use std::sync::Arc;

use crate::directory::Directory;
use crate::entry::Entry;
use crate::error::Error;
use crate::id::BufferId;
use crate::policy::Ordering;
use crate::snapshot::Snapshot;

/// A way to a buffer, for any thread. Once the buffer is destroyed, its calls are errors.
#[derive(Clone)]
pub struct Handle {
    /// Each step through a pointer shows in a write's time, so this repeats what `entry` has.
    id: BufferId,
    pub(crate) entry: Arc<Entry>,
}

impl Handle {
    pub(crate) fn new(entry: Arc<Entry>) -> Self {
        Self { id: entry.shared.halves.id, entry }
    }

    /// Returns once the callback has had every earlier record of every thread, and the count of
    /// every earlier drop.
    pub fn flush(&self) -> Result<(), Error> {
        self.entry.shared.flush()
    }

    /// Starts a [`flush`](Self::flush), and does not wait for it. A callback or a signal handler may
    /// call this.
    pub fn start_flush(&self) -> Result<(), Error> {
        let before = errno::errno();
        let started = self.entry.shared.start_flush();
        errno::set_errno(before);
        Ok(started.map(drop)?)
    }

    /// Delivers on this thread whatever is due: a full half, a flush that was started, or records that
    /// have waited since an earlier call. It does nothing unless the buffer
    /// [delivers on its caller](crate::Options::delivers_on_caller).
    pub fn poll(&self) -> Result<(), Error> {
        self.entry.shared.poll()
    }

    /// Copies the records of a buffer that [keeps the newest](crate::Policy::KeepNewest), and leaves
    /// them in it. Writers go on meanwhile, until they need the older half.
    pub fn snapshot(&self) -> Result<Snapshot, Error> {
        self.entry.shared.snapshot()
    }

    /// Delivers what is left, frees the memory, and drops the callback, all before it returns. A
    /// write that races with it is delivered, counted as dropped, or refused.
    pub fn destroy(&self) -> Result<(), Error> {
        self.entry.destroy()
    }

    /// The id by which it is [found](BufferId::find).
    #[inline]
    pub fn id(&self) -> BufferId {
        self.id
    }

    /// The bytes in each half, after rounding.
    pub fn size(&self) -> usize {
        self.entry.shared.halves.size
    }

    /// The ordering that it has. That is `Ordered`, whatever was asked for, where Linux refuses the
    /// `membarrier` call.
    pub fn ordering(&self) -> Ordering {
        if self.entry.shared.halves.has_leases { Ordering::PerThread } else { Ordering::Ordered }
    }

    /// How many records it has dropped since it was made.
    pub fn dropped(&self) -> u64 {
        self.entry.shared.halves.dropped()
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Handle").field("id", &self.id()).finish_non_exhaustive()
    }
}

impl BufferId {
    /// The buffer with this id.
    pub fn find(self) -> Result<Handle, Error> {
        Ok(Handle::new(Directory::find(self)?))
    }
}

/// The running thread's number, which on Linux is the kernel's. It is as safe to call as a write,
/// and after a thread's first write costs no system call. It is 0 before any buffer is made.
#[inline(always)]
pub fn thread_id() -> u32 {
    #[cold]
    fn take_seat() -> u32 {
        let before = errno::errno();
        let id = Directory::existing().and_then(|it| it.host.process.roster.own_thread_id());
        errno::set_errno(before);
        id.unwrap_or(0)
    }
    crate::raw::roster::last_thread_id().unwrap_or_else(take_seat)
}
