//! A static that a forked child can replace.
//!
//! Invariant: the pointer is null, or to a value that is never freed.

use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

/// There is no `Once` here, since a fork could leave it locked.
pub(crate) struct Latest<T>(AtomicPtr<T>);

impl<T: Send + Sync> Latest<T> {
    pub(crate) const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    pub(crate) fn get(&self) -> Option<&'static T> {
        // SAFETY: by the invariant.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    /// Does nothing if another thread has replaced `old` first.
    pub(crate) fn replace(&self, old: Option<&'static T>, new: &'static T) {
        let old = old.map_or(ptr::null(), ptr::from_ref).cast_mut();
        let _ = self.0.compare_exchange(old, ptr::from_ref(new).cast_mut(), AcqRel, Acquire);
    }
}
