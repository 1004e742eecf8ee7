//! What callers ask of a buffer's delivery, and what they hear back.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::error::Error;
use crate::sync::{AtomicU64, Event, Mutex, lock};

/// The number of the flush that is answered when the buffer is gone.
pub(crate) const LAST_FLUSH: u64 = u64::MAX;

#[derive(Default)]
pub(crate) struct Requests {
    asked: AtomicU64,
    answered: AtomicU64,
    /// Whether a writer that is stuck should lose its record, so that the others' are delivered.
    is_urgent: AtomicBool,
    /// The records and the message of the panics not yet reported.
    panic: Mutex<Option<(u64, String)>>,
    has_panicked: AtomicBool,
    pub(crate) has_room: Event,
    pub(crate) has_answered: Event,
}

impl Requests {
    /// Returns the flush's number.
    pub(crate) fn ask(&self) -> u64 {
        self.asked.fetch_add(1, Release) + 1
    }

    pub(crate) fn last_asked(&self) -> u64 {
        self.asked.load(Acquire)
    }

    pub(crate) fn answer(&self, last: u64) {
        self.answered.store(last, Release);
        self.has_answered.notify();
    }

    pub(crate) fn is_answered(&self, number: u64) -> bool {
        self.answered.load(Acquire) >= number
    }

    pub(crate) fn make_urgent(&self) {
        self.is_urgent.store(true, Relaxed);
    }

    pub(crate) fn is_urgent(&self) -> bool {
        self.is_urgent.load(Relaxed)
    }

    pub(crate) fn report_panic(&self, records: u64, message: String) {
        lock(&self.panic).get_or_insert((0, message)).0 += records;
        self.has_panicked.store(true, Relaxed);
    }

    pub(crate) fn take_panic(&self) -> Result<(), Error> {
        // The lock costs two system calls.
        if !self.has_panicked.load(Relaxed) {
            return Ok(());
        }
        let panic = lock(&self.panic).take();
        panic.map_or(Ok(()), |(records, message)| Err(Error::CallbackPanicked { records, message }))
    }
}
