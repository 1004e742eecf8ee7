use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};
use std::{env, fmt, process};

use gpu_buffer::{Buffer, Handle, Options, Ordering, Policy};

use crate::clock;
use crate::encoder::Summary;
use crate::error::Error;
use crate::event::Name;
use crate::glossary::Glossary;
use crate::kept_file::KeptFile;
use crate::record::{self, Head, Kind};
use crate::sink::Sink;

const THREAD_WORDS: usize = 4096;

/// A tracer's usual options: two lossless halves of 4 MiB, in per-thread order.
pub fn options() -> Options {
    let mut options = Options::new(4 << 20);
    options.ordering = Ordering::PerThread;
    options
}

/// Records events from any thread, and writes them to a trace.
///
/// Recording an event is as safe as a write to the buffer, in a signal handler or an allocator hook
/// too. It returns no error: an event that cannot be stored is counted, and the trace has the count.
/// The trace is closed when the last clone is dropped, and written out if the program exits first.
#[derive(Clone)]
pub struct Tracer {
    pub(crate) events: Handle,
    pub(crate) inner: Arc<Inner>,
}

pub(crate) struct Inner {
    events: Buffer,
    pub(crate) keeps_newest: bool,
    /// A bit for each thread whose name has been noted.
    pub(crate) named_threads: Box<[AtomicU64; THREAD_WORDS]>,
    /// The buffer's file, if it has one. A dead process's glossary is read from its end.
    appendix: Option<KeptFile>,
    numbers: RwLock<HashMap<Box<str>, Name>>,
    tag: u8,
    pub(crate) sink: Arc<Sink>,
}

impl Tracer {
    /// Starts a trace in the file at `path`. Begin with [`options`], and change what you need.
    pub fn create(path: impl AsRef<Path>, mut options: Options) -> Result<Self, Error> {
        static TRACERS: AtomicU8 = AtomicU8::new(0);
        clock::start();
        let program = env::current_exe().unwrap_or_default();
        let program = program.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let sink = Arc::new(Sink::new(Glossary::new(process::id(), program, true), path.as_ref())?);

        options.context_id = record::FORMAT;
        let (keeps_newest, file) = (options.policy == Policy::KeepNewest, options.file.clone());
        let own_sink = Arc::clone(&sink);
        let events = Buffer::new(options, move |batch| own_sink.deliver(&batch))?;
        let open = |path: PathBuf| {
            let file = File::options().append(true).open(&path);
            let file = file.and_then(|file| KeptFile::new(file, &path));
            file.map_err(|cause| Error::Output { path, cause })
        };
        let appendix = file.map(open).transpose()?;
        sink.start()?;

        let inner = Arc::new(Inner {
            events,
            keeps_newest,
            named_threads: Box::new([const { AtomicU64::new(0) }; THREAD_WORDS]),
            appendix,
            numbers: RwLock::default(),
            tag: TRACERS.fetch_add(1, Relaxed) % u8::MAX + 1,
            sink,
        });
        let program = inner.sink.glossary.process_name.as_bytes();
        inner.append(Kind::Process, 0, Head::default(), program);
        Ok(Self { events: inner.events.handle(), inner })
    }

    /// The name with this text. It takes a lock and may allocate, so get names beforehand for a
    /// signal handler or an allocator hook, or give those events their text.
    pub fn name(&self, text: &str) -> Name {
        const UNKNOWN: Name = Name(1);
        let inner = &*self.inner;
        // In a forked child, a thread that is not there may hold the lock.
        if self.events.id().find().is_err() {
            return UNKNOWN;
        }
        if let Some(&name) = inner.numbers.read().unwrap_or_else(PoisonError::into_inner).get(text)
        {
            return name;
        }
        let mut numbers = inner.numbers.write().unwrap_or_else(PoisonError::into_inner);
        let Some(number) = inner.sink.glossary.next_number(inner.tag) else { return UNKNOWN };
        *numbers.entry(text.into()).or_insert_with(|| {
            inner.sink.glossary.names.push((number, text.into()));
            inner.append(Kind::Name, number, Head::default(), text.as_bytes());
            Name(number)
        })
    }

    /// Returns once every earlier event is in the trace's file.
    pub fn flush(&self) -> Result<(), Error> {
        self.events.flush()?;
        self.inner.sink.check()
    }

    /// Writes out what is due, for a tracer whose options start no thread. See [`Handle::poll`].
    pub fn poll(&self) -> Result<(), Error> {
        Ok(self.events.poll()?)
    }

    /// Writes what a tracer that [keeps the newest](Policy::KeepNewest) events holds, as a trace of
    /// its own. The tracer goes on, and still has them.
    pub fn snapshot(&self, path: impl AsRef<Path>) -> Result<Summary, Error> {
        self.inner.sink.write_apart(&self.events.snapshot()?, path.as_ref())
    }

    /// Writes what is left and closes the file. Later events are ignored, on every clone.
    pub fn close(&self) -> Result<Summary, Error> {
        self.events.destroy()?;
        self.inner.sink.close(self.events.dropped())
    }
}

impl fmt::Debug for Tracer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Tracer").field("buffer", &self.events.id()).finish_non_exhaustive()
    }
}

impl Inner {
    /// A signal handler may call this.
    pub(crate) fn append(&self, kind: Kind, name: u32, head: Head, text: &[u8]) {
        if let Some(file) = &self.appendix {
            let _ = file.append([&record::appendix_start(kind, name, head, text), text]);
        }
    }
}
