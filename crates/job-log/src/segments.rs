//! A job that starts again appends to its log. This parts one file into its starts.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::io;
use std::mem::{Discriminant, discriminant};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::event::{Class, Event, Fact, Source};
use crate::restarts::Restarts;

/// Older starts are dropped.
const MOST_SEGMENTS: usize = 64;
const MOST_EVENTS: usize = 1 << 21;
/// Of one kind, from one process, in one start.
const MOST_REPEATS: usize = 4;

#[derive(Debug, Default)]
pub(crate) struct Segment {
    pub(crate) events: Vec<Event>,
}

type Repeat = (Source, Option<u32>, Discriminant<Fact>, Option<Class>, u32);

#[derive(Default)]
pub(crate) struct Segments {
    closed: VecDeque<Segment>,
    closed_events: usize,
    open: Vec<Event>,
    /// How often each kind of line has come, and the place of the last.
    repeats: FxHashMap<Repeat, (usize, usize)>,
    restarts: Restarts,
}

impl Segments {
    pub(crate) fn add(&mut self, event: Event) -> io::Result<()> {
        if let Some(start) = self.restarts.start_of_next(&event, &self.open) {
            let carried = self.open.split_off(start);
            self.close();
            carried.into_iter().for_each(|event| self.push(event));
        }
        self.push(event);
        if self.closed_events + self.open.len() > MOST_EVENTS {
            let reason = format!("it has more than the limit of {MOST_EVENTS} lines of failures");
            return Err(io::Error::other(reason));
        }
        Ok(())
    }

    /// `end` is the number of the line after the file's last.
    pub(crate) fn finish(mut self, end: u64) -> Vec<Segment> {
        let has_run_again = self.restarts.has_run_again(&self.open, end);
        self.close();
        if has_run_again {
            self.close();
        }
        self.closed.into()
    }

    fn push(&mut self, event: Event) {
        let place = self.open.len();
        if let Some(key) = repeat(&event) {
            let (count, last) = self.repeats.entry(key).or_default();
            if *count == MOST_REPEATS {
                // Of exceptions that may have been caught, the last is the one that matters.
                if matches!(event.fact, Fact::Error { is_fatal: false, .. } | Fact::Stack(_)) {
                    self.open[*last] = event;
                }
                return;
            }
            (*count, *last) = (*count + 1, place);
        }
        self.restarts.note(&event, place);
        self.open.push(event);
    }

    fn close(&mut self) {
        let mut closed = std::mem::take(&mut self.closed);
        let mut events = std::mem::take(&mut self.open);
        events.sort_by_key(|event| event.quote.line);
        closed.push_back(Segment { events });
        if closed.len() > MOST_SEGMENTS {
            closed.pop_front();
        }
        let closed_events = closed.iter().map(|segment| segment.events.len()).sum();
        *self = Self { closed, closed_events, ..Self::default() };
    }
}

/// What a line has in common with those that say nothing new. Each process ends only once.
fn repeat(event: &Event) -> Option<Repeat> {
    let (class, detail) = match &event.fact {
        Fact::Error { class, .. } => (Some(*class), 0),
        Fact::WorldSize(size) => (None, *size),
        Fact::Communicator { pid, place, size, .. } => (
            None,
            pid.wrapping_mul(65_599).wrapping_add(*place).wrapping_mul(31).wrapping_add(*size),
        ),
        Fact::Timeout { place, .. } => (None, place.unwrap_or(0)),
        Fact::Stopping { pid } => (None, pid.unwrap_or(0)),
        Fact::Placed { ranks, .. } => (None, ranks.first().copied().unwrap_or(0)),
        Fact::PortDown(host) => (None, FxBuildHasher.hash_one(host) as u32),
        Fact::FirstLineAgain => (None, event.quote.line as u32),
        fact if fact.is_end() => return None,
        _ => (None, 0),
    };
    Some((event.source.clone(), event.rank, discriminant(&event.fact), class, detail))
}
