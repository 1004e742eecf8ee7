//! The reading side of the two halves.
//!
//! Invariants:
//! - A buffer has one `Reader`, and only it frees a sealed half. So a half that it sees sealed stays so.
//! - It reads a half in place only after every window that was open has closed, and every lease on
//!   it has ended. What was reserved by then is a whole chain that nobody writes.
//! - Where a window stays open, it reads a copy. If that window might yet close, the half is never
//!   used again, and the storage never freed.
//! - It frees the storage only in `finish`. Dropped in any other way, it leaks that.

use std::hash::{BuildHasher, RandomState};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::slice;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::chain::Chain;
use super::halves::{Apart, Halves, SLACK};
use super::lane::Key;
use super::process::Process;
use super::storage::Storage;
use crate::error::Error;
use crate::file::header::{self, Header};
use crate::head::{Head, MAX_SIZE};
use crate::id::BufferId;
use crate::item::{Stamp, WORD};
use crate::snapshot::Snapshot;
use crate::sync::{self, AtomicU64, AtomicUsize, witness};

/// What the halves are made from.
pub(crate) struct Shape<'a> {
    pub(crate) id: BufferId,
    pub(crate) context_id: u64,
    pub(crate) size: usize,
    pub(crate) watermark: usize,
    pub(crate) wants_leases: bool,
    pub(crate) file: Option<&'a Path>,
}

pub(crate) struct Reader {
    halves: Arc<Halves>,
    process: &'static Process,
    storage: ManuallyDrop<Storage>,
    salt: u64,
    generations: [u64; 2],
    has_left_a_writer: bool,
}

/// The state of the writes to a half, from best to worst.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Writes {
    Ended,
    /// Some never will.
    Abandoned,
    /// Some have taken too long, but might yet end.
    Stuck,
}

/// A half cannot be read yet, because a writer has stopped in the middle of a record.
pub(crate) struct Stalled;

impl Reader {
    pub(crate) fn new(process: &'static Process, shape: &Shape) -> Result<Self, Error> {
        if !(1..=MAX_SIZE).contains(&shape.size) {
            return Err(Error::Size { size: shape.size });
        }
        let size = shape.size.next_multiple_of(sync::page_size());
        let capacity = size + if shape.file.is_some() { 2 * SLACK } else { SLACK };
        let salt = RandomState::new().hash_one(std::process::id());
        let generations = [0, 1];
        let (storage, file) = match shape.file {
            None => (Storage::in_memory(capacity).ok_or(Error::Memory { size })?, None),
            Some(path) => {
                let (process_id, context_id) = (std::process::id(), shape.context_id);
                let header =
                    Header { capacity, salt, process_id, context_id, generations, dropped: 0 };
                let (storage, live_header) = Storage::in_file(path, &header)?;
                (storage, Some(live_header))
            }
        };
        let halves = Arc::new(Halves {
            head: Apart(AtomicU64::new(Head::default().0)),
            drops: Apart(AtomicU64::new(0)),
            sealed_len: AtomicUsize::new(capacity),
            stamps: generations.map(|generation| AtomicU64::new(Stamp::new(salt, generation).0)),
            id: shape.id,
            context_id: shape.context_id,
            starts: [storage.start(), storage.start().wrapping_add(capacity)],
            size,
            capacity,
            watermark: shape.watermark,
            has_leases: shape.wants_leases && sync::prepare_heavy_fence(),
            file,
        });
        let storage = ManuallyDrop::new(storage);
        Ok(Self { halves, process, storage, salt, generations, has_left_a_writer: false })
    }

    pub(crate) fn halves(&self) -> &Arc<Halves> {
        &self.halves
    }

    /// Seals the open half, unless it is empty or the other is sealed.
    pub(crate) fn seal(&mut self) {
        self.change(|head| (!head.has_sealed() && head.offset() > 0).then(|| head.swapped()));
    }

