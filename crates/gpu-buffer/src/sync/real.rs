//! The primitives that the protocol is written in. `model.rs` has loom's in their place.

#[cfg(not(any(target_os = "linux", target_os = "android")))]
#[path = "portable.rs"]
mod threads;

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
pub(crate) use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
pub(crate) use std::sync::{Condvar, Mutex, MutexGuard};
pub(crate) use std::thread_local;
use std::time::{Duration, Instant};
use std::{hint, thread};

pub(crate) use self::threads::{JoinHandle, arm_exit, spawn};
pub(crate) use crate::raw::system::{heavy_fence, light_fence, page_size, prepare_heavy_fence};
#[cfg(any(target_os = "linux", target_os = "android"))]
use crate::raw::thread as threads;

/// How many buffers a thread can write to in turn at full speed.
pub(crate) const LANES: usize = 16;
/// A thread that writes less than this is not worth a heavy fence.
pub(crate) const SMALLEST_LEASE: usize = 256;
/// A lease must have room for this many records like the last, or much of it would be wasted.
pub(crate) const RECORDS_A_LEASE: usize = 4;
/// A callback written in C expects the stack of a POSIX thread.
pub(crate) const STACK: usize = 8 << 20;
/// How often a writer wakes to no room before it makes the others wait.
pub(crate) const PATIENCE: u32 = 8;

/// About what sleeping and being woken costs.
const SHORT_WAIT: Duration = Duration::from_micros(100);

/// Nothing that can panic runs under our locks, so none is ever poisoned.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

/// Stands back from a contended word, so that the winner keeps its cache line for a few writes.
#[cold]
pub(crate) fn after_collisions(collisions: u32) {
    if collisions > 0 {
        (0..8 << collisions.min(4)).for_each(|_| hint::spin_loop());
    }
}

/// Lends the processor to other threads for a moment, and says whether `is_waiting` still holds.
pub(crate) fn outlasts_short_wait(is_waiting: impl Fn() -> bool) -> bool {
    let since = Instant::now();
    while is_waiting() {
        if since.elapsed() >= SHORT_WAIT {
            return true;
        }
        thread::yield_now();
    }
    false
}

/// Waits for a writer to finish a copy: a moment, unless it has lost its processor.
#[derive(Default)]
pub(crate) struct Backoff(u32);

impl Backoff {
    pub(crate) fn wait(&mut self) {
        self.0 = self.0.saturating_add(1);
        match self.0 {
            ..64 => hint::spin_loop(),
            64..96 => thread::yield_now(),
            waits => thread::sleep(Duration::from_micros(u64::from(waits - 95).min(100) * 10)),
        }
    }
}

/// Wakes one thread, and does not hold up the one that rings.
#[derive(Default)]
pub(crate) struct Bell {
    state: AtomicU32,
    is_busy: AtomicBool,
    sleeper: threads::Sleeper,
}

impl Bell {
    const QUIET: u32 = 0;
    const RUNG: u32 = 1;
    const ASLEEP: u32 = 2;

    pub(crate) fn ring(&self) {
        if self.state.swap(Self::RUNG, Release) == Self::ASLEEP {
            self.sleeper.wake(&self.state);
        }
    }

    /// While rings come in quick succession, it stays awake for the next.
    pub(crate) fn wait(&self) {
        let since = Instant::now();
        if self.is_busy.load(Relaxed) {
            outlasts_short_wait(|| self.state.load(Relaxed) != Self::RUNG);
        }
        while self.state.swap(Self::QUIET, Acquire) != Self::RUNG {
            if self.state.compare_exchange(Self::QUIET, Self::ASLEEP, Relaxed, Relaxed).is_ok() {
                self.sleeper.sleep_while(&self.state, Self::ASLEEP);
            }
        }
        self.is_busy.store(since.elapsed() < 2 * SHORT_WAIT, Relaxed);
    }
}

/// Where the model checks each use of a half's bytes.
pub(crate) mod witness {
    pub(crate) fn allocate(_start: *const u8, _len: usize) {}
    pub(crate) fn free(_start: *const u8, _len: usize) {}
    #[inline(always)]
    pub(crate) fn read(_start: *const u8, _len: usize) {}
    #[inline(always)]
    pub(crate) fn write(_start: *const u8, _len: usize) {}
}
