//! Refuses a wait that could never end, because a callback would be waiting for its own thread.

use std::collections::BTreeMap;

use crate::error::Refusal;
use crate::sync::{Mutex, lock, with_own};

/// Tells one live courier from the others. It is never 0.
pub(crate) type CourierKey = usize;

/// Which courier each one is waiting for. They are entered up front, so a wait allocates nothing.
#[derive(Default)]
pub(crate) struct Waits(Mutex<BTreeMap<CourierKey, Option<CourierKey>>>);

impl Waits {
    pub(crate) fn enter(&self, key: CourierKey) {
        lock(&self.0).insert(key, None);
    }

    pub(crate) fn leave(&self, key: CourierKey) {
        lock(&self.0).remove(&key);
    }

    /// Runs `wait`, which waits for the courier `awaited`, unless that is waiting for this thread.
    pub(crate) fn for_courier<T>(
        &self,
        awaited: CourierKey,
        wait: impl FnOnce() -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let Some(own) = own_courier() else { return wait() };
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

/// The courier whose callbacks this thread is running.
pub(crate) fn own_courier() -> Option<CourierKey> {
    Some(with_own(|own| own.courier.get())).filter(|&key| key != 0)
}

/// Runs `work` with this thread as that courier.
pub(crate) fn as_courier<T>(key: CourierKey, work: impl FnOnce() -> T) -> T {
    let before = with_own(|own| own.courier.replace(key));
    let result = work();
    with_own(|own| own.courier.set(before));
    result
}
