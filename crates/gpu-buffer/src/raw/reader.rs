//! The callback thread's side of the two halves.
//!
//! Invariants:
//! - A buffer has one `Reader`, and only it frees a sealed half. So a half that it sees sealed stays so.
//! - It reads a sealed half only after every window that was open at the seal has closed, and every
//!   lease on it has ended. The half is then a whole chain that nobody writes.
//! - It frees the storage only in `finish`. Dropped in any other way, it leaks that.

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::halves::{Apart, Halves};
use super::layout::Chain;
use super::process::Process;
use super::storage::{SLACK, Storage};
use crate::head::Head;
use crate::sync::{self, AtomicU64, AtomicUsize};
use crate::{BufferId, Error, MAX_SIZE, Options, Ordering};

pub(crate) struct Reader {
    halves: Arc<Halves>,
    storage: ManuallyDrop<Storage>,
}

impl Reader {
    pub(crate) fn new(
        process: &'static Process,
        id: BufferId,
        options: &Options,
    ) -> Result<Self, Error> {
        if !(1..=MAX_SIZE).contains(&options.size) {
            return Err(Error::Size { size: options.size });
        }
        let size = options.size.next_multiple_of(sync::page_size());
        let storage = Storage::new(size).ok_or(Error::Memory { size })?;
        let halves = Halves {
            head: Apart(AtomicU64::new(Head::default().0)),
            sealed_len: AtomicUsize::new(0),
            id,
            process,
            start: storage.start(),
            capacity: size + SLACK,
            watermark: options.watermark,
            has_leases: options.ordering == Ordering::PerThread && sync::prepare_heavy_fence(),
        };
        Ok(Self { halves: Arc::new(halves), storage: ManuallyDrop::new(storage) })
    }

    pub(crate) fn halves(&self) -> &Arc<Halves> {
        &self.halves
    }

    /// Seals the open half, unless it is empty or the other is sealed.
    pub(crate) fn seal(&mut self) {
        self.change(|head| (!head.has_sealed() && head.offset() > 0).then(|| head.swapped()));
    }

    /// Hands any sealed half to `read`, and frees it. Returns whether writers were waiting for that.
    pub(crate) fn read_sealed(&mut self, read: impl FnOnce(Chain)) -> bool {
        let halves = &*self.halves;
        let Some(half) = Head(halves.head.0.load(Acquire)).sealed_half() else { return false };
        self.await_writers(half);
        // SAFETY: by the second invariant, until the release below.
        read(unsafe { Chain::new(halves.start_of(half), halves.sealed_len.load(Relaxed)) });
        self.change(|head| Some(head.released(halves.watermark))).is_wanted()
    }

    /// Frees the storage of a buffer that is closed and empty.
    pub(crate) fn finish(self) {
        let head = self.halves.head();
        if head.is_closed() && !head.has_sealed() && head.offset() == 0 {
            drop(ManuallyDrop::into_inner(self.storage));
        }
    }

    fn await_writers(&self, half: usize) {
        let Halves { id, process, has_leases, .. } = *self.halves;
        let mut has_revoked = false;
        for lane in process.roster.lanes(id) {
            // This comes first, because the open window may be taking a lease.
            lane.await_reservation();
            has_revoked |= has_leases && lane.revoke(id, half);
        }
        if has_revoked {
            sync::heavy_fence();
            process.roster.lanes(id).for_each(|lane| lane.await_leased_write());
        }
    }

    /// Returns the head as it was.
    fn change(&self, step: impl Fn(Head) -> Option<Head>) -> Head {
        loop {
            let head = self.halves.head();
            let Some(next) = step(head) else { return head };
            if self.halves.exchange(head, next) {
                if next.open_half() != head.open_half() {
                    self.halves.sealed_len.store(head.offset(), Relaxed);
                }
                return head;
            }
        }
    }
}
