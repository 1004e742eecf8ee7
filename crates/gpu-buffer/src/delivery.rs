//! What a callback thread does for one buffer.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use crate::Batch;
use crate::raw::layout::Chain;
use crate::raw::reader::Reader;
use crate::shared::Shared;

pub(crate) struct Delivery {
    reader: Reader,
    recipient: Recipient,
    answered: u64,
}

struct Recipient {
    shared: Arc<Shared>,
    callback: Box<dyn FnMut(Batch<'_>) + Send>,
    context_id: u64,
    told_of_drops: u64,
}

pub(crate) enum Progress {
    Open,
    /// It is closed, and all is delivered.
    Emptied,
    /// The callback forked and returned in the child, which must not deliver its parent's records.
    Forked,
}

impl Delivery {
    pub(crate) fn new(
        reader: Reader,
        shared: Arc<Shared>,
        context_id: u64,
        callback: Box<dyn FnMut(Batch<'_>) + Send>,
    ) -> Self {
        let recipient = Recipient { shared, callback, context_id, told_of_drops: 0 };
        Self { reader, recipient, answered: 0 }
    }

    pub(crate) fn take_turn(&mut self) -> Progress {
        self.deliver_what_is_due().unwrap_or(Progress::Forked)
    }

    /// A record from before a flush is in one half or the other, so two deliveries answer it.
    fn deliver_what_is_due(&mut self) -> Option<Progress> {
        let shared = Arc::clone(&self.recipient.shared);
        let (asked, is_closed) = (shared.flushes_asked(), shared.halves.head().is_closed());
        self.deliver_sealed()?;
        if asked > self.answered || is_closed {
            self.reader.seal();
            self.deliver_sealed()?;
            if is_closed {
                shared.end_drops();
            }
            if shared.dropped() > self.recipient.told_of_drops {
                self.recipient.call(Chain::EMPTY);
                self.check_process()?;
            }
            if is_closed {
                return Some(Progress::Emptied);
            }
            self.answered = asked;
            shared.answer_flushes(asked);
        }
        if shared.halves.head().has_sealed() {
            shared.ring();
        }
        Some(Progress::Open)
    }

    fn deliver_sealed(&mut self) -> Option<()> {
        let was_awaited = self.reader.read_sealed(|chain| self.recipient.call(chain));
        self.check_process()?;
        if was_awaited {
            self.recipient.shared.wake_writers();
        }
        Some(())
    }

    fn check_process(&self) -> Option<()> {
        self.recipient.shared.halves.process.is_running().then_some(())
    }

    /// Frees the halves and the callback, and then lets `destroy` return.
    pub(crate) fn finish(self) {
        let Recipient { shared, callback, .. } = self.recipient;
        self.reader.finish();
        if let Err(message) = caught(|| drop(callback)) {
            shared.report_panic(0, message);
        }
        shared.halves.process.registry.remove(shared.halves.id);
        shared.answer_flushes(u64::MAX);
    }
}

impl Recipient {
    fn call(&mut self, chain: Chain) {
        let (buffer_id, dropped) = (self.shared.halves.id, self.shared.dropped());
        self.told_of_drops = dropped;
        let batch = Batch { chain: chain.clone(), context_id: self.context_id, buffer_id, dropped };
        if let Err(message) = caught(|| (self.callback)(batch))
            && self.shared.halves.process.is_running()
        {
            self.shared.report_panic(chain.count() as u64, message);
        }
    }
}

/// The error is the panic's message.
fn caught(work: impl FnOnce()) -> Result<(), String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = message_of(&*panic).to_owned();
        // Even dropping what was thrown may panic.
        panic::catch_unwind(AssertUnwindSafe(|| drop(panic))).unwrap_or_else(std::mem::forget);
        message
    })
}

fn message_of(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("the panic has no message")
}
