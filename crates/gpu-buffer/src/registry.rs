//! Finding a buffer by its id, from anywhere: a search waits for no lock, and never frees memory.
//!
//! For that, the registry lets go of a destroyed buffer only when nothing else holds it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, OnceLock, RwLock};

use crate::entry::Entry;
use crate::id::BufferId;
use crate::sync::{LANES, Mutex, lock};

/// It lives on through a fork, so that a child uses none of its parent's ids again.
static NEXT_ID: AtomicU64 = AtomicU64::new(1);

const NO_ID: u64 = 0;

#[derive(Default)]
pub(crate) struct Registry {
    /// A list for each lane. No lock of a slot is held across a step of the protocol, so the model
    /// need not see them.
    lists: [Slot; LANES],
    changing: Mutex<()>,
}

#[derive(Default)]
struct Slot {
    id: AtomicU64,
    /// It is only ever tried, and for writing only while there is no id. So whoever found the id can
    /// read it, unless the buffer is gone.
    entry: RwLock<Option<Arc<Entry>>>,
    next: OnceLock<Box<Slot>>,
}

impl Slot {
    fn and_later(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |slot| slot.next.get().map(Box::as_ref))
    }

    fn entry(&self) -> Option<Arc<Entry>> {
        self.entry.try_read().ok()?.clone()
    }

    fn try_fill(&self, entry: &Arc<Entry>) -> bool {
        if self.id.load(Relaxed) != NO_ID {
            return false;
        }
        match self.entry.try_write() {
            Ok(mut held) if held.is_none() => *held = Some(Arc::clone(entry)),
            _ => return false,
        }
        self.id.store(entry.shared.halves.id.get(), Release);
        true
    }

    fn take_if_unused(&self) -> Option<Arc<Entry>> {
        if !self.entry()?.shared.is_gone() {
            return None;
        }
        self.id.store(NO_ID, Relaxed);
        self.entry.try_write().ok()?.take_if(|entry| entry.is_unused())
    }
}

pub(crate) fn next_id() -> u64 {
    NEXT_ID.load(Relaxed)
}

impl Registry {
    pub(crate) fn find(&self, id: BufferId) -> Option<Arc<Entry>> {
        let mut slots = self.lists[id.lane()].and_later();
        let entry = slots.find(|slot| slot.id.load(Acquire) == id.get())?.entry()?;
        (entry.shared.halves.id == id && !entry.shared.is_gone()).then_some(entry)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = Arc<Entry>> {
        self.slots().filter_map(Slot::entry).filter(|entry| !entry.shared.is_gone())
    }

    /// An id whose lane the fewest buffers use.
    pub(crate) fn new_id(&self) -> BufferId {
        let is_used = |slot: &&Slot| slot.id.load(Relaxed) != NO_ID;
        let users = self.lists.each_ref().map(|list| list.and_later().filter(is_used).count());
        let fewest = users.into_iter().min();
        loop {
            let id = BufferId::new(NEXT_ID.fetch_add(1, Relaxed));
            if let Some(id) = id.filter(|id| Some(users[id.lane()]) == fewest) {
                return id;
            }
        }
    }

    pub(crate) fn insert(&self, entry: &Arc<Entry>) {
        let _changing = lock(&self.changing);
        let mut slot = &self.lists[entry.shared.halves.id.lane()];
        while !slot.try_fill(entry) {
            slot = slot.next.get_or_init(Box::default);
        }
    }

    /// Lets go of the buffers that are gone and unused.
    pub(crate) fn tidy(&self) {
        let changing = lock(&self.changing);
        let unused = Vec::from_iter(self.slots().filter_map(Slot::take_if_unused));
        drop(changing);
        drop(unused);
    }

    fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.lists.iter().flat_map(Slot::and_later)
    }
}
