//! Tells the process that made a buffer from its forked children.
//!
//! Invariants:
//! - A child's copy of its parent's `Process` is not running. Its locks may be held by threads that
//!   the child lacks, so every call checks that before it touches one.
//! - Linux sees to that for every kind of fork, by zeroing `life` and the seats in the child. For other
//!   systems the fork handlers do the same. The host's own handlers may call us before ours has
//!   run, so a thread that is forking has no shortcuts, and compares process ids.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::memory;
use super::roster::Roster;
use crate::sync;

pub(crate) struct Process {
    life: &'static AtomicBool,
    id: u32,
    pub(crate) roster: Roster,
}

impl Process {
    pub(crate) fn new() -> Option<Self> {
        let life = &memory::leak(1, || AtomicBool::new(true))?[0];
        Some(Self { life, id: std::process::id(), roster: Roster::default() })
    }

    pub(crate) fn is_running(&self) -> bool {
        if is_forking() && std::process::id() != self.id {
            self.life.store(false, Relaxed);
        }
        self.life.load(Relaxed)
    }
}

pub(super) fn is_forking() -> bool {
    sync::with_own(|own| own.is_forking.get())
}

pub(crate) fn before_fork() {
    sync::with_own(|own| own.is_forking.set(true));
    super::roster::forget_shortcuts();
    share_batch_with_child(true);
}

pub(crate) fn after_fork(latest: Option<&Process>) {
    // In the child, this question is also what marks the parent's process as not running.
    if latest.is_some_and(|process| !process.is_running()) {
        sync::with_own(|own| own.seat.store(std::ptr::null_mut(), Relaxed));
    }
    sync::with_own(|own| own.is_forking.set(false));
    share_batch_with_child(false);
}

/// A callback may fork a child to deal with its batch.
fn share_batch_with_child(is_shared: bool) {
    let reading = sync::with_own(|own| own.reading.get());
    if reading.len > 0 {
        sync::advise(reading, is_shared);
    }
}
