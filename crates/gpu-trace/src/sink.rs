//! The far end of a tracer's buffer: the encoder, and the file that it writes.

use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;
use std::{iter, mem};

use gpu_buffer::{Batch, Buffer, Options, Policy, Record, Snapshot};

use crate::encoder::{Encoder, Summary};
use crate::error::Error;
use crate::glossary::Glossary;
use crate::output::Output;
use crate::record::Entry;
use crate::system;

const SPARE_SIZE: usize = 128 << 10;

pub(crate) struct Sink {
    pub(crate) glossary: Arc<Glossary>,
    /// Takes the notes that must not be lost with the events. Whoever encodes empties it first.
    pub(crate) spare: Buffer,
    /// The events that the buffer refused, and so did not count.
    pub(crate) refused: AtomicU64,
    encoding: EncodingThread,
    /// While events flow, only the callback locks this. A signal handler on any other thread could
    /// otherwise wait for room while it held the lock.
    stream: Mutex<Stream>,
    /// Nothing is written after a failure, so that the trace has no hole in it.
    failure: OnceLock<Error>,
}

/// Its id, or 0. Every event reads it, so it shares no cache line with the encoder.
#[repr(align(128))]
struct EncodingThread(AtomicU32);

struct Stream {
    encoder: Encoder,
    /// It is nothing once the trace is closed.
    output: Option<Output>,
}

impl Sink {
    pub(crate) fn new(glossary: Glossary, path: &Path) -> Result<Self, Error> {
        let glossary = Arc::new(glossary);
        let encoder = Encoder::new(Arc::clone(&glossary), "");
        Ok(Self {
            stream: Mutex::new(Stream { encoder, output: Some(Output::open(path)?) }),
            spare: spare_buffer(Arc::clone(&glossary))?,
            glossary,
            refused: AtomicU64::new(0),
            encoding: EncodingThread(AtomicU32::new(0)),
            failure: OnceLock::new(),
        })
    }

    /// Replaces what the file had with a trace that has no events.
    pub(crate) fn start(&self) -> Result<(), Error> {
        self.stream().output.as_mut().map_or(Ok(()), Output::empty)?;
        self.encode(iter::empty(), 0)
    }

    pub(crate) fn deliver(&self, batch: &Batch) {
        if self.failure.get().is_none()
            && let Err(error) = self.encode(batch.records(), batch.dropped())
        {
            // The program may exit without ever asking.
            let _ = writeln!(io::stderr(), "gpu-trace: {error}");
            let _ = self.failure.set(error);
        }
    }

    /// Whether this thread is encoding. An event that a hook on `malloc` or `write` records then would
    /// make more work for the encoder, and so more events, without end.
    #[inline(always)]
    pub(crate) fn is_own_work(&self) -> bool {
        let encoding = self.encoding.0.load(Relaxed);
        encoding != 0 && encoding == gpu_buffer::thread_id()
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let Some(Error::Output { path, cause }) = self.failure.get() else { return Ok(()) };
        let copy = cause.raw_os_error().map(io::Error::from_raw_os_error);
        Err(Error::Output { path: path.clone(), cause: copy.unwrap_or(cause.kind().into()) })
    }

    /// The buffer is destroyed by now.
    pub(crate) fn close(&self, dropped: u64) -> Result<Summary, Error> {
        // There may have been refusals since the last batch.
        let written = self.check().and_then(|()| self.encode(iter::empty(), dropped));
        let _ = self.spare.destroy();
        let mut stream = self.stream();
        stream.output = None;
        written.map(|()| stream.encoder.summary())
    }

    pub(crate) fn write_apart(&self, snapshot: &Snapshot, path: &Path) -> Result<Summary, Error> {
        self.read_spare();
        let late_ends = self.glossary.notes().late_ends.clone();
        let dropped = snapshot.dropped() + self.refused.load(Relaxed);
        let mut encoder = Encoder::new(Arc::clone(&self.glossary), "");
        let mut output = Output::open(path)?;
        output.empty()?;
        system::without_signals(|| {
            output.write_with(|file| encoder.encode(snapshot.records(), &late_ends, dropped, file))
        })?;
        Ok(encoder.summary())
    }

    fn encode<'a>(
        &self,
        records: impl Iterator<Item = Record<'a>>,
        dropped: u64,
    ) -> Result<(), Error> {
        let mut stream = self.stream();
        let Stream { encoder, output: Some(output) } = &mut *stream else { return Ok(()) };
        // A handler's events would otherwise pass for our own work.
        system::without_signals(|| {
            self.encoding.0.store(gpu_buffer::thread_id(), Relaxed);
            self.read_spare();
            let late_ends = mem::take(&mut self.glossary.notes().late_ends);
            let dropped = dropped + self.refused.load(Relaxed);
            let written =
                output.write_with(|file| encoder.encode(records, &late_ends, dropped, file));
            drop(late_ends);
            self.encoding.0.store(0, Relaxed);
            written
        })
    }

    /// Unlike a flush, this does not wait for a writer that is stuck.
    fn read_spare(&self) {
        let _ = self.spare.start_flush().and_then(|()| self.spare.poll());
    }

    fn stream(&self) -> MutexGuard<'_, Stream> {
        self.stream.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn spare_buffer(glossary: Arc<Glossary>) -> Result<Buffer, gpu_buffer::Error> {
    let mut options = Options::new(SPARE_SIZE);
    options.policy = Policy::Discard;
    options.delivers_on_caller = true;
    options.max_delay = None;
    options.exit_timeout = Duration::ZERO;
    Buffer::new(options, move |batch| {
        batch.records().filter_map(Entry::of).for_each(|entry| glossary.note(entry));
    })
}
