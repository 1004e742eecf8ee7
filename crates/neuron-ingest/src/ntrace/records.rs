//! `ntrace.pb` is a run of records, each a 32-bit length and a message.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use prost::Message;
use prost::bytes::Bytes;
use supervise::CancelToken;

use super::info::Info;
use super::{INFO_FILE, RECORDS_FILE};
use crate::Session;
use crate::ntff::{Unreadable, unknown};

/// An id is the number of a core's ring, and below that a count from 1 in the ring.
const NUMBER_BITS: u32 = 48;
const LONGEST_RECORD: u32 = 1 << 20;
/// More spans than this are never open at once, unless their ends were dropped.
const MOST_OPEN: usize = 50_000;

#[derive(Clone, Message)]
pub(crate) struct Record {
    /// In nanoseconds since 1970.
    #[prost(uint64, tag = "2")]
    pub(crate) time: u64,
    #[prost(uint64, tag = "7")]
    pub(crate) kind: u64,
    #[prost(uint64, tag = "9")]
    pub(crate) thread: u64,
    #[prost(uint64, tag = "10")]
    id: u64,
    #[prost(message, repeated, tag = "12")]
    values: Vec<Pair>,
    #[prost(uint64, tag = "14")]
    phase: u64,
    #[prost(uint64, tag = "15")]
    start_id: u64,
}

#[derive(Clone, Message)]
struct Pair {
    #[prost(bytes = "bytes", tag = "1")]
    key: Bytes,
    #[prost(bytes = "bytes", tag = "2")]
    value: Bytes,
}

impl Record {
    pub(crate) fn values(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.values.iter().map(|pair| (&pair.key[..], &pair.value[..]))
    }

    pub(crate) fn number(&self, key: &str) -> Option<u64> {
        let (_, value) = self.values().find(|(other, _)| *other == key.as_bytes())?;
        str::from_utf8(value).ok()?.parse().ok()
    }
}

pub(crate) enum Phase<'a> {
    Start,
    /// With the record that started it.
    End(&'a Record),
    Instant,
}

pub(crate) struct SystemTrace<'a> {
    pub(crate) path: &'a Path,
    pub(crate) info: Info,
}

impl<'a> SystemTrace<'a> {
    /// It is nothing if the session has none.
    pub(crate) fn of(session: &'a Session) -> Option<Result<Self, Unreadable>> {
        let find = |name| session.system.iter().find(|file| file.name() == name);
        let (records, info) = (find(RECORDS_FILE)?, find(INFO_FILE)?);
        Some(Info::read(info).map(|info| Self { path: &records.path, info }))
    }

    /// Gives each record but the ends that have no start. Returns how many the runtime dropped.
    pub(crate) fn read(
        &self,
        cancel: &CancelToken,
        mut take: impl FnMut(&Record, Phase),
    ) -> Result<u64, Unreadable> {
        let mut file = BufReader::with_capacity(1 << 16, File::open(self.path)?);
        let mut open = HashMap::new();
        let mut last_numbers = HashMap::new();
        let (mut count, mut unpaired) = (0_u64, 0);
        while !file.fill_buf()?.is_empty() && !cancel.is_cancelled() {
            let record = next_record(&mut file, count)?;
            count += 1;
            let last = last_numbers.entry(record.id >> NUMBER_BITS).or_insert(0);
            *last = (record.id % (1 << NUMBER_BITS)).max(*last);
            match record.phase {
                1 => {
                    take(&record, Phase::Start);
                    if open.len() == MOST_OPEN {
                        unpaired += open.drain().count() as u64;
                    }
                    open.insert(record.id, record);
                }
                2 => {
                    match open.remove(&record.start_id).filter(|start| start.time <= record.time) {
                        Some(start) => take(&record, Phase::End(&start)),
                        None => unpaired += 1,
                    }
                }
                3 => take(&record, Phase::Instant),
                phase => return unknown(format!("record {count} has the phase {phase}")),
            }
        }
        if count < self.info.written && !cancel.is_cancelled() {
            return Err(truncated(format!("to {count} of {} records", self.info.written)));
        }
        // A span that is still open may only have outlasted the trace.
        let numbered = last_numbers.into_values().fold(0, u64::saturating_add);
        Ok(self.info.dropped().max(numbered.saturating_sub(count)).max(unpaired))
    }
}

fn next_record(file: &mut impl Read, count: u64) -> Result<Record, Unreadable> {
    let mut fill = |bytes: &mut [u8]| {
        file.read_exact(bytes).map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => truncated(format!("in record {}", count + 1)),
            _ => cause.into(),
        })
    };
    let mut len = [0; 4];
    fill(&mut len)?;
    let len = u32::from_le_bytes(len);
    if len > LONGEST_RECORD {
        return unknown(format!("record {} would have {len} bytes", count + 1));
    }
    let mut bytes = vec![0; len as usize];
    fill(&mut bytes)?;
    Record::decode(Bytes::from(bytes))
        .or_else(|_| unknown(format!("record {} does not parse", count + 1)))
}

fn truncated(place: String) -> Unreadable {
    io::Error::new(io::ErrorKind::UnexpectedEof, format!("it is truncated, {place}")).into()
}
