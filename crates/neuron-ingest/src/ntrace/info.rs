use std::collections::HashMap;

use prost::Message;

use crate::ProfileFile;
use crate::ntff::{Unreadable, unknown};

const LARGEST: usize = 16 << 20;

/// What `trace_info.pb` says.
pub(crate) struct Info {
    /// The name of each kind of record.
    pub(crate) kinds: HashMap<u64, String>,
    /// The path that each model's NEFF was compiled to.
    pub(crate) models: HashMap<u64, String>,
    pub(crate) instance_type: Option<String>,
    /// When tracing began, in nanoseconds since 1970.
    pub(crate) start: u64,
    /// How many records the runtime wrote to the file.
    pub(super) written: u64,
    /// How many it made.
    made: u64,
}

impl Info {
    pub(crate) fn read(file: &ProfileFile) -> Result<Self, Unreadable> {
        let bytes = file.head(LARGEST.min(file.size as usize))?;
        let Ok(message) = InfoMessage::decode(&bytes[..]) else {
            return unknown("trace_info.pb does not parse");
        };
        let table = |name: &str| {
            let tables = message.tables.iter().filter(|table| table.name == name.as_bytes());
            let rows = tables.flat_map(|table| &table.rows);
            HashMap::from_iter(
                rows.map(|row| (row.key, String::from_utf8_lossy(&row.text).into_owned())),
            )
        };
        let (kinds, models) = (table("ntrace_inspect_type"), table("system_trace"));
        if kinds.is_empty() {
            return unknown("trace_info.pb does not name the kinds of record");
        }
        Ok(Self {
            kinds,
            models,
            instance_type: String::from_utf8(message.instance_type)
                .ok()
                .filter(|it| !it.is_empty()),
            start: message.start,
            written: message.files.iter().map(|file| file.records).fold(0, u64::saturating_add),
            made: message.records,
        })
    }

    /// How many records the runtime made and did not write.
    pub(crate) fn dropped(&self) -> u64 {
        self.made.saturating_sub(self.written)
    }
}

#[derive(Message)]
struct InfoMessage {
    #[prost(message, repeated, tag = "6")]
    files: Vec<FileMessage>,
    #[prost(message, repeated, tag = "10")]
    tables: Vec<Table>,
    #[prost(uint64, tag = "11")]
    start: u64,
    #[prost(uint64, tag = "14")]
    records: u64,
    #[prost(bytes, tag = "15")]
    instance_type: Vec<u8>,
}

#[derive(Message)]
struct FileMessage {
    #[prost(uint64, tag = "3")]
    records: u64,
}

#[derive(Message)]
struct Table {
    #[prost(bytes, tag = "1")]
    name: Vec<u8>,
    #[prost(message, repeated, tag = "2")]
    rows: Vec<Row>,
}

#[derive(Message)]
struct Row {
    #[prost(uint64, tag = "1")]
    key: u64,
    #[prost(bytes, tag = "2")]
    text: Vec<u8>,
}
