//! Writes trace events, and keeps slices that overlap on separate rows, as Perfetto needs.

use std::collections::VecDeque;
use std::fmt;
use std::io::{self, Write};
use std::ops::Range;

use serde_json::json;

/// How many of a row's slices are remembered, for one that encloses them to go on that row too.
const REMEMBERED: usize = 4096;
/// Past this many rows of a track, slices overlap as no real ones do, and share the last.
const MOST_ROWS: usize = 64;

pub(super) struct Events<'a> {
    out: &'a mut dyn Write,
    /// Nothing is written after a failure.
    written: io::Result<()>,
    separator: &'static str,
    /// Processes and threads take their ids from one count, so none is another's main thread.
    last_id: usize,
    process: usize,
    tracks: Vec<Track>,
}

#[derive(Clone, Copy)]
pub(super) struct TrackId(usize);

struct Track {
    name: String,
    /// Whether a slice may lie inside another, as a call does.
    nests: bool,
    rows: Vec<Row>,
}

struct Row {
    thread: usize,
    /// Its latest outermost slices, in order.
    slices: VecDeque<Range<u64>>,
}

impl<'a> Events<'a> {
    pub(super) fn new(out: &'a mut dyn Write) -> Self {
        let written = out.write_all(b"{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n");
        Self { out, written, separator: "", last_id: 0, process: 0, tracks: Vec::new() }
    }

    /// Later tracks are this process's.
    pub(super) fn process(&mut self, name: &str) {
        self.last_id += 1;
        self.process = self.last_id;
        self.tracks.clear();
        let event =
            json!({"ph": "M", "name": "process_name", "pid": self.process, "args": {"name": name}});
        self.write(format_args!("{event}"));
    }

    pub(super) fn track(&mut self, name: String, nests: bool) -> TrackId {
        self.tracks.push(Track { name, nests, rows: Vec::new() });
        let track = TrackId(self.tracks.len() - 1);
        self.add_row(track);
        track
    }

    /// Slices come as they end. `times` are nanoseconds, and `name` and `args` are JSON.
    pub(super) fn slice(
        &mut self,
        track: TrackId,
        times: Range<u64>,
        name: &str,
        args: fmt::Arguments,
    ) {
        let Track { nests, rows, .. } = &mut self.tracks[track.0];
        let mut found = rows.iter_mut().position(|row| row.take(&times, *nests));
        if found.is_none() && rows.len() < MOST_ROWS {
            self.add_row(track).take(&times, false);
        }
        let rows = &self.tracks[track.0].rows;
        let (pid, tid) = (self.process, rows[*found.get_or_insert(rows.len() - 1)].thread);
        let (ts, dur) = (Microseconds(times.start), Microseconds(times.end - times.start));
        self.write(format_args!(
            r#"{{"ph":"X","name":{name},"pid":{pid},"tid":{tid},"ts":{ts},"dur":{dur},"args":{args}}}"#
        ));
    }

    pub(super) fn finish(self) -> io::Result<()> {
        self.written?;
        self.out.write_all(b"\n]}\n")
    }

    fn add_row(&mut self, track: TrackId) -> &mut Row {
        self.last_id += 1;
        let (pid, tid, name) = (self.process, self.last_id, &self.tracks[track.0].name);
        let event = json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": name}});
        self.write(format_args!("{event}"));
        let rows = &mut self.tracks[track.0].rows;
        rows.push(Row { thread: tid, slices: VecDeque::new() });
        rows.last_mut().expect("it has just been added")
    }

    fn write(&mut self, event: fmt::Arguments) {
        if self.written.is_ok() {
            self.written = write!(self.out, "{}{event}", self.separator);
            self.separator = ",\n";
        }
    }
}

impl Row {
    /// It is false if the slice would overlap another only in part.
    fn take(&mut self, times: &Range<u64>, nests: bool) -> bool {
        let is_inside =
            |other: &&Range<u64>| nests && times.start <= other.start && other.end <= times.end;
        let outside = self.slices.len() - self.slices.iter().rev().take_while(is_inside).count();
        // Perfetto would put a slice inside one of no length that starts with it.
        let is_clear = |other: &Range<u64>| other.end <= times.start && other.start < times.start;
        if !self.slices.range(..outside).next_back().is_none_or(is_clear) {
            return false;
        }
        self.slices.truncate(outside);
        self.slices.push_back(times.clone());
        if self.slices.len() > REMEMBERED
            && let Some(oldest) = self.slices.pop_front()
        {
            self.slices[0].start = oldest.start;
        }
        true
    }
}

struct Microseconds(u64);

impl fmt::Display for Microseconds {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{:03}", self.0 / 1000, self.0 % 1000)
    }
}
