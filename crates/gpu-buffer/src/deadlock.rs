//! Refuses a wait that could never end, because a callback would be waiting for its own thread.

use std::cell::Cell;
use std::collections::BTreeMap;

use crate::error::Refusal;
use crate::sync::{Mutex, lock, thread_local};

/// Tells one live callback thread from the others.
pub(crate) type ThreadKey = usize;

thread_local! {
    static OWN_KEY: Cell<Option<ThreadKey>> = const { Cell::new(None) };
}

/// Which callback thread each one is waiting for. They are entered up front, so a wait allocates nothing.
#[derive(Default)]
pub(crate) struct Waits(Mutex<BTreeMap<ThreadKey, Option<ThreadKey>>>);

impl Waits {
    /// Makes this thread a callback thread.
    pub(crate) fn enter(&self, key: ThreadKey) {
        OWN_KEY.with(|own| own.set(Some(key)));
        lock(&self.0).insert(key, None);
    }

    pub(crate) fn leave(&self, key: ThreadKey) {
        lock(&self.0).remove(&key);
    }

    /// Runs `wait`, which waits for the thread `awaited`, unless that is waiting for this one.
    pub(crate) fn for_thread<T>(
        &self,
        awaited: ThreadKey,
        wait: impl FnOnce() -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let Some(own) = OWN_KEY.with(Cell::get) else { return wait() };
        {
            let mut waits = lock(&self.0);
            let mut chain = std::iter::successors(Some(awaited), |key| *waits.get(key)?);
            if chain.any(|key| key == own) {
                return Err(Refusal::WouldDeadlock);
            }
            waits.insert(own, Some(awaited));
        }
        let result = wait();
        lock(&self.0).insert(own, None);
        result
    }
}

pub(crate) fn is_callback_thread() -> bool {
    OWN_KEY.with(Cell::get).is_some()
}
