use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Instant;

use super::deadline::Deadline;
use super::primitives::{AtomicU32, SHORT_WAIT, Sleeper, outlasts_short_wait};

const QUIET: u32 = 0;
const RUNG: u32 = 1;
const ASLEEP: u32 = 2;

/// Wakes one thread, and does not hold up the one that rings.
#[derive(Default)]
pub(crate) struct Bell {
    state: AtomicU32,
    is_busy: AtomicBool,
    sleeper: Sleeper,
}

impl Bell {
    pub(crate) fn ring(&self) {
        if self.state.swap(RUNG, Release) == ASLEEP {
            self.sleeper.wake_all(&self.state);
        }
    }

    /// While rings come in quick succession, it stays awake for the next.
    pub(crate) fn wait(&self, deadline: Deadline) {
        let since = Instant::now();
        if self.is_busy.load(Relaxed) {
            outlasts_short_wait(|| self.state.load(Relaxed) != RUNG);
        }
        while self.state.swap(QUIET, Acquire) != RUNG && !deadline.has_passed() {
            if self.state.compare_exchange(QUIET, ASLEEP, Relaxed, Relaxed).is_ok() {
                self.sleeper.sleep_while(&self.state, ASLEEP, deadline.remaining());
            }
        }
        self.is_busy.store(since.elapsed() < 2 * SHORT_WAIT, Relaxed);
    }
}
