//! The fields of an NTFF's message that we understand. The names are ours.

use prost::Message;

#[derive(Message)]
pub(super) struct Trace {
    #[prost(message, optional, tag = "4")]
    pub(super) graph: Option<Graph>,
    #[prost(bytes, tag = "9")]
    pub(super) instance_type: Vec<u8>,
    #[prost(message, repeated, tag = "15")]
    pub(super) executions: Vec<Execution>,
    #[prost(message, repeated, tag = "16")]
    pub(super) buffers: Vec<Buffer>,
}

/// The same message, for a search that needs only the file's size.
#[derive(Message)]
pub(super) struct Buffers {
    #[prost(message, repeated, tag = "16")]
    pub(super) buffers: Vec<Buffer>,
}

#[derive(Message)]
pub(super) struct Graph {
    #[prost(message, repeated, tag = "4")]
    pub(super) nodes: Vec<Node>,
}

#[derive(Message)]
pub(super) struct Node {
    #[prost(message, repeated, tag = "1")]
    pub(super) cores: Vec<CoreMessage>,
}

#[derive(Message)]
pub(super) struct CoreMessage {
    #[prost(bytes, tag = "1")]
    pub(super) name: Vec<u8>,
    #[prost(uint64, tag = "3")]
    pub(super) number: u64,
    #[prost(message, repeated, tag = "4")]
    pub(super) engines: Vec<Engine>,
    #[prost(uint64, tag = "14")]
    pub(super) duration: u64,
}

#[derive(Message)]
pub(super) struct Engine {
    #[prost(uint32, tag = "1")]
    pub(super) number: u32,
    #[prost(uint64, tag = "2")]
    pub(super) address: u64,
    #[prost(uint64, tag = "7")]
    pub(super) offset: u64,
    #[prost(uint64, tag = "8")]
    pub(super) size: u64,
}

#[derive(Message)]
pub(super) struct Execution {
    #[prost(uint64, tag = "2")]
    pub(super) start: u64,
    #[prost(uint64, tag = "3")]
    pub(super) end: u64,
}

#[derive(Message)]
pub(super) struct Buffer {
    #[prost(uint64, tag = "1")]
    pub(super) kind: u64,
    #[prost(uint64, tag = "3")]
    pub(super) class: u64,
    #[prost(uint64, tag = "5")]
    pub(super) offset: u64,
    #[prost(uint64, tag = "6")]
    pub(super) size: u64,
    #[prost(uint64, tag = "7")]
    pub(super) core: u64,
}
