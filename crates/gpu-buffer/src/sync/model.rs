//! loom's primitives in place of those in `real.rs`, with sizes that a few records exhaust.

use std::io;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::time::Duration;

pub(crate) use loom::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize};
pub(crate) use loom::sync::{Mutex, MutexGuard};

use crate::thread_state::{Mapped, ThreadState};

pub(crate) type JoinHandle = loom::thread::JoinHandle<()>;

pub(crate) const LANES: usize = 1;
pub(crate) const SMALLEST_LEASE: usize = 24;
pub(crate) const RECORDS_A_LEASE: usize = 1;
pub(crate) const SMALLEST_PAGE: usize = 64;
pub(crate) const SEATS_A_BLOCK: usize = 1;
pub(crate) const PATIENCE: u32 = 1;
pub(crate) const SHORT_WAIT: Duration = Duration::ZERO;

loom::thread_local! {
    static STATE: ThreadState = ThreadState::new();
    static ID: u32 = NEXT_ID.fetch_add(1, Relaxed);
}

static NEXT_ID: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(1);

loom::lazy_static! {
    static ref ENDED: Mutex<Vec<u32>> = Mutex::default();
    static ref FENCES: AtomicU32 = AtomicU32::new(0);
}

pub(crate) fn with_own<T>(work: impl FnOnce(&ThreadState) -> T) -> T {
    STATE.with(work)
}

pub(crate) fn thread_id() -> u32 {
    ID.with(|id| *id)
}

/// Tells the model's kernel that this thread has ended.
#[allow(unreachable_pub, reason = "a model calls it in place of the system")]
pub fn end_thread() {
    ENDED.lock().expect("loom poisons no lock").push(thread_id());
}

pub(crate) fn has_ended(thread: u32) -> bool {
    ENDED.lock().expect("loom poisons no lock").contains(&thread)
}

pub(crate) fn free_at_thread_exit(_owner: &'static AtomicU32) {}

pub(crate) fn advise(_memory: Mapped, _is_inherited: bool) {}

pub(crate) struct BlockedSignals(());

impl BlockedSignals {
    pub(crate) fn new() -> Self {
        Self(())
    }
}

pub(crate) fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle> {
    loom::thread::Builder::new().stack_size(1 << 15).spawn(work)
}

pub(crate) fn page_size() -> usize {
    SMALLEST_PAGE
}

pub(crate) fn prepare_heavy_fence() -> bool {
    true
}

/// Exchanges on one word order the two sides as the real pair does. A fence of loom's would also make
/// later stores releases, which the real light fence does not.
pub(crate) fn light_fence() {
    FENCES.fetch_add(1, AcqRel);
}

pub(crate) fn heavy_fence() {
    FENCES.fetch_add(1, AcqRel);
}

pub(crate) fn outlasts_short_wait(_is_waiting: impl Fn() -> bool) -> bool {
    true
}

pub(crate) fn give_way() {}

pub(crate) fn after_collisions(_collisions: u32) {}

#[derive(Default)]
pub(crate) struct Backoff(());

impl Backoff {
    pub(crate) fn wait(&mut self) {
        loom::thread::yield_now();
    }

    pub(crate) fn is_exhausted(&self) -> bool {
        false
    }
}

/// A futex. A wait with a limit other than zero never reaches it.
#[derive(Default)]
pub(crate) struct Sleeper(std::sync::Mutex<Vec<loom::thread::Thread>>);

impl Sleeper {
    pub(crate) fn sleep_while(&self, word: &AtomicU32, value: u32, limit: Option<Duration>) {
        // Like the kernel, an exchange sees the word's latest value.
        if limit != Some(Duration::ZERO) && word.fetch_add(0, Relaxed) == value {
            self.0.lock().expect("nothing panics").push(loom::thread::current());
            loom::thread::park();
        }
    }

    pub(crate) fn wake_all(&self, _word: &AtomicU32) {
        let sleepers = std::mem::take(&mut *self.0.lock().expect("nothing panics"));
        sleepers.iter().for_each(loom::thread::Thread::unpark);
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

pub(crate) fn uncancellable<T>(work: impl FnOnce() -> T) -> T {
    work()
}

pub(crate) fn longest_file() -> u64 {
    u64::MAX
}
