use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use gpu_buffer::{Batch, Buffer, CallbackThread, Options, Ordering, Policy};

pub(crate) const ORDERINGS: [Ordering; 2] = [Ordering::Ordered, Ordering::PerThread];
/// Far above any honest delay.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// Tests stall their callbacks, so each buffer has a thread of its own.
pub(crate) fn options(size: usize, ordering: Ordering, policy: Policy) -> Options {
    let mut options = Options::new(size);
    options.ordering = ordering;
    options.policy = policy;
    // Tests say when each flush comes, however slow the machine is.
    options.max_delay = None;
    options.thread = Some(CallbackThread::spawn().unwrap());
    options
}

pub(crate) fn lossless(size: usize, ordering: Ordering) -> Options {
    options(size, ordering, Policy::Lossless)
}

/// What one call of the callback was given.
#[derive(Debug, PartialEq)]
pub(crate) struct Call {
    pub(crate) kinds: Vec<u32>,
    pub(crate) dropped: u64,
}

/// Hears of each call as it starts.
pub(crate) struct Calls {
    calls: Receiver<Call>,
    gate: Arc<Mutex<()>>,
}

impl Calls {
    pub(crate) fn of(options: Options) -> (Buffer, Self) {
        let (sender, calls): (Sender<Call>, _) = mpsc::channel();
        let gate = Arc::new(Mutex::new(()));
        let own_gate = Arc::clone(&gate);
        let buffer = Buffer::new(options, move |batch| {
            let _ = sender.send(Call { kinds: kinds(&batch), dropped: batch.dropped() });
            drop(own_gate.lock());
        });
        (buffer.unwrap(), Self { calls, gate })
    }

    /// No call returns while this is held.
    pub(crate) fn stall(&self) -> impl Drop {
        self.gate.lock().unwrap()
    }

    pub(crate) fn next(&self) -> Call {
        self.calls.recv_timeout(PATIENCE).expect("the callback is called")
    }

    pub(crate) fn so_far(&self) -> Vec<Call> {
        self.calls.try_iter().collect()
    }

    pub(crate) fn kinds_so_far(&self) -> Vec<u32> {
        self.so_far().into_iter().flat_map(|call| call.kinds).collect()
    }
}

pub(crate) fn kinds(batch: &Batch) -> Vec<u32> {
    batch.records().map(|record| record.kind()).collect()
}

pub(crate) fn up_to(count: u32) -> Vec<u32> {
    (0..count).collect()
}
