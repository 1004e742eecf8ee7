//! Locks that a write cannot deadlock on. No signal handler runs under one, and a write from an
//! allocator hook sees that its thread holds something, and does not wait.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::PoisonError;
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

use super::primitives::{BlockedSignals, Mutex, MutexGuard, with_own};

/// While it lives, this thread has something that others may be waiting for.
pub(crate) struct Holding(PhantomData<*mut ()>);

impl Holding {
    pub(crate) fn new() -> Self {
        with_own(|own| own.holdings.set(own.holdings.get() + 1));
        compiler_fence(SeqCst);
        Self(PhantomData)
    }

    pub(crate) fn any() -> bool {
        with_own(|own| own.holdings.get() > 0)
    }
}

impl Drop for Holding {
    fn drop(&mut self) {
        compiler_fence(SeqCst);
        with_own(|own| own.holdings.set(own.holdings.get() - 1));
    }
}

pub(crate) struct Guard<'a, T> {
    // These are dropped in this order.
    guard: MutexGuard<'a, T>,
    _holding: Holding,
    _signals: BlockedSignals,
}

/// Nothing that can panic runs under our locks, so none is ever poisoned.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> Guard<'_, T> {
    let signals = BlockedSignals::new();
    let guard = mutex.lock().unwrap_or_else(PoisonError::into_inner);
    Guard { guard, _holding: Holding::new(), _signals: signals }
}

pub(crate) fn try_lock<T>(mutex: &Mutex<T>) -> Option<Guard<'_, T>> {
    let signals = BlockedSignals::new();
    Some(Guard { guard: mutex.try_lock().ok()?, _holding: Holding::new(), _signals: signals })
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.guard
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guard
    }
}
