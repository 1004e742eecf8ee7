//! What `linux.rs` offers, from the standard library alone.

use std::cell::Cell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;
use std::{io, ptr, thread};

use super::thread_state::with_own;
use crate::thread_state::Mapped;

const STACK: usize = 8 << 20;

pub(crate) type JoinHandle = thread::JoinHandle<()>;

pub(crate) fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle> {
    thread::Builder::new().name("gpu-buffer".to_owned()).stack_size(STACK).spawn(work)
}

#[derive(Default)]
pub(crate) struct Sleeper(Mutex<()>, Condvar);

impl Sleeper {
    pub(crate) fn sleep_while(&self, word: &AtomicU32, value: u32, limit: Option<Duration>) {
        let guard = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if word.load(Relaxed) == value {
            drop(self.1.wait_timeout(guard, limit.unwrap_or(Duration::MAX)));
        }
    }

    pub(crate) fn wake_all(&self, _word: &AtomicU32) {
        drop(self.0.lock());
        self.1.notify_all();
    }
}

pub(crate) fn nap(length: Duration) {
    thread::sleep(length);
}

/// A number of our own, which is new at each call.
pub(crate) fn thread_id() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NEXT.fetch_add(1, Relaxed)
}

pub(crate) fn has_ended(_thread: u32) -> bool {
    false
}

/// Has this thread forget its seat as it exits, and set the seat's `owner` to 0.
pub(crate) fn free_at_thread_exit(owner: &'static AtomicU32) {
    struct Exit(Cell<Option<&'static AtomicU32>>);
    impl Drop for Exit {
        fn drop(&mut self) {
            with_own(|own| own.seat.store(ptr::null_mut(), Relaxed));
            self.0.get().inspect(|owner| owner.store(0, Release));
        }
    }
    thread_local!(static EXIT: Exit = const { Exit(Cell::new(None)) });
    let _ = EXIT.try_with(|exit| exit.0.set(Some(owner)));
}

pub(crate) fn advise(_memory: Mapped, _is_inherited: bool) {}
