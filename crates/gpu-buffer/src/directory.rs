//! The buffers of the running process.

use std::sync::Arc;

use crate::callback_thread::SharedThread;
use crate::entry::Entry;
use crate::error::Refusal;
use crate::host::Host;
use crate::id::BufferId;
use crate::registry::{self, Registry};

pub(crate) struct Directory {
    pub(crate) host: &'static Host,
    pub(crate) registry: Registry,
    pub(crate) shared_thread: SharedThread,
    /// Lower ids are from before a fork.
    first_id: u64,
}

impl Directory {
    fn leak() -> Option<&'static Self> {
        Some(Box::leak(Box::new(Self {
            host: Host::running()?,
            registry: Registry::default(),
            shared_thread: SharedThread::default(),
            first_id: registry::next_id(),
        })))
    }

    /// It allocates nothing.
    pub(crate) fn find(id: BufferId) -> Result<Arc<Entry>, Refusal> {
        let directory = Self::existing();
        let first_id = directory.map_or_else(registry::next_id, |it| it.first_id);
        let absence = if id.get() < first_id { Refusal::Inherited } else { Refusal::Destroyed };
        directory.and_then(|it| it.registry.find(id)).ok_or(absence)
    }
}

#[cfg(not(loom))]
static LATEST: crate::raw::latest::Latest<Directory> = crate::raw::latest::Latest::new();

#[cfg(not(loom))]
impl Directory {
    /// It is nothing until this process has made a buffer.
    pub(crate) fn existing() -> Option<&'static Self> {
        LATEST.get().filter(|directory| directory.host.process.is_running())
    }

    /// A forked child gets a new one. It is nothing if there is no memory.
    pub(crate) fn running() -> Option<&'static Self> {
        let latest = LATEST.get();
        if !latest.is_some_and(|directory| directory.host.process.is_running()) {
            LATEST.replace(latest, Self::leak()?);
        }
        LATEST.get()
    }
}

#[cfg(loom)]
impl Directory {
    pub(crate) fn existing() -> Option<&'static Self> {
        Self::running()
    }

    pub(crate) fn running() -> Option<&'static Self> {
        loom::lazy_static!(static ref DIRECTORY: Option<&'static Directory> = Directory::leak(););
        *DIRECTORY
    }
}
