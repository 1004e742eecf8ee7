//! The calls that record events.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

use gpu_buffer::{Error, Handle, Outcome};

use crate::clock::now;
use crate::encoder::LATEST_TIME;
use crate::event::{Arg, Event, Name};
use crate::record::{Head, Kind};
use crate::system;
use crate::tracer::Tracer;

/// A slice that ends when this is dropped.
#[derive(Debug)]
#[must_use = "the slice ends when this is dropped"]
pub struct Slice<'a> {
    tracer: &'a Tracer,
    open: OpenSlice,
}

impl Drop for Slice<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.tracer.end(self.open);
    }
}

/// A slice that has begun, for [`Tracer::end`] on the same thread. With this, the slice is whole in
/// the trace even if its begin was dropped or overwritten. The default is no slice.
#[derive(Clone, Copy, Debug, Default)]
#[must_use = "the slice needs an end"]
#[repr(C)]
pub struct OpenSlice {
    start: u64,
    name: u32,
    /// A number, because C passes it back.
    is_stored: u32,
    thread: PhantomData<*mut ()>,
}

impl Tracer {
    /// Begins a slice on this thread, which lasts as long as what is returned.
    #[inline(always)]
    pub fn slice<'a>(&self, event: impl Into<Event<'a>>) -> Slice<'_> {
        Slice { tracer: self, open: self.begin(event) }
    }

    /// Begins a slice on this thread.
    #[inline(always)]
    pub fn begin<'a>(&self, event: impl Into<Event<'a>>) -> OpenSlice {
        let event = event.into();
        let head = Head { thread: self.own_thread(), time: now(), other: 0, track: 0 };
        let is_stored = self.write(Kind::Begin, head, event).into();
        OpenSlice { start: head.time, name: event.name, is_stored, thread: PhantomData }
    }

    /// Ends a slice. Any slice inside it that is still open is cut in two there.
    #[inline(always)]
    pub fn end(&self, slice: OpenSlice) {
        self.end_with(slice, &[]);
    }

    /// Ends a slice, and gives it the values that were not known when it began.
    #[inline(always)]
    pub fn end_with(&self, slice: OpenSlice, args: &[Arg]) {
        if slice.start == 0 {
            return;
        }
        let head =
            Head { time: now(), other: slice.start, thread: gpu_buffer::thread_id(), track: 0 };
        let event = Event { name: slice.name, args, ..Event::default() };
        if !self.write(Kind::End, head, event) && slice.is_stored != 0 {
            // The slice would otherwise seem to last for ever, and to hold all that follows.
            self.note(&self.inner.sink.spare, Kind::LateEnd, head, &[]);
        }
    }

    /// Marks this moment on this thread.
    #[inline(always)]
    pub fn instant<'a>(&self, event: impl Into<Event<'a>>) {
        let head = Head { thread: self.own_thread(), time: now(), other: 0, track: 0 };
        self.write(Kind::Instant, head, event.into());
    }

    /// Gives a counter a value from this moment on.
    #[inline(always)]
    pub fn count(&self, counter: Name, value: f64) {
        self.count_at(counter, value, now());
    }

    /// Adds a whole slice to a track, such as a GPU's queue. Its times are on the clock of
    /// [`now`](crate::now). A track's slices may overlap, and may come late and from any thread.
    #[inline(always)]
    pub fn complete<'a>(&self, event: impl Into<Event<'a>>, track: Name, start: u64, end: u64) {
        if end < start || end > LATEST_TIME {
            return self.refuse();
        }
        let head = Head { time: start, other: end, thread: 0, track: track.0 };
        self.write(Kind::Complete, head, event.into());
    }

    /// Marks a given time on a track.
    #[inline(always)]
    pub fn instant_at<'a>(&self, event: impl Into<Event<'a>>, track: Name, time: u64) {
        if time > LATEST_TIME || track.0 == 0 {
            return self.refuse();
        }
        self.write(Kind::Instant, Head { time, other: 0, thread: 0, track: track.0 }, event.into());
    }

    /// Gives a counter a value from a given time on.
    #[inline(always)]
    pub fn count_at(&self, counter: Name, value: f64, time: u64) {
        if time > LATEST_TIME {
            return self.refuse();
        }
        let head = Head { time, other: value.to_bits(), thread: 0, track: 0 };
        self.write(Kind::Counter, head, counter.into());
    }

    /// It is false if the event was lost.
    #[inline(always)]
    fn write(&self, kind: Kind, head: Head, event: Event) -> bool {
        if self.inner.sink.is_own_work() {
            return true;
        }
        let written = if event.has_fields() {
            write_with_fields(&self.events, kind, head, &event)
        } else {
            self.events.write(event.name, kind as u32, &head)
        };
        match written {
            Ok(outcome) => outcome == Outcome::Stored,
            Err(error) => {
                self.refused_by(error);
                false
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn refused_by(&self, error: Error) {
        if !matches!(error, Error::Destroyed | Error::Inherited) {
            self.refuse();
        }
    }

    #[cold]
    fn refuse(&self) {
        self.inner.sink.refused.fetch_add(1, Relaxed);
    }

    #[inline(always)]
    fn own_thread(&self) -> u32 {
        let thread = gpu_buffer::thread_id();
        let words = &*self.inner.named_threads;
        let (word, bit) = (&words[thread as usize / 64 % words.len()], 1 << (thread % 64));
        if word.load(Relaxed) & bit == 0 {
            word.fetch_or(bit, Relaxed);
            self.name_thread(thread);
        }
        thread
    }

    #[cold]
    #[inline(never)]
    fn name_thread(&self, thread: u32) {
        let name = system::own_thread_name();
        let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
        let buffer = if self.inner.keeps_newest { &*self.inner.sink.spare } else { &self.events };
        self.note(buffer, Kind::Thread, Head { thread, ..Head::default() }, name);
    }

    #[cold]
    #[inline(never)]
    fn note(&self, buffer: &Handle, kind: Kind, head: Head, text: &[u8]) {
        // A forked child must not add to its parent's file.
        if write_with_fields(buffer, kind, head, &text.into()).is_ok() {
            let before = errno::errno();
            self.inner.append(kind, 0, head, text);
            errno::set_errno(before);
        }
    }
}

#[inline(never)]
fn write_with_fields(
    buffer: &Handle,
    kind: Kind,
    head: Head,
    event: &Event,
) -> Result<Outcome, Error> {
    let fill = |room: &mut [u8]| event.put_payload(head, room);
    buffer.write_with(event.name, kind as u32, event.payload_len(), 8, fill)
}
