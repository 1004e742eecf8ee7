//! What a buffer's handles and its courier share, and the waiting between them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use crate::courier::Courier;
use crate::delivery::{Delivery, Progress};
use crate::error::{Error, Refusal};
use crate::policy::Policy;
use crate::raw::halves::Halves;
use crate::raw::roster;
use crate::requests::{LAST_FLUSH, Requests};
use crate::snapshot::Snapshot;
use crate::sync::{self, Backoff, Deadline, Mutex, MutexGuard};
use crate::waits;

pub(crate) struct Shared {
    pub(crate) halves: Arc<Halves>,
    pub(crate) courier: Arc<Courier>,
    pub(crate) requests: Requests,
    pub(crate) policy: Policy,
    pub(crate) has_delay: bool,
    pub(crate) write_timeout: Option<Duration>,
    /// Whoever has this lock is the reader. It is empty once the buffer is gone.
    pub(crate) delivery: Mutex<Option<Delivery>>,
    /// Whether the reader may be running the callback. If not, it is only copying or counting.
    pub(crate) is_in_turn: AtomicBool,
}

impl Shared {
    /// For the callback thread, which waits for any snapshot that is being taken.
    pub(crate) fn take_turn(&self) -> Progress {
        if !self.wants_turn() {
            return Progress::Open(Deadline::Never);
        }
        self.take_turn_with(self.delivery.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// For a caller that delivers on its own thread. It is nothing if another is at it.
    pub(crate) fn try_turn(&self) -> Option<Progress> {
        if !self.wants_turn() {
            return Some(Progress::Open(Deadline::Never));
        }
        let delivery = self.delivery.try_lock().ok()?;
        let take_turn = || sync::uncancellable(|| self.take_turn_with(delivery));
        Some(waits::as_courier(self.courier.key(), take_turn))
    }

    fn wants_turn(&self) -> bool {
        self.policy != Policy::KeepNewest
            || self.halves.head().is_closed()
            || !self.requests.is_answered(self.requests.last_asked())
    }

    fn take_turn_with(&self, mut reader: MutexGuard<Option<Delivery>>) -> Progress {
        let Some(delivery) = &mut *reader else { return Progress::Emptied };
        self.is_in_turn.store(true, Relaxed);
        let progress = delivery.take_turn(&self.requests);
        if let Progress::Emptied = progress
            && let Some(delivery) = reader.take()
        {
            delivery.finish(&self.requests);
        }
        self.is_in_turn.store(false, Relaxed);
        progress
    }

    /// Returns the flush's number.
    pub(crate) fn start_flush(&self) -> Result<u64, Refusal> {
        self.check_open()?;
        let number = self.requests.ask();
        self.courier.bell.ring();
        Ok(number)
    }

    pub(crate) fn flush(&self) -> Result<(), Error> {
        self.check_process()?;
        if roster::is_writing() {
            return Err(Error::WouldDeadlock);
        }
        self.waiting(|| self.await_answer(self.start_flush()?, Deadline::Never))?;
        self.requests.take_panic()
    }

    pub(crate) fn poll(&self) -> Result<(), Error> {
        self.check_open()?;
        if !self.courier.has_thread() && !roster::is_writing() {
            self.waiting(|| Ok(self.try_turn()))?;
        }
        Ok(())
    }

    /// Returns whether it was open.
    pub(crate) fn close_and_wait(&self) -> Result<bool, Refusal> {
        self.waiting(|| {
            // A signal handler has interrupted a write, and most likely called `exit`.
            if roster::is_writing() {
                roster::suspend_writes();
                self.requests.make_urgent();
            }
            let was_open = self.close();
            self.await_answer(LAST_FLUSH, Deadline::Never)?;
            Ok(was_open)
        })
    }

    /// Returns whether it was open. The courier does the rest.
    pub(crate) fn close(&self) -> bool {
        let was_open = self.halves.close();
        self.requests.has_room.notify();
        self.courier.bell.ring();
        was_open
    }

    pub(crate) fn is_gone(&self) -> bool {
        self.requests.is_answered(LAST_FLUSH)
    }

    /// Returns whether the answer came in time.
    pub(crate) fn await_answer(&self, number: u64, deadline: Deadline) -> Result<bool, Refusal> {
        let is_pending = || !self.requests.is_answered(number);
        let mut backoff = Backoff::default();
        while is_pending() && !deadline.has_passed() {
            if self.courier.has_thread() {
                let is_waiting = || is_pending() && self.courier.has_thread();
                self.requests.has_answered.sleep_if(deadline, is_waiting);
            } else {
                self.deliver_here(&mut backoff, is_pending)?;
            }
        }
        Ok(!is_pending())
    }

    /// One step of a wait, where there is no callback thread.
    pub(crate) fn deliver_here(
        &self,
        backoff: &mut Backoff,
        is_pending: impl Fn() -> bool,
    ) -> Result<(), Refusal> {
        if let Some(Progress::Forked) = self.try_turn() {
            return Err(Refusal::Inherited);
        } else if is_pending() {
            backoff.wait();
        }
        Ok(())
    }

    pub(crate) fn snapshot(&self) -> Result<Snapshot, Error> {
        self.check_open()?;
        if self.policy != Policy::KeepNewest {
            return Err(Error::NoSnapshots);
        }
        let no_memory = Error::Memory { size: self.halves.size };
        let mut snapshot = Snapshot::new(self.halves.capacity).ok_or(no_memory)?;
        snapshot.context_id = self.halves.context_id;
        // A crash handler may have interrupted a write.
        roster::suspend_writes();
        let mut try_copy = || {
            let mut delivery = sync::try_lock(&self.delivery)?;
            let copied = delivery.as_mut().map(|it| it.reader.copy_all(&mut snapshot));
            snapshot.dropped = self.halves.dropped();
            Some(copied.ok_or(Refusal::Destroyed))
        };
        let await_copy = || {
            let mut backoff = Backoff::default();
            loop {
                match try_copy() {
                    Some(copied) => return copied,
                    None => backoff.wait(),
                }
            }
        };
        self.waiting(await_copy)?;
        Ok(snapshot)
    }

    pub(crate) fn waiting<T>(
        &self,
        wait: impl FnOnce() -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        self.check_process()?;
        self.courier.host.waits.for_courier(self.courier.key(), wait)
    }

    fn check_open(&self) -> Result<(), Refusal> {
        self.check_process()?;
        if self.halves.head().is_closed() { Err(Refusal::Destroyed) } else { Ok(()) }
    }

    pub(crate) fn check_process(&self) -> Result<(), Refusal> {
        if self.courier.host.process.is_running() { Ok(()) } else { Err(Refusal::Inherited) }
    }
}
