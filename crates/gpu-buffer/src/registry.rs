//! Finding a buffer by its id.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{PoisonError, RwLock};

use crate::error::Refusal;
use crate::raw::layout::Draft;
use crate::raw::process::Process;
use crate::raw::roster;
use crate::sync::{LANES, thread_local};
use crate::{Error, Handle, Outcome, thread_exit};

/// It lives on through a fork, so that a child uses none of its parent's ids again.
static NEXT_ID: AtomicU64 = AtomicU64::new(1);

thread_local! {
    // The last buffer that this thread wrote to by id, for each lane.
    static RECENT: RefCell<ManuallyDrop<Recent>> = const { RefCell::new(ManuallyDrop::new(NONE_RECENT)) };
}

type Recent = [Option<Handle>; LANES];
const NONE_RECENT: Recent = [const { None }; LANES];

pub(crate) fn forget_recent() {
    drop(ManuallyDrop::into_inner(
        RECENT.with(|recent| recent.replace(ManuallyDrop::new(NONE_RECENT))),
    ));
}

/// A buffer's number. It is never 0, and never used for another buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BufferId(NonZeroU64);

impl BufferId {
    /// The id with this number, unless that is 0.
    #[inline]
    pub fn new(number: u64) -> Option<Self> {
        NonZeroU64::new(number).map(Self)
    }

    /// Its number.
    #[inline]
    pub fn get(self) -> u64 {
        self.0.get()
    }

    /// The buffer with this id.
    pub fn find(self) -> Result<Handle, Error> {
        Ok(self.look_up()?)
    }

    fn look_up(self) -> Result<Handle, Refusal> {
        let registry = &Process::running().registry;
        let buffers = registry.buffers.read().unwrap_or_else(PoisonError::into_inner);
        let absence =
            if self.get() < registry.first_id { Refusal::Inherited } else { Refusal::Destroyed };
        buffers.get(&self).cloned().ok_or(absence)
    }

    /// Like [`Handle::write_bytes`], for a caller that has only the id. Each thread remembers the
    /// buffers that it uses, but an ordered write is still slower this way.
    #[inline(always)]
    pub fn write_bytes(
        self,
        category: u32,
        kind: u32,
        payload: &[u8],
        align: usize,
    ) -> Result<Outcome, Error> {
        if let Some(draft) = Draft::new(category, kind, payload, align)
            && roster::write_leased(self, draft)
        {
            return Ok(Outcome::Stored);
        }
        Ok(self.write_through_handle(category, kind, payload, align)?)
    }

    #[inline(never)]
    fn write_through_handle(
        self,
        category: u32,
        kind: u32,
        payload: &[u8],
        align: usize,
    ) -> Result<Outcome, Refusal> {
        let written = RECENT.with(|recent| {
            let mut recent = recent.try_borrow_mut().ok()?;
            let handle = match &mut recent[self.lane()] {
                Some(handle) if handle.id() == self => handle,
                other => other.insert(self.look_up().ok().filter(|_| thread_exit::may_keep())?),
            };
            Some(handle.offer(category, kind, payload, align))
        });
        // The thread may keep nothing, or there is no such buffer.
        written.unwrap_or_else(|| self.write_afresh(category, kind, payload, align))
    }

    #[cold]
    fn write_afresh(
        self,
        category: u32,
        kind: u32,
        payload: &[u8],
        align: usize,
    ) -> Result<Outcome, Refusal> {
        self.look_up()?.offer(category, kind, payload, align)
    }

    #[inline(always)]
    #[cfg_attr(loom, allow(clippy::modulo_one, reason = "the model has one lane"))]
    pub(crate) fn lane(self) -> usize {
        self.get() as usize % LANES
    }
}

pub(crate) struct Registry {
    /// Its lock is never held across a step of the protocol, so the model need not see it.
    buffers: RwLock<BTreeMap<BufferId, Handle>>,
    /// Lower ids are from before a fork.
    first_id: u64,
}

impl Default for Registry {
    fn default() -> Self {
        Self { buffers: RwLock::default(), first_id: NEXT_ID.load(Relaxed) }
    }
}

impl Registry {
    /// An id whose lane the fewest buffers use.
    pub(crate) fn new_id(&self) -> BufferId {
        let mut users = [0_usize; LANES];
        let buffers = self.buffers.read().unwrap_or_else(PoisonError::into_inner);
        buffers.keys().for_each(|id| users[id.lane()] += 1);
        let fewest = users.into_iter().min();
        loop {
            let id = BufferId::new(NEXT_ID.fetch_add(1, Relaxed));
            if let Some(id) = id.filter(|id| Some(users[id.lane()]) == fewest) {
                return id;
            }
        }
    }

    pub(crate) fn insert(&self, handle: Handle) {
        self.buffers.write().unwrap_or_else(PoisonError::into_inner).insert(handle.id(), handle);
    }

    pub(crate) fn remove(&self, id: BufferId) {
        self.buffers.write().unwrap_or_else(PoisonError::into_inner).remove(&id);
    }
}
