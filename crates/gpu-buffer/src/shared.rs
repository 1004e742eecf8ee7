//! What a buffer's handles and its callback thread share, and all the waiting between them.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, PoisonError};

use crate::callback_thread::Desk;
use crate::error::Refusal;
use crate::raw::halves::{Attempt, Halves};
use crate::raw::layout::Draft;
use crate::sync::{self, AtomicU64, Condvar, Mutex, PATIENCE, lock};
use crate::{CallbackThread, Error, Outcome, Policy};

/// Set in the count of drops once the callback has had its last chance to hear of them.
const FINAL: u64 = 1 << 63;

pub(crate) struct Shared {
    pub(crate) halves: Arc<Halves>,
    policy: Policy,
    desk: Arc<Desk>,
    drops: AtomicU64,
    flushes_asked: AtomicU64,
    state: Mutex<State>,
    has_room: Condvar,
    has_answered: Condvar,
    /// Starved writers queue here to hold the head, one at a time.
    turn: Mutex<()>,
}

struct State {
    /// The last flush that is done. Once the buffer is gone, that is all of them.
    answered: u64,
    /// The records and the message of the panics not yet reported.
    panic: Option<(u64, String)>,
    thread: Option<CallbackThread>,
}

impl Shared {
    pub(crate) fn new(
        halves: Arc<Halves>,
        policy: Policy,
        desk: Arc<Desk>,
        thread: CallbackThread,
    ) -> Self {
        Self {
            halves,
            policy,
            desk,
            drops: AtomicU64::new(0),
            flushes_asked: AtomicU64::new(0),
            state: Mutex::new(State { answered: 0, panic: None, thread: Some(thread) }),
            has_room: Condvar::new(),
            has_answered: Condvar::new(),
            turn: Mutex::new(()),
        }
    }

    #[cold]
    pub(crate) fn write(
        &self,
        category: u32,
        kind: u32,
        payload: &[u8],
        align: usize,
    ) -> Result<Outcome, Refusal> {
        let misfit = if align.is_power_of_two() { Refusal::TooLarge } else { Refusal::Alignment };
        let draft = Draft::new(category, kind, payload, align).ok_or(misfit)?;
        if self.try_write(draft, false)? {
            Ok(Outcome::Stored)
        } else if self.policy == Policy::Discard {
            let count = |drops| (drops & FINAL == 0).then_some(drops + 1);
            let counted = self.drops.fetch_update(Relaxed, Relaxed, count);
            counted.map(|_| Outcome::Dropped).map_err(|_| Refusal::Destroyed)
        } else {
            self.waiting(|| self.write_when_room(draft)).map(|()| Outcome::Stored)
        }
    }

    /// It is false if there is no room.
    fn try_write(&self, draft: Draft, is_holder: bool) -> Result<bool, Refusal> {
        let Attempt::Stored { has_sealed } = self.halves.write(draft, is_holder)? else {
            return Ok(false);
        };
        if has_sealed {
            self.ring();
        }
        Ok(true)
    }

    fn write_when_room(&self, draft: Draft) -> Result<(), Refusal> {
        for _ in 0..PATIENCE {
            self.await_room(false);
            if self.try_write(draft, false)? {
                return Ok(());
            }
        }
        // Small records would otherwise take the start of every half from a large one.
        let _turn = lock(&self.turn);
        self.halves.toggle_hold();
        let written = loop {
            match self.try_write(draft, true) {
                Ok(false) => self.await_room(true),
                done => break done.map(drop),
            }
        };
        self.halves.toggle_hold();
        self.wake_writers();
        written
    }

    /// Whoever clears what is tested here takes the lock afterwards, so no wake-up is lost.
    fn await_room(&self, is_holder: bool) {
        let is_blocked = || {
            let head = self.halves.head();
            !head.is_closed() && (head.is_wanted() || head.is_held() && !is_holder)
        };
        if !sync::outlasts_short_wait(is_blocked) {
            return;
        }
        let state = lock(&self.state);
        if is_blocked() {
            drop(self.has_room.wait(state));
        }
    }

    pub(crate) fn wake_writers(&self) {
        drop(lock(&self.state));
        self.has_room.notify_all();
    }

    pub(crate) fn dropped(&self) -> u64 {
        self.drops.load(Relaxed) & !FINAL
    }

    pub(crate) fn end_drops(&self) {
        self.drops.fetch_or(FINAL, Relaxed);
    }

    /// Returns the flush's number.
    pub(crate) fn start_flush(&self) -> Result<u64, Refusal> {
        self.check_process()?;
        if self.halves.head().is_closed() {
            return Err(Refusal::Destroyed);
        }
        let number = self.flushes_asked.fetch_add(1, Release) + 1;
        self.ring();
        Ok(number)
    }

    pub(crate) fn flush(&self) -> Result<(), Error> {
        self.waiting(|| self.start_flush().map(|number| self.await_answer(number)))?;
        self.take_panic()
    }

    pub(crate) fn destroy(&self) -> Result<(), Error> {
        let was_open = self.waiting(|| {
            let was_open = self.close();
            self.await_answer(u64::MAX);
            Ok(was_open)
        })?;
        self.dismiss_thread();
        if was_open { self.take_panic() } else { Err(Error::Destroyed) }
    }

    /// Returns whether it was open. The callback thread does the rest.
    pub(crate) fn close(&self) -> bool {
        let was_open = self.halves.close();
        self.wake_writers();
        self.ring();
        was_open
    }

    pub(crate) fn dismiss_thread(&self) {
        let thread = lock(&self.state).thread.take();
        drop(thread);
    }

    pub(crate) fn flushes_asked(&self) -> u64 {
        self.flushes_asked.load(Acquire)
    }

    pub(crate) fn answer_flushes(&self, last: u64) {
        lock(&self.state).answered = last;
        self.has_answered.notify_all();
    }

    fn await_answer(&self, number: u64) {
        let mut state = lock(&self.state);
        while state.answered < number {
            state = self.has_answered.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }

    pub(crate) fn report_panic(&self, records: u64, message: String) {
        lock(&self.state).panic.get_or_insert((0, message)).0 += records;
    }

    fn take_panic(&self) -> Result<(), Error> {
        let panic = lock(&self.state).panic.take();
        panic.map_or(Ok(()), |(records, message)| Err(Error::CallbackPanicked { records, message }))
    }

    pub(crate) fn ring(&self) {
        self.desk.bell.ring();
    }

    fn waiting<T>(&self, wait: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
        self.check_process()?;
        self.halves.process.waits.for_thread(self.desk.key(), wait)
    }

    fn check_process(&self) -> Result<(), Refusal> {
        if self.halves.process.is_running() { Ok(()) } else { Err(Refusal::Inherited) }
    }
}
