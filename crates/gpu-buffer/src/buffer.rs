use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::batch::Batch;
use crate::courier::Courier;
use crate::delivery::Delivery;
use crate::directory::Directory;
use crate::entry::Entry;
use crate::error::Error;
use crate::handle::Handle;
use crate::options::Options;
use crate::policy::{Ordering, Policy};
use crate::raw::reader::{Reader, Shape};
use crate::requests::Requests;
use crate::shared::Shared;
use crate::sync::Mutex;

/// Owns a buffer, whose calls are those of [`Handle`]. Dropping it [destroys](Handle::destroy) the
/// buffer. Inside a callback that it could not wait for, it lets that happen afterwards.
#[derive(Debug)]
#[must_use = "dropping it destroys the buffer"]
pub struct Buffer {
    handle: Handle,
    is_detached: bool,
}

impl Buffer {
    /// Makes a buffer that delivers to `callback`, one batch at a time, on a background thread.
    pub fn new(
        options: Options,
        callback: impl FnMut(Batch<'_>) + Send + 'static,
    ) -> Result<Self, Error> {
        Self::with_boxed(options, Box::new(callback))
    }

    fn with_boxed(
        options: Options,
        callback: Box<dyn FnMut(Batch<'_>) + Send>,
    ) -> Result<Self, Error> {
        let directory = Directory::running().ok_or(Error::Memory { size: options.size })?;
        let process = &directory.host.process;
        let thread = match options.thread {
            _ if options.delivers_on_caller => None,
            Some(thread) => Some(thread),
            None => Some(directory.shared_thread.get()?),
        };
        let courier = match &thread {
            Some(thread) => thread.courier()?,
            None => Courier::new(directory.host, false),
        };

        directory.registry.tidy();
        let keeps_newest = options.policy == Policy::KeepNewest;
        let shape = Shape {
            id: directory.registry.new_id(),
            context_id: options.context_id,
            size: options.size,
            watermark: if keeps_newest { usize::MAX } else { options.watermark },
            wants_leases: options.ordering == Ordering::PerThread,
            file: options.file.as_deref(),
        };
        let reader = Reader::new(process, &shape)?;
        let halves = Arc::clone(reader.halves());
        let max_delay = options.max_delay.filter(|_| !keeps_newest);
        let delivery = Delivery::new(reader, process, max_delay, callback);
        let shared = Arc::new(Shared {
            halves,
            courier,
            requests: Requests::default(),
            policy: options.policy,
            has_delay: max_delay.is_some(),
            write_timeout: options.write_timeout,
            delivery: Mutex::new(Some(delivery)),
            is_in_turn: AtomicBool::new(false),
        });
        if let Some(thread) = &thread {
            thread.add(Arc::clone(&shared));
        }

        let exit_timeout = options.exit_timeout;
        let entry = Arc::new(Entry { shared, thread: Mutex::new(thread), exit_timeout });
        directory.registry.insert(&entry);
        #[cfg(not(loom))]
        crate::exit::arm();
        Ok(Self { handle: Handle::new(entry), is_detached: false })
    }

    /// A handle that does not keep the buffer from being destroyed.
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// Lets the buffer live until some handle destroys it, as one that is kept by its id must.
    pub fn detach(mut self) -> Handle {
        self.is_detached = true;
        self.handle()
    }
}

impl Deref for Buffer {
    type Target = Handle;

    #[inline(always)]
    fn deref(&self) -> &Handle {
        &self.handle
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let entry = &self.handle.entry;
        if !self.is_detached
            && let Err(Error::WouldDeadlock) = entry.destroy()
        {
            entry.shared.close();
            entry.dismiss_thread();
        }
    }
}
