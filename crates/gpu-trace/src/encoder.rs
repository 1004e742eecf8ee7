//! Turns a buffer's records into Perfetto's packets.

use std::collections::hash_map;
use std::io::{self, Write};
use std::sync::Arc;

use gpu_buffer::Record;
use rustc_hash::FxHashMap;

use crate::event::Value;
use crate::glossary::Glossary;
use crate::perfetto::{Annotation, AnnotationValue, Details, EventType, TrackId, Writer};
use crate::record::{Entry, Field, Head, Kind};
use crate::system;
use crate::thread_slices::ThreadSlices;

const DROPS_TRACK: &str = "dropped events";
const CHUNK: usize = 128 << 10;
/// Perfetto's times are signed.
pub(crate) const LATEST_TIME: u64 = i64::MAX as u64;

/// What a trace has in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The slices, ended or not.
    pub slices: u64,
    /// The slices that had not ended.
    pub open_slices: u64,
    /// The instants.
    pub instants: u64,
    /// The values of counters.
    pub counts: u64,
    /// The events that were dropped, overwritten or refused. A slice on a thread is two.
    pub dropped: u64,
}

pub(crate) struct Encoder {
    glossary: Arc<Glossary>,
    writer: Writer,
    /// Perfetto has one set of flow ids, so joined traces would get arrows between their processes.
    flow_salt: u64,
    threads: FxHashMap<u32, ThreadSlices>,
    /// Each by the number of its name.
    tracks: FxHashMap<u32, TrackId>,
    counters: FxHashMap<u32, TrackId>,
    name_ids: FxHashMap<u32, u64>,
    drops: Option<TrackId>,
    latest: u64,
    summary: Summary,
}

impl Encoder {
    pub(crate) fn new(glossary: Arc<Glossary>, label: &str) -> Self {
        Self {
            writer: Writer::new(glossary.process_id, &glossary.process_name, label),
            flow_salt: u64::from(glossary.process_id).wrapping_mul(0x9e37_79b9_7f4a_7c15),
            glossary,
            threads: FxHashMap::default(),
            tracks: FxHashMap::default(),
            counters: FxHashMap::default(),
            name_ids: FxHashMap::default(),
            drops: None,
            latest: 0,
            summary: Summary::default(),
        }
    }

    pub(crate) fn summary(&self) -> Summary {
        let open_slices = self.threads.values().map(ThreadSlices::open_count).sum::<usize>() as u64;
        Summary { open_slices, ..self.summary }
    }

