use std::sync::atomic::Ordering::{Acquire, Release};

use super::deadline::Deadline;
use super::primitives::{AtomicU32, Sleeper};

/// A condition variable with no lock, which a signal handler can therefore use.
#[derive(Default)]
pub(crate) struct Event {
    count: AtomicU32,
    sleeper: Sleeper,
}

impl Event {
    /// Whoever ends a wait calls this afterwards.
    pub(crate) fn notify(&self) {
        self.count.fetch_add(1, Release);
        self.sleeper.wake_all(&self.count);
    }

    /// Sleeps if `is_waiting`, until the next `notify` or the deadline. It may return early.
    pub(crate) fn sleep_if(&self, deadline: Deadline, is_waiting: impl FnOnce() -> bool) {
        let count = self.count.load(Acquire);
        if is_waiting() {
            self.sleeper.sleep_while(&self.count, count, deadline.remaining());
        }
    }
}