    /// Hands any sealed half to `read`, and frees it. Returns whether writers were waiting for that.
    ///
    /// If `is_urgent`, a writer that is stuck loses its record, and the buffer is closed.
    pub(crate) fn read_sealed(
        &mut self,
        is_urgent: bool,
        read: impl FnOnce(Chain),
    ) -> Result<bool, Stalled> {
        let Some(half) = self.acquire_head().sealed_half() else { return Ok(false) };
        let writes = self.await_writes(half);
        if writes == Writes::Stuck && !is_urgent {
            return Err(Stalled);
        }
        let len = self.halves.sealed_len.load(Relaxed);
        if writes == Writes::Ended {
            let before = sync::with_own(|own| own.reading.replace(self.storage.mapped));
            // SAFETY: by the second invariant, until the release below.
            read(Chain(unsafe { slice::from_raw_parts(self.halves.start_of(half), len) }));
            sync::with_own(|own| own.reading.set(before));
        } else {
            let mut copy = Snapshot::new(self.halves.capacity).ok_or(Stalled)?;
            self.copy(half, len, writes, &mut copy);
            read(copy.newer_chain());
        }
        if writes == Writes::Stuck {
            self.has_left_a_writer = true;
            self.halves.close();
        }
        // A child that the callback forked shares the file, and must not empty it.
        Ok(self.process.is_running() && (self.release(half).is_wanted() || self.has_left_a_writer))
    }

    /// Copies what both halves hold, and frees neither.
    pub(crate) fn copy_all(&mut self, snapshot: &mut Snapshot) {
        let head = self.acquire_head();
        if let Some(half) = head.sealed_half() {
            let writes = self.await_writes(half);
            self.copy(half, self.halves.sealed_len.load(Relaxed), writes, snapshot);
        }
        let writes = self.await_writes(head.open_half());
        self.copy(head.open_half(), head.offset(), writes, snapshot);
    }

    /// Frees the storage of a buffer that is closed and empty.
    pub(crate) fn finish(self) {
        if let Some(file) = &self.halves.file {
            file.detach();
        }
        let head = self.halves.head();
        if head.is_closed() && head.is_empty() && !self.has_left_a_writer {
            drop(ManuallyDrop::into_inner(self.storage));
        }
    }

    fn acquire_head(&self) -> Head {
        Head(self.halves.head.0.load(Acquire))
    }

    fn await_writes(&self, half: usize) -> Writes {
        let id = self.halves.id;
        let await_windows = || {
            let stuck = self.process.roster.seats().filter(|seat| !seat.lane(id).await_window());
            let states = stuck.map(|seat| match seat.is_abandoned(id) {
                true => Writes::Abandoned,
                false => Writes::Stuck,
            });
            states.max().unwrap_or(Writes::Ended)
        };
        self.revoke_leases(half);
        let writes = await_windows();
        // A window that was open may have been taking a lease.
        if self.revoke_leases(half) { writes.max(await_windows()) } else { writes }
    }

    /// Returns whether there were any. A write that still uses one then shows as an open window.
    fn revoke_leases(&self, half: usize) -> bool {
        if !self.halves.has_leases {
            return false;
        }
        let mut has_revoked = false;
        for seat in self.process.roster.seats() {
            has_revoked |= seat.lane(self.halves.id).revoke(Key::of(&self.halves), half);
        }
        if has_revoked {
            sync::heavy_fence();
        }
        has_revoked
    }

    fn copy(&self, half: usize, len: usize, writes: Writes, snapshot: &mut Snapshot) {
        let start = self.halves.start_of(half);
        let range = half * self.halves.capacity..half * self.halves.capacity + len;
        let copy = &mut snapshot.bytes_mut()[range.clone()];
        if writes == Writes::Ended {
            witness::read(start, len);
            // SAFETY: by the second invariant.
            copy.copy_from_slice(unsafe { slice::from_raw_parts(start, len) });
            return snapshot.add(range);
        }
        // A stuck writer may go on at any time. Its item's first word is stored last, and read first.
        for (index, word) in copy.as_chunks_mut::<WORD>().0.iter_mut().enumerate() {
            // SAFETY: the word is in the half, and aligned.
            let place =
                unsafe { std::sync::atomic::AtomicU64::from_ptr(start.cast::<u64>().add(index)) };
            // The bytes of a half are not loom's atomics. The model cannot see this.
            *word = place.load(Acquire).to_ne_bytes();
        }
        snapshot.add_mended(range, self.halves.stamp_of(half), self.halves.is_checked());
    }

    /// Returns the head as it was.
    fn release(&mut self, half: usize) -> Head {
        let halves = &*self.halves;
        self.generations[half] += 2;
        let generation = self.generations[half];
        if let Some(file) = &halves.file {
            file.words()[header::GENERATIONS + half].store(generation, Relaxed);
        }
        halves.stamps[half].store(Stamp::new(self.salt, generation).0, Relaxed);
        halves.sealed_len.store(halves.capacity, Relaxed);
        self.change(|head| Some(head.released(halves.watermark)))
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
