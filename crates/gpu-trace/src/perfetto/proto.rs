//! The few of Perfetto's messages that we write, with the numbers of its `trace_packet.proto`.
//! Packets are of two types here, so that an event's has few fields to look at.

use prost::{Message, Oneof};

/// A trace is a sequence of packets, each as field 1.
pub(super) const PACKET_KEY: u8 = 1 << 3 | 2;
pub(super) const STATE_CLEARED: u32 = 1;
pub(super) const NEEDS_STATE: u32 = 2;

#[derive(Message)]
pub(super) struct EventPacket {
    #[prost(uint64, required, tag = "8")]
    pub(super) timestamp: u64,
    #[prost(uint32, required, tag = "10")]
    pub(super) sequence: u32,
    #[prost(message, required, tag = "11")]
    pub(super) event: TrackEvent,
    #[prost(uint32, required, tag = "13")]
    pub(super) flags: u32,
}

#[derive(Message)]
pub(super) struct StatePacket {
    #[prost(uint32, required, tag = "10")]
    pub(super) sequence: u32,
    #[prost(message, optional, tag = "12")]
    pub(super) interned: Option<Interned>,
    #[prost(uint32, tag = "13")]
    pub(super) flags: u32,
    #[prost(message, optional, tag = "60")]
    pub(super) track: Option<Track>,
}

#[derive(Clone, Copy)]
pub(crate) enum EventType {
    Begin = 1,
    End,
    Instant,
    Counter,
}

#[derive(Clone, Message)]
pub(crate) struct TrackEvent {
    #[prost(message, repeated, tag = "4")]
    pub(crate) annotations: Vec<Annotation>,
    #[prost(int32, required, tag = "9")]
    pub(super) event_type: i32,
    /// The number of an interned name.
    #[prost(uint64, tag = "10")]
    pub(super) name_id: u64,
    #[prost(uint64, required, tag = "11")]
    pub(super) track: u64,
    #[prost(string, tag = "23")]
    pub(crate) name: String,
    #[prost(double, optional, tag = "44")]
    pub(super) value: Option<f64>,
    #[prost(fixed64, repeated, packed = "false", tag = "47")]
    pub(crate) flows: Vec<u64>,
    #[prost(fixed64, repeated, packed = "false", tag = "48")]
    pub(crate) ending_flows: Vec<u64>,
}

#[derive(Clone, Message)]
pub(crate) struct Annotation {
    #[prost(oneof = "AnnotationValue", tags = "2, 3, 4, 5, 6")]
    pub(crate) value: Option<AnnotationValue>,
    #[prost(string, required, tag = "10")]
    pub(crate) name: String,
}

#[derive(Clone, Oneof)]
pub(crate) enum AnnotationValue {
    #[prost(bool, tag = "2")]
    Bool(bool),
    #[prost(uint64, tag = "3")]
    Unsigned(u64),
    #[prost(int64, tag = "4")]
    Signed(i64),
    #[prost(double, tag = "5")]
    Float(f64),
    #[prost(string, tag = "6")]
    Text(String),
}

#[derive(Message)]
pub(super) struct Interned {
    #[prost(message, required, tag = "2")]
    pub(super) event_name: EventName,
}

#[derive(Message)]
pub(super) struct EventName {
    #[prost(uint64, required, tag = "1")]
    pub(super) id: u64,
    #[prost(string, required, tag = "2")]
    pub(super) name: String,
}

#[derive(Message)]
pub(super) struct Track {
    #[prost(uint64, required, tag = "1")]
    pub(super) id: u64,
    #[prost(string, tag = "2")]
    pub(super) name: String,
    #[prost(message, optional, tag = "3")]
    pub(super) process: Option<Process>,
    #[prost(message, optional, tag = "4")]
    pub(super) thread: Option<Thread>,
    #[prost(uint64, tag = "5")]
    pub(super) parent: u64,
    #[prost(message, optional, tag = "8")]
    pub(super) counter: Option<()>,
}

#[derive(Message)]
pub(super) struct Process {
    #[prost(uint32, required, tag = "1")]
    pub(super) id: u32,
    #[prost(string, tag = "6")]
    pub(super) name: String,
    #[prost(string, tag = "8")]
    pub(super) label: String,
}

#[derive(Message)]
pub(super) struct Thread {
    #[prost(uint32, required, tag = "1")]
    pub(super) process_id: u32,
    #[prost(uint32, required, tag = "2")]
    pub(super) id: u32,
    #[prost(string, tag = "5")]
    pub(super) name: String,
}