    /// What it has written is a whole trace whenever it returns.
    pub(crate) fn encode<'a>(
        &mut self,
        records: impl Iterator<Item = Record<'a>>,
        late_ends: &[Head],
        dropped: u64,
        output: &mut dyn Write,
    ) -> io::Result<()> {
        let has_new_drops = dropped > self.summary.dropped;
        self.summary.dropped = dropped;
        for end in late_ends.iter().filter(|end| end.time <= LATEST_TIME) {
            self.thread(end.thread).0.late_ends.insert(end.other, end.time);
        }
        for entry in records.filter_map(Entry::of) {
            self.add(entry);
            if self.writer.bytes.len() >= CHUNK {
                self.write_out(output)?;
            }
        }
        // Whatever lies inside these may yet come, in the next batch. Perfetto sorts it into place.
        self.threads.values_mut().for_each(|slices| slices.close_all_late(&mut self.writer));
        if has_new_drops {
            let track = self.drops_track(self.latest);
            self.writer.count(track, self.latest, dropped as f64);
        }
        self.write_out(output)?;
        output.flush()
    }

    fn write_out(&mut self, output: &mut dyn Write) -> io::Result<()> {
        let written = output.write_all(&self.writer.bytes);
        self.writer.bytes.clear();
        written
    }

    fn add(&mut self, entry: Entry) {
        let Head { time, other, thread, track } = entry.head;
        if entry.kind == Kind::Thread {
            return self.glossary.note(entry);
        } else if time > LATEST_TIME {
            return;
        }
        self.drops_track(time);
        self.latest = self.latest.max(time);
        let dropped = self.summary.dropped;
        match entry.kind {
            Kind::Begin => {
                let details = self.details(entry);
                let (slices, writer) = self.thread(thread);
                slices.begin(writer, time, details, dropped);
                self.summary.slices += 1;
            }
            Kind::End => {
                let details = self.details(entry);
                let (slices, writer) = self.thread(thread);
                let had_begun = slices.end(writer, other, time, details, dropped);
                self.summary.slices += u64::from(!had_begun);
            }
            Kind::Instant => {
                let details = self.details(entry);
                if track == 0 {
                    let (slices, writer) = self.thread(thread);
                    slices.instant(writer, time, details);
                } else {
                    let lane = self.lane(track, time, time);
                    self.writer.event(EventType::Instant, lane, time, details);
                }
                self.summary.instants += 1;
            }
            Kind::Complete if (time..=LATEST_TIME).contains(&other) => {
                let (details, lane) = (self.details(entry), self.lane(track, time, other));
                self.writer.event(EventType::Begin, lane, time, details);
                self.writer.end(lane, other);
                self.summary.slices += 1;
            }
            Kind::Counter => {
                let new = || self.writer.counter_track(text_of(&self.glossary, entry.name));
                let track = *self.counters.entry(entry.name).or_insert_with(new);
                self.writer.count(track, time, f64::from_bits(other));
                self.summary.counts += 1;
            }
            _ => {}
        }
    }

    #[inline]
    fn details(&mut self, entry: Entry) -> Details {
        let mut details = Details::default();
        if entry.name != 0 {
            let new = || self.writer.intern(text_of(&self.glossary, entry.name));
            details.name_id = *self.name_ids.entry(entry.name).or_insert_with(new);
        }
        for field in entry.fields() {
            let more = details.more_mut();
            match field {
                Field::Text(text) => more.name = lossy(text),
                Field::Flow(id) => more.flows.push(id ^ self.flow_salt),
                Field::EndingFlow(id) => more.ending_flows.push(id ^ self.flow_salt),
                Field::Arg(key, value) => more.annotations.push(annotation(key, value)),
            }
        }
        details
    }

    #[inline]
    fn thread(&mut self, id: u32) -> (&mut ThreadSlices, &mut Writer) {
        let slices = match self.threads.entry(id) {
            hash_map::Entry::Occupied(known) => known.into_mut(),
            hash_map::Entry::Vacant(new) => {
                // A thread that still runs may have been given a name since its first event.
                let current = self.glossary.is_live.then(|| system::name_of_thread(id)).flatten();
                let name = current.or_else(|| self.glossary.notes().thread_names.get(&id).cloned());
                new.insert(ThreadSlices::new(
                    self.writer.thread_track(id, name.unwrap_or_default()),
                ))
            }
        };
        (slices, &mut self.writer)
    }

    fn lane(&mut self, name: u32, start: u64, end: u64) -> TrackId {
        let new = || self.writer.shared_track(text_of(&self.glossary, name));
        let track = *self.tracks.entry(name).or_insert_with(new);
        self.writer.lane_for(track, start, end)
    }

    /// The counter starts at 0 with the first event, so that a trace with no drops says so.
    fn drops_track(&mut self, time: u64) -> TrackId {
        *self.drops.get_or_insert_with(|| {
            let track = self.writer.counter_track(DROPS_TRACK.to_owned());
            self.writer.count(track, time, 0.0);
            track
        })
    }
}

fn text_of(glossary: &Glossary, name: u32) -> String {
    glossary.text_of(name).map_or_else(|| format!("(unknown name {name})"), str::to_owned)
}

fn annotation(key: &[u8], value: Value) -> Annotation {
    let value = match value {
        Value::Bool(value) => AnnotationValue::Bool(value),
        Value::Signed(value) => AnnotationValue::Signed(value),
        Value::Unsigned(value) => AnnotationValue::Unsigned(value),
        Value::Float(value) => AnnotationValue::Float(value),
        Value::Text(text) => AnnotationValue::Text(lossy(text)),
    };
    Annotation { name: lossy(key), value: Some(value) }
}

fn lossy(text: &[u8]) -> String {
    String::from_utf8_lossy(text).into_owned()
}
