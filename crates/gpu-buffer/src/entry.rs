//! A buffer, as its handles and the registry hold it.

use std::sync::Arc;
use std::time::Duration;

use crate::callback_thread::CallbackThread;
use crate::error::Error;
use crate::shared::Shared;
use crate::sync::{Mutex, lock};

pub(crate) struct Entry {
    pub(crate) shared: Arc<Shared>,
    /// It keeps the callback thread running until the buffer is destroyed.
    pub(crate) thread: Mutex<Option<CallbackThread>>,
    pub(crate) exit_timeout: Duration,
}

impl Entry {
    pub(crate) fn destroy(&self) -> Result<(), Error> {
        let was_open = self.shared.close_and_wait()?;
        self.dismiss_thread();
        if was_open { self.shared.requests.take_panic() } else { Err(Error::Destroyed) }
    }

    pub(crate) fn dismiss_thread(&self) {
        let thread = lock(&self.thread).take();
        drop(thread);
    }

    /// Whether nothing else holds it or its halves: no handle, no write by id, and no lane.
    pub(crate) fn is_unused(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) == 1 && Arc::strong_count(&self.shared.halves) == 1
    }
}
