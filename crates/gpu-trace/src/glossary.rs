//! What the events' numbers stand for. It is kept apart from them, since a buffer may drop or
//! overwrite any record.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use crate::record::{Entry, Head, Kind};

/// A name's number is its place in the list, below a tag that tells one tracer's from another's.
const INDEX_BITS: u32 = 24;

#[derive(Default)]
pub(crate) struct Glossary {
    pub(crate) process_id: u32,
    pub(crate) process_name: String,
    /// Whether it is of this process, whose threads can be asked for their names.
    pub(crate) is_live: bool,
    /// The encoder reads this with no lock. Whoever adds to it allocates, and so may be inside a
    /// write that waits for the encoder.
    pub(crate) names: boxcar::Vec<(u32, Box<str>)>,
    notes: Mutex<Notes>,
}

#[derive(Default)]
pub(crate) struct Notes {
    pub(crate) thread_names: FxHashMap<u32, String>,
    /// The ends that the buffer had no room for, since the trace was last written to.
    pub(crate) late_ends: Vec<Head>,
}

impl Glossary {
    pub(crate) fn new(process_id: u32, process_name: String, is_live: bool) -> Self {
        Self { process_id, process_name, is_live, ..Self::default() }
    }

    /// The number for the next name, unless there are too many.
    pub(crate) fn next_number(&self, tag: u8) -> Option<u32> {
        let index = u32::try_from(self.names.count()).ok().filter(|it| it >> INDEX_BITS == 0)?;
        Some(u32::from(tag) << INDEX_BITS | index)
    }

    pub(crate) fn text_of(&self, name: u32) -> Option<&str> {
        let (number, text) = self.names.get((name % (1 << INDEX_BITS)) as usize)?;
        (*number == name).then_some(text)
    }

    pub(crate) fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn note(&self, entry: Entry) {
        match entry.kind {
            Kind::Name => _ = self.names.push((entry.name, entry.text().into())),
            Kind::Thread => _ = self.notes().thread_names.insert(entry.head.thread, entry.text()),
            Kind::LateEnd => self.notes().late_ends.push(entry.head),
            _ => {}
        }
    }
}
