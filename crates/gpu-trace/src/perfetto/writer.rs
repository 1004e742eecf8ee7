use std::hash::{BuildHasher, RandomState};

use prost::Message;
use rustc_hash::FxHashMap;

use super::bare_event::BareEvent;
use super::lanes::Lanes;
use super::proto::{self, EventPacket, EventType, StatePacket, Track, TrackEvent};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct TrackId(u64);

/// What an event says, besides its kind, track and time.
#[derive(Default)]
pub(crate) struct Details {
    /// The id of an interned name, or 0.
    pub(crate) name_id: u64,
    more: Option<Box<TrackEvent>>,
}

impl Details {
    pub(crate) fn more_mut(&mut self) -> &mut TrackEvent {
        self.more.get_or_insert_default()
    }

    /// A copy with only its name.
    #[inline]
    pub(crate) fn name(&self) -> Self {
        let mut copy = Self { name_id: self.name_id, more: None };
        if let Some(more) = self.more.as_ref().filter(|more| !more.name.is_empty()) {
            copy.more_mut().name.clone_from(&more.name);
        }
        copy
    }
}

/// Encodes one process's packets. Events may come in any order, since Perfetto sorts them.
pub(crate) struct Writer {
    /// What is encoded, and not yet taken.
    pub(crate) bytes: Vec<u8>,
    /// It is random, and part of each track's id, so that traces can be joined with `cat`.
    sequence: u32,
    process_id: u32,
    tracks: u64,
    names: u64,
    process_track: u64,
    lanes: FxHashMap<TrackId, (String, Lanes, Vec<TrackId>)>,
}

impl Writer {
    pub(crate) fn new(process_id: u32, name: &str, label: &str) -> Self {
        let mut writer = Self {
            bytes: Vec::new(),
            sequence: RandomState::new().hash_one(process_id) as u32 >> 4 | 2,
            process_id,
            tracks: 0,
            names: 0,
            process_track: 0,
            lanes: FxHashMap::default(),
        };
        writer.state(StatePacket { flags: proto::STATE_CLEARED, ..StatePacket::default() });
        let process = proto::Process { id: process_id, name: name.into(), label: label.into() };
        writer.process_track = writer.track(Track { process: Some(process), ..Track::default() }).0;
        writer
    }

    pub(crate) fn thread_track(&mut self, id: u32, name: String) -> TrackId {
        let thread = proto::Thread { process_id: self.process_id, id, name };
        self.track(Track { thread: Some(thread), ..Track::default() })
    }

    pub(crate) fn counter_track(&mut self, name: String) -> TrackId {
        let parent = self.process_track;
        self.track(Track { name, parent, counter: Some(()), ..Track::default() })
    }

    /// A track for whole slices, which may overlap.
    pub(crate) fn shared_track(&mut self, name: String) -> TrackId {
        let track = self.lane(name.clone());
        self.lanes.insert(track, (name, Lanes::default(), vec![track]));
        track
    }

    /// Where on a shared track something from `start` to `end` goes.
    pub(crate) fn lane_for(&mut self, track: TrackId, start: u64, end: u64) -> TrackId {
        let Some((name, lanes, tracks)) = self.lanes.get_mut(&track) else { return track };
        if let Some(&lane) = tracks.get(lanes.place(start, end)) {
            return lane;
        }
        let name = name.clone();
        let lane = self.lane(name);
        self.lanes.entry(track).and_modify(|(_, _, tracks)| tracks.push(lane));
        lane
    }

    /// Returns the name's id.
    pub(crate) fn intern(&mut self, name: String) -> u64 {
        self.names += 1;
        let id = self.names;
        let interned = Some(proto::Interned { event_name: proto::EventName { id, name } });
        self.state(StatePacket { interned, flags: proto::NEEDS_STATE, ..StatePacket::default() });
        id
    }

    #[inline]
    pub(crate) fn event(&mut self, kind: EventType, track: TrackId, time: u64, details: Details) {
        let Details { name_id, more } = details;
        let (sequence, track) = (self.sequence, track.0);
        let Some(more) = more else {
            return BareEvent { time, sequence, kind, name_id, track }.encode(&mut self.bytes);
        };
        let event = TrackEvent { event_type: kind as i32, name_id, track, ..*more };
        self.packet(&EventPacket { timestamp: time, sequence, event, flags: proto::NEEDS_STATE });
    }

    pub(crate) fn end(&mut self, track: TrackId, time: u64) {
        self.event(EventType::End, track, time, Details::default());
    }

    pub(crate) fn count(&mut self, track: TrackId, time: u64, value: f64) {
        let mut details = Details::default();
        details.more_mut().value = Some(value);
        self.event(EventType::Counter, track, time, details);
    }

    /// Perfetto shows tracks with one name and parent as one.
    fn lane(&mut self, name: String) -> TrackId {
        self.track(Track { name, parent: self.process_track, ..Track::default() })
    }

    fn track(&mut self, track: Track) -> TrackId {
        self.tracks += 1;
        let id = self.tracks << 28 | u64::from(self.sequence);
        self.state(StatePacket { track: Some(Track { id, ..track }), ..StatePacket::default() });
        TrackId(id)
    }

    fn state(&mut self, packet: StatePacket) {
        self.packet(&StatePacket { sequence: self.sequence, ..packet });
    }

    fn packet(&mut self, packet: &impl Message) {
        self.bytes.push(proto::PACKET_KEY);
        packet.encode_length_delimited(&mut self.bytes).expect("a vector has room");
    }
}
