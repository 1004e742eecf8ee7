//! The primitives that the protocol is written in. `model.rs` has loom's in their place.

pub(crate) use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize};
pub(crate) use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{hint, thread};

pub(crate) use crate::os::{
    BlockedSignals, JoinHandle, Sleeper, advise, free_at_thread_exit, has_ended, heavy_fence,
    light_fence, longest_file, page_size, prepare_heavy_fence, spawn, thread_id, uncancellable,
    with_own,
};

/// How many buffers a thread can write to in turn at full speed.
pub(crate) const LANES: usize = 16;
/// A thread that writes less than this is not worth a heavy fence.
pub(crate) const SMALLEST_LEASE: usize = 256;
/// A lease must have room for this many records like the last, or much of it would be wasted.
pub(crate) const RECORDS_A_LEASE: usize = 4;
pub(crate) const SMALLEST_PAGE: usize = 4096;
/// How many threads' lanes are mapped at a time.
pub(crate) const SEATS_A_BLOCK: usize = 16;
/// How often a writer wakes to no room before it makes the others wait.
pub(crate) const PATIENCE: u32 = 8;

/// About what sleeping and being woken costs.
pub(crate) const SHORT_WAIT: Duration = Duration::from_micros(100);

/// Stands back from a contended word, so that the winner keeps its cache line for a few writes.
#[cold]
pub(crate) fn after_collisions(collisions: u32) {
    if collisions > 0 {
        (0..32 << collisions.min(2)).for_each(|_| hint::spin_loop());
    }
}

pub(crate) fn give_way() {
    thread::yield_now();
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

/// Waits for another thread to finish a copy: a moment, unless it has lost its processor.
#[derive(Default)]
pub(crate) struct Backoff(u32);

impl Backoff {
    pub(crate) fn wait(&mut self) {
        self.0 = self.0.saturating_add(1);
        match self.0 {
            ..64 => hint::spin_loop(),
            64..96 => thread::yield_now(),
            waits => crate::os::nap(Duration::from_micros(u64::from(waits - 95).min(100) * 10)),
        }
    }

    /// Whether it has slept for about a quarter of a second. It counts, and reads no clock, because
    /// the time that the whole process was stopped says nothing of the other thread.
    pub(crate) fn is_exhausted(&self) -> bool {
        self.0 >= 400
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
