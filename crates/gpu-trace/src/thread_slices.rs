//! Keeps the slices of one thread nested and their times true, whichever records were lost.

use rustc_hash::FxHashMap;

use crate::perfetto::{Details, EventType, TrackId, Writer};

/// Deeper slices than this are not searched for the one that an end belongs to.
const SEARCHED: usize = 256;

pub(crate) struct ThreadSlices {
    pub(crate) track: TrackId,
    open: Vec<Open>,
    /// The ends that the buffer had no room for, by when their slices began.
    pub(crate) late_ends: FxHashMap<u64, u64>,
    latest: u64,
}

struct Open {
    /// The time in its record, by which its end finds it.
    start: u64,
    name: Details,
    /// How many records had been dropped by then.
    dropped: u64,
}

impl ThreadSlices {
    pub(crate) fn new(track: TrackId) -> Self {
        Self { track, open: Vec::new(), late_ends: FxHashMap::default(), latest: 0 }
    }

    pub(crate) fn open_count(&self) -> usize {
        self.open.len()
    }

    pub(crate) fn begin(&mut self, writer: &mut Writer, time: u64, details: Details, dropped: u64) {
        let shown = self.advance(writer, time);
        self.open.push(Open { start: time, name: details.name(), dropped });
        writer.event(EventType::Begin, self.track, shown, details);
    }

    pub(crate) fn instant(&mut self, writer: &mut Writer, time: u64, details: Details) {
        let time = self.advance(writer, time);
        writer.event(EventType::Instant, self.track, time, details);
    }

    /// Returns whether the slice's begin had been seen. If not, the end has all that it needs.
    pub(crate) fn end(
        &mut self,
        writer: &mut Writer,
        start: u64,
        time: u64,
        mut details: Details,
        dropped: u64,
    ) -> bool {
        let time = self.advance(writer, time);
        let is_it = |open: &Open| open.start == start && open.name.name_id == details.name_id;
        let Some(depth) = self.open.iter().rev().take(SEARCHED).position(is_it) else {
            if details.name_id == 0 {
                details.more_mut().name = "(name lost)".to_owned();
            }
            writer.event(EventType::Begin, self.track, start.min(time), details);
            writer.end(self.track, time);
            return false;
        };

        // Slices inside it that are still open are cut in two, unless their ends may have been lost.
        let inner = self.open.split_off(self.open.len() - depth);
        inner.iter().for_each(|_| writer.end(self.track, time));
        self.open.pop();
        details.name_id = 0;
        writer.event(EventType::End, self.track, time, details);
        for open in inner.into_iter().filter(|open| open.dropped == dropped) {
            writer.event(EventType::Begin, self.track, time, open.name.name());
            self.open.push(open);
        }
        true
    }

    pub(crate) fn close_all_late(&mut self, writer: &mut Writer) {
        self.close_late(writer, u64::MAX);
    }

    /// Writes the late ends that came by `time`.
    fn close_late(&mut self, writer: &mut Writer, time: u64) {
        while !self.late_ends.is_empty()
            && let Some(open) = self.open.last()
            && let Some(&end) = self.late_ends.get(&open.start).filter(|&&end| end <= time)
        {
            self.late_ends.remove(&open.start);
            self.open.pop();
            writer.end(self.track, end.max(self.latest));
        }
    }

    /// Returns the time to show. A signal handler may have written between a reading and its record.
    fn advance(&mut self, writer: &mut Writer, time: u64) -> u64 {
        self.close_late(writer, time);
        self.latest = self.latest.max(time);
        self.latest
    }
}
