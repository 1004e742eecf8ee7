//! What `raw/thread.rs` offers, from the standard library alone.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Condvar, Mutex};
use std::{io, thread};

use super::{STACK, lock};

pub(crate) type JoinHandle = thread::JoinHandle<()>;

pub(crate) fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle> {
    thread::Builder::new().name("gpu-buffer".to_owned()).stack_size(STACK).spawn(work)
}

#[derive(Default)]
pub(crate) struct Sleeper(Mutex<()>, Condvar);

impl Sleeper {
    pub(crate) fn sleep_while(&self, word: &AtomicU32, value: u32) {
        drop(self.1.wait_while(lock(&self.0), |()| word.load(Relaxed) == value));
    }

    pub(crate) fn wake(&self, _word: &AtomicU32) {
        drop(lock(&self.0));
        self.1.notify_one();
    }
}

/// It is false once the thread's destructors have run.
pub(crate) fn arm_exit() -> bool {
    struct Exit;
    impl Drop for Exit {
        fn drop(&mut self) {
            crate::thread_exit::clean_up();
        }
    }
    thread_local!(static EXIT: Exit = const { Exit });
    EXIT.try_with(|_| ()).is_ok()
}
