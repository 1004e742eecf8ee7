use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::delivery::Delivery;
use crate::error::Refusal;
use crate::raw::halves::Halves;
use crate::raw::layout::Draft;
use crate::raw::process::Process;
use crate::raw::reader::Reader;
use crate::raw::{plain, roster};
use crate::shared::Shared;
use crate::{Batch, BufferId, Error, Options, Ordering, Plain};

const FITS_IN_REGISTERS: usize = 256;

/// Owns a buffer, whose calls are those of [`Handle`]. Dropping it [destroys](Handle::destroy) the
/// buffer. Inside a callback that it could not wait for, it lets that happen afterwards.
#[derive(Debug)]
#[must_use = "dropping it destroys the buffer"]
pub struct Buffer {
    handle: Handle,
    is_detached: bool,
}

/// A way to a buffer, for any thread. Once the buffer is destroyed, its calls are errors.
#[derive(Clone)]
pub struct Handle {
    // Each step through a pointer shows in a write's time, so these three repeat what `shared` has.
    id: BufferId,
    has_leases: bool,
    halves: Arc<Halves>,
    shared: Arc<Shared>,
}

/// What became of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It will be delivered.
    Stored,
    /// There was no room under [`Policy::Discard`](crate::Policy::Discard). It is counted.
    Dropped,
}

impl Buffer {
    /// Makes a buffer that delivers to `callback`, one batch at a time, on a background thread.
    pub fn new(
        options: Options,
        callback: impl FnMut(Batch<'_>) + Send + 'static,
    ) -> Result<Self, Error> {
        let process = Process::running();
        let thread = options.thread.clone().map_or_else(|| process.shared_thread.get(), Ok)?;
        let desk = Arc::clone(thread.desk()?);
        let reader = Reader::new(process, process.registry.new_id(), &options)?;
        let halves = Arc::clone(reader.halves());
        let shared = Shared::new(Arc::clone(&halves), options.policy, Arc::clone(&desk), thread);
        let handle = Handle {
            id: halves.id,
            has_leases: halves.has_leases,
            halves,
            shared: Arc::new(shared),
        };
        let shared = Arc::clone(&handle.shared);
        desk.add(Delivery::new(reader, shared, options.context_id, Box::new(callback)));
        process.registry.insert(handle.clone());
        Ok(Self { handle, is_detached: false })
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
        let shared = &self.handle.shared;
        if !self.is_detached
            && let Err(Error::WouldDeadlock) = shared.destroy()
        {
            shared.close();
            shared.dismiss_thread();
        }
    }
}

impl Handle {
    /// Writes a record whose payload is `value`. [`Record::get`](crate::Record::get) reads it.
    #[inline(always)]
    pub fn write<T: Plain>(&self, category: u32, kind: u32, value: &T) -> Result<Outcome, Error> {
        if size_of::<T>() > FITS_IN_REGISTERS {
            return self.write_bytes(category, kind, plain::bytes_of(value), align_of::<T>());
        }
        match Draft::of_value(category, kind, value) {
            Some(draft) if self.write_quickly(draft) => Ok(Outcome::Stored),
            // Only this copy needs an address, so the usual write takes the value from registers.
            _ => Ok(self.shared.write(
                category,
                kind,
                plain::bytes_of(&{ *value }),
                align_of::<T>(),
            )?),
        }
    }

    /// Writes a record whose payload will lie at a multiple of `align`, a power of two.
    ///
    /// A payload may be empty, or as long as the buffer's [`size`](Self::size). An alignment above
    /// 64 takes its excess off that. Only a thread's first write allocates.
    #[inline(always)]
    pub fn write_bytes(
        &self,
        category: u32,
        kind: u32,
        payload: &[u8],
        align: usize,
    ) -> Result<Outcome, Error> {
        Ok(self.offer(category, kind, payload, align)?)
    }

    #[inline(always)]
    pub(crate) fn offer(
        &self,
        category: u32,
        kind: u32,
        payload: &[u8],
        align: usize,
    ) -> Result<Outcome, Refusal> {
        match Draft::new(category, kind, payload, align) {
            Some(draft) if self.write_quickly(draft) => Ok(Outcome::Stored),
            _ => self.shared.write(category, kind, payload, align),
        }
    }

    #[inline(always)]
    fn write_quickly(&self, draft: Draft) -> bool {
        if self.has_leases {
            roster::write_leased(self.id, draft)
        } else {
            self.halves.append(draft)
        }
    }

    /// Returns once the callback has had every earlier record of every thread, and the count of
    /// every earlier drop.
    pub fn flush(&self) -> Result<(), Error> {
        self.shared.flush()
    }

    /// Starts a [`flush`](Self::flush), and does not wait for it. A callback may call this.
    pub fn start_flush(&self) -> Result<(), Error> {
        Ok(self.shared.start_flush().map(drop)?)
    }

    /// Delivers what is left, frees the memory, and drops the callback, all before it returns. A
    /// write that races with it is delivered, counted as dropped, or refused.
    pub fn destroy(&self) -> Result<(), Error> {
        self.shared.destroy()
    }

    /// The id by which it is [found](BufferId::find).
    #[inline]
    pub fn id(&self) -> BufferId {
        self.id
    }

    /// The bytes in each half, after rounding.
    pub fn size(&self) -> usize {
        self.halves.size()
    }

    /// The ordering that it has. That is `Ordered`, whatever was asked for, where Linux refuses the
    /// `membarrier` call.
    pub fn ordering(&self) -> Ordering {
        if self.has_leases { Ordering::PerThread } else { Ordering::Ordered }
    }

    /// How many records it has dropped since it was made.
    pub fn dropped(&self) -> u64 {
        self.shared.dropped()
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Handle").field("id", &self.id()).finish_non_exhaustive()
    }
}
