//! The whole of a write, with what each policy does when there is no room.
//!
//! A signal handler or an allocator hook may come here. So nothing allocates, and nothing waits
//! while its own thread holds what the reader needs.

use std::sync::atomic::Ordering::Relaxed;

use errno::{errno, set_errno};

use crate::error::Refusal;
use crate::policy::{Outcome, Policy};
use crate::raw::layout::Draft;
use crate::raw::payload::Payload;
use crate::raw::roster;
use crate::raw::writer::{Attempt, Writer};
use crate::shared::Shared;
use crate::sync::{self, Backoff, Deadline, Holding, PATIENCE};

pub(crate) fn write(
    shared: &Shared,
    draft: Draft,
    payload: &mut dyn Payload,
) -> Result<Outcome, Refusal> {
    let before = errno();
    let outcome = Write { shared, draft, payload }.run();
    set_errno(before);
    outcome
}

struct Write<'a> {
    shared: &'a Shared,
    draft: Draft,
    payload: &'a mut dyn Payload,
}

impl Write<'_> {
    fn run(&mut self) -> Result<Outcome, Refusal> {
        let shared = self.shared;
        let mut attempt = self.attempt(false)?;
        if attempt == Attempt::Full && shared.policy != Policy::Discard && may_wait() {
            attempt = match shared.policy {
                Policy::KeepNewest => self.overwrite_oldest()?,
                _ => shared.waiting(|| self.wait_for_room())?,
            };
        }
        if attempt == Attempt::Stored {
            Ok(Outcome::Stored)
        } else if shared.halves.count_drops(1) {
            Ok(Outcome::Dropped)
        } else {
            Err(Refusal::Destroyed)
        }
    }

    fn attempt(&mut self, is_holder: bool) -> Result<Attempt, Refusal> {
        let Shared { halves, courier, policy, has_delay, .. } = self.shared;
        let bell = (*policy != Policy::KeepNewest).then_some(&courier.bell);
        let process = &courier.host.process;
        let writer = Writer { halves, process, bell, has_delay: *has_delay, is_holder };
        writer.try_write(self.draft, self.payload)
    }

    fn wait_for_room(&mut self) -> Result<Attempt, Refusal> {
        let deadline = Deadline::after(self.shared.write_timeout);
        let mut backoff = Backoff::default();
        let mut hold = None;
        let mut failures = 0;
        loop {
            if deadline.has_passed() {
                return Ok(Attempt::Full);
            }
            let has_thread = self.shared.courier.has_thread();
            let is_blocked = || is_blocked(self.shared, hold.is_some());
            if !has_thread {
                self.shared.deliver_here(&mut backoff, is_blocked)?;
            } else if sync::outlasts_short_wait(is_blocked) {
                let is_waiting = || is_blocked() && self.shared.courier.has_thread();
                self.shared.requests.has_room.sleep_if(deadline, is_waiting);
            }
            // Small records would otherwise take the start of every half from a large one.
            if failures >= PATIENCE && has_thread && hold.is_none() {
                hold = Hold::take(self.shared);
            }
            match self.attempt(hold.is_some())? {
                Attempt::Full => failures = failures.saturating_add(1),
                attempt => return Ok(attempt),
            }
        }
    }

    /// It waits for another writer that is doing the same, and for a snapshot, but never for the
    /// callback.
    fn overwrite_oldest(&mut self) -> Result<Attempt, Refusal> {
        let shared = self.shared;
        let mut backoff = Backoff::default();
        loop {
            if let Some(mut delivery) = sync::try_lock(&shared.delivery) {
                let delivery = delivery.as_mut().ok_or(Refusal::Destroyed)?;
                let head = shared.halves.head();
                if head.is_wanted() && !head.is_closed() {
                    let freed = delivery.reader.read_sealed(false, |chain| {
                        shared.halves.count_drops(chain.count() as u64);
                    });
                    if freed.is_err() {
                        return Ok(Attempt::Full);
                    }
                }
            } else if shared.is_in_turn.load(Relaxed) {
                return self.attempt(false);
            } else {
                backoff.wait();
            }
            match self.attempt(false)? {
                Attempt::Full => {}
                attempt => return Ok(attempt),
            }
        }
    }
}

fn may_wait() -> bool {
    !Holding::any() && !roster::is_writing()
}

/// Whoever clears what is tested here notifies `has_room` afterwards.
fn is_blocked(shared: &Shared, is_holder: bool) -> bool {
    let head = shared.halves.head();
    let is_held_by_another = head.is_held() && !is_holder;
    !head.is_closed() && (head.is_wanted() || is_held_by_another)
}

/// While it lives, no other writer reserves.
struct Hold<'a> {
    shared: &'a Shared,
    _holding: Holding,
}

impl<'a> Hold<'a> {
    fn take(shared: &'a Shared) -> Option<Self> {
        let holding = Holding::new();
        shared.halves.try_hold().then(|| Self { shared, _holding: holding })
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        self.shared.halves.end_hold();
        self.shared.requests.has_room.notify();
    }
}
