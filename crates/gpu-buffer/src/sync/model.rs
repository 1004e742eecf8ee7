//! loom's primitives in place of those in `real.rs`, with sizes that a few records exhaust.

use std::io;
use std::sync::atomic::Ordering::SeqCst;

pub(crate) use loom::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
pub(crate) use loom::sync::{Condvar, Mutex, MutexGuard};

use crate::raw::process::Process;

pub(crate) type JoinHandle = loom::thread::JoinHandle<()>;

pub(crate) const LANES: usize = 1;
pub(crate) const SMALLEST_LEASE: usize = 24;
pub(crate) const RECORDS_A_LEASE: usize = 1;
pub(crate) const PATIENCE: u32 = 1;

macro_rules! model_thread_local {
    ($(static $name:ident: $type:ty = const $value:block;)*) => {
        loom::thread_local! { $(static $name: $type = $value;)* }
    };
}
pub(crate) use model_thread_local as thread_local;

loom::lazy_static! {
    static ref RUNNING: &'static Process = Box::leak(Box::default());
}

impl Process {
    pub(crate) fn running() -> &'static Self {
        *RUNNING
    }

    pub(crate) fn is_running(&self) -> bool {
        true
    }

    pub(crate) fn is_running_if_seated(&self) -> bool {
        true
    }
}

pub(crate) fn is_forking() -> bool {
    false
}

/// A model's threads call `clean_up` themselves.
pub(crate) fn arm_exit() -> bool {
    true
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("loom poisons no lock")
}

pub(crate) fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle> {
    loom::thread::Builder::new().stack_size(1 << 15).spawn(work)
}

pub(crate) fn page_size() -> usize {
    64
}

pub(crate) fn prepare_heavy_fence() -> bool {
    true
}

pub(crate) fn light_fence() {
    loom::sync::atomic::fence(SeqCst);
}

pub(crate) fn heavy_fence() {
    loom::sync::atomic::fence(SeqCst);
}

pub(crate) fn outlasts_short_wait(_is_waiting: impl Fn() -> bool) -> bool {
    true
}

pub(crate) fn after_collisions(_collisions: u32) {}

#[derive(Default)]
pub(crate) struct Backoff(());

impl Backoff {
    pub(crate) fn wait(&mut self) {
        loom::thread::yield_now();
    }
}

#[derive(Default)]
pub(crate) struct Bell {
    has_rung: Mutex<bool>,
    rung: Condvar,
}

impl Bell {
    pub(crate) fn ring(&self) {
        *lock(&self.has_rung) = true;
        self.rung.notify_one();
    }

    pub(crate) fn wait(&self) {
        let mut has_rung = lock(&self.has_rung);
        while !std::mem::take(&mut *has_rung) {
            has_rung = self.rung.wait(has_rung).expect("loom poisons no lock");
        }
    }
}

/// A loom cell for each 8 bytes of a half, so that a race on them, or a use after they are freed, fails.
pub(crate) mod witness {
    use std::cell::RefCell;
    use std::collections::BTreeMap;

    use loom::cell::UnsafeCell;

    // All of a model's threads run on one of the system's.
    std::thread_local! {
        static WORDS: RefCell<BTreeMap<usize, UnsafeCell<()>>> = RefCell::default();
    }

    pub(crate) fn allocate(start: *const u8, len: usize) {
        WORDS.with_borrow_mut(|all| all.extend(words(start, len).map(|word| (word, ().into()))));
    }

    pub(crate) fn free(start: *const u8, len: usize) {
        write(start, len);
        WORDS.with_borrow_mut(|all| words(start, len).for_each(|word| _ = all.remove(&word)));
    }

    pub(crate) fn read(start: *const u8, len: usize) {
        WORDS.with_borrow(|all| words(start, len).for_each(|word| all[&word].with(|_| ())));
    }

    pub(crate) fn write(start: *const u8, len: usize) {
        WORDS.with_borrow(|all| words(start, len).for_each(|word| all[&word].with_mut(|_| ())));
    }

    fn words(start: *const u8, len: usize) -> impl Iterator<Item = usize> {
        (start.addr()..start.addr() + len).step_by(8)
    }
}
