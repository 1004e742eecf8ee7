//! What a courier does for one buffer.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use crate::batch::Batch;
use crate::raw::chain::Chain;
use crate::raw::halves::Halves;
use crate::raw::process::Process;
use crate::raw::reader::{Reader, Stalled};
use crate::requests::{LAST_FLUSH, Requests};
use crate::sync::Deadline;

/// How soon to look again at a writer that has stopped in the middle of a record.
const STALL_RETRY: Duration = Duration::from_millis(10);

pub(crate) struct Delivery {
    pub(crate) reader: Reader,
    recipient: Recipient,
    /// How long the open half may have records before it is flushed.
    delay: Option<Duration>,
    /// When that time is up.
    due: Deadline,
}

struct Recipient {
    halves: Arc<Halves>,
    process: &'static Process,
    callback: Box<dyn FnMut(Batch<'_>) + Send>,
    told_of_drops: u64,
}

#[derive(Clone, Copy)]
pub(crate) enum Progress {
    /// It needs another turn by then, or when the bell rings.
    Open(Deadline),
    /// It is closed, and all is delivered.
    Emptied,
    /// The callback forked and returned in the child, which must not deliver its parent's records.
    Forked,
}

impl Delivery {
    pub(crate) fn new(
        reader: Reader,
        process: &'static Process,
        max_delay: Option<Duration>,
        callback: Box<dyn FnMut(Batch<'_>) + Send>,
    ) -> Self {
        let halves = Arc::clone(reader.halves());
        let recipient = Recipient { halves, process, callback, told_of_drops: 0 };
        // The rest is for waking up.
        let delay = max_delay.map(|longest| longest - longest / 10);
        Self { reader, recipient, delay, due: Deadline::Never }
    }

    pub(crate) fn take_turn(&mut self, requests: &Requests) -> Progress {
        self.deliver_what_is_due(requests).unwrap_or_else(|interruption| interruption)
    }

    /// A record from before a flush is in one half or the other, so two deliveries answer it.
    fn deliver_what_is_due(&mut self, requests: &Requests) -> Result<Progress, Progress> {
        let asked = requests.last_asked();
        let is_asked = !requests.is_answered(asked);
        let is_closed = self.recipient.halves.head().is_closed();
        // Whatever is left after this turn was written at about its start, or later.
        let next_due = Deadline::after(self.delay);
        let is_late = self.due.has_passed();

        self.deliver_sealed(requests)?;
        if is_asked || is_closed || is_late {
            self.reader.seal();
            self.deliver_sealed(requests)?;
            if is_closed {
                self.recipient.halves.end_drops();
            }
            if self.recipient.halves.dropped() > self.recipient.told_of_drops {
                self.recipient.call(Chain(&[]), requests);
                self.check_process()?;
            }
        }
        if is_closed {
            return Ok(Progress::Emptied);
        } else if is_asked {
            requests.answer(asked);
        }

        let head = self.recipient.halves.head();
        self.due = if head.is_empty() { Deadline::Never } else { self.due.min(next_due) };
        let has_more = head.has_sealed() || head.is_closed();
        Ok(Progress::Open(if has_more { Deadline::after(Some(Duration::ZERO)) } else { self.due }))
    }

    fn deliver_sealed(&mut self, requests: &Requests) -> Result<(), Progress> {
        let read = self.reader.read_sealed(requests.is_urgent(), |chain| {
            self.due = Deadline::Never;
            self.recipient.call(chain, requests);
        });
        self.check_process()?;
        match read {
            Ok(true) => requests.has_room.notify(),
            Ok(false) => {}
            Err(Stalled) => return Err(Progress::Open(Deadline::after(Some(STALL_RETRY)))),
        }
        Ok(())
    }

    fn check_process(&self) -> Result<(), Progress> {
        if self.recipient.process.is_running() { Ok(()) } else { Err(Progress::Forked) }
    }

    /// Frees the halves and the callback, and then lets `destroy` return.
    pub(crate) fn finish(self, requests: &Requests) {
        let Recipient { callback, halves, .. } = self.recipient;
        drop(halves);
        self.reader.finish();
        if let Err(message) = caught(|| drop(callback)) {
            requests.report_panic(0, message);
        }
        requests.answer(LAST_FLUSH);
    }
}

impl Recipient {
    fn call(&mut self, chain: Chain, requests: &Requests) {
        let dropped = self.halves.dropped();
        self.told_of_drops = dropped;
        let (context_id, buffer_id) = (self.halves.context_id, self.halves.id);
        let batch = Batch { chain: chain.clone(), context_id, buffer_id, dropped };
        if let Err(message) = caught(|| (self.callback)(batch))
            && self.process.is_running()
        {
            requests.report_panic(chain.count() as u64, message);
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
