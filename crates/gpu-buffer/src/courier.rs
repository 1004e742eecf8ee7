//! Whoever runs a buffer's callback: a thread of ours, or the threads that call the buffer.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::host::Host;
use crate::sync::Bell;
use crate::waits::CourierKey;

pub(crate) struct Courier {
    pub(crate) host: &'static Host,
    pub(crate) bell: Bell,
    has_thread: AtomicBool,
}

impl Courier {
    pub(crate) fn new(host: &'static Host, has_thread: bool) -> Arc<Self> {
        let courier = Arc::new(Self { host, bell: Bell::default(), has_thread: has_thread.into() });
        host.waits.enter(courier.key());
        courier
    }

    pub(crate) fn key(&self) -> CourierKey {
        std::ptr::from_ref(self).addr()
    }

    pub(crate) fn has_thread(&self) -> bool {
        self.has_thread.load(Relaxed)
    }

    /// From now on, callers deliver for themselves.
    pub(crate) fn lose_thread(&self) {
        self.has_thread.store(false, Relaxed);
    }
}

// A model's last thread may drop one after loom has ended.
#[cfg(not(loom))]
impl Drop for Courier {
    fn drop(&mut self) {
        if self.host.process.is_running() {
            self.host.waits.leave(self.key());
        }
    }
}
