//! How an event lies in the buffer. A buffer's file stores this too, so a change needs a new `FORMAT`.
//!
//! A record's category is the number of its name, and its kind is a `Kind`. Its payload is a `Head`
//! and then fields, each of them a tag byte, a 32-bit length and that many bytes.

use crate::event::{Event, Value};

/// The context id of a tracer's buffer. Its last byte is the version.
pub(crate) const FORMAT: u64 = u64::from_be_bytes(*b"gputrac\x01");

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Begin = 1,
    /// `other` is when its slice began.
    End,
    Instant,
    /// A whole slice on a track. `other` is when it ended.
    Complete,
    /// `other` is the bits of an `f64`.
    Counter,
    /// Its text is the thread's name.
    Thread,
    /// An `End` that the buffer had no room for.
    LateEnd,
    /// Its text is what the number in its category stands for.
    Name,
    /// Its text is the program's name.
    Process,
}

impl Kind {
    pub(crate) fn of(number: u32) -> Option<Self> {
        use Kind::*;
        let all = [Begin, End, Instant, Complete, Counter, Thread, LateEnd, Name, Process];
        all.get((number as usize).wrapping_sub(1)).copied()
    }
}

gpu_buffer::plain! {
    #[derive(Default)]
    pub(crate) struct Head {
        pub(crate) time: u64,
        pub(crate) other: u64,
        pub(crate) thread: u32,
        /// The number of a track's name, or 0 for the thread's own track.
        pub(crate) track: u32,
    }
}

pub(crate) const HEAD: usize = size_of::<Head>();
const FIELD_HEADER: usize = 5;

impl Head {
    fn to_bytes(self) -> [u8; HEAD] {
        let mut bytes = [0; HEAD];
        bytes[..8].copy_from_slice(&self.time.to_ne_bytes());
        bytes[8..16].copy_from_slice(&self.other.to_ne_bytes());
        bytes[16..20].copy_from_slice(&self.thread.to_ne_bytes());
        bytes[20..].copy_from_slice(&self.track.to_ne_bytes());
        bytes
    }

    /// Unlike a record's, the bytes of a file's appendix have no alignment.
    fn from_bytes(bytes: &[u8; HEAD]) -> Self {
        let (words, numbers) = (bytes.as_chunks().0, bytes.as_chunks().0);
        Self {
            time: u64::from_ne_bytes(words[0]),
            other: u64::from_ne_bytes(words[1]),
            thread: u32::from_ne_bytes(numbers[4]),
            track: u32::from_ne_bytes(numbers[5]),
        }
    }
}

const TEXT: u8 = 1;
const FLOW: u8 = 2;
const ENDING_FLOW: u8 = 3;
/// The key of the value that follows.
const KEY: u8 = 4;
const BOOL: u8 = 5;
const SIGNED: u8 = 6;
const UNSIGNED: u8 = 7;
const FLOAT: u8 = 8;
const TEXT_VALUE: u8 = 9;

impl Event<'_> {
    #[inline(always)]
    pub(crate) fn has_fields(&self) -> bool {
        self.text.len() | self.flows.len() | self.ending_flows.len() | self.args.len() != 0
    }

    pub(crate) fn payload_len(&self) -> usize {
        let mut len = HEAD;
        self.for_each_field(|_, bytes| len = len.saturating_add(FIELD_HEADER + bytes.len()));
        len
    }

    /// `room` is as long as `payload_len` says.
    pub(crate) fn put_payload(&self, head: Head, room: &mut [u8]) {
        let mut offset = 0;
        let mut put = |bytes: &[u8]| {
            room[offset..][..bytes.len()].copy_from_slice(bytes);
            offset += bytes.len();
        };
        put(&head.to_bytes());
        self.for_each_field(|tag, bytes| {
            put(&[tag]);
            put(&(bytes.len() as u32).to_ne_bytes());
            put(bytes);
        });
    }

    fn for_each_field(&self, mut field: impl FnMut(u8, &[u8])) {
        if !self.text.is_empty() {
            field(TEXT, self.text);
        }
        self.flows.iter().for_each(|id| field(FLOW, &id.to_ne_bytes()));
        self.ending_flows.iter().for_each(|id| field(ENDING_FLOW, &id.to_ne_bytes()));
        for arg in self.args {
            field(KEY, arg.key);
            match arg.value {
                Value::Bool(value) => field(BOOL, &u64::from(value).to_ne_bytes()),
                Value::Signed(value) => field(SIGNED, &value.to_ne_bytes()),
                Value::Unsigned(value) => field(UNSIGNED, &value.to_ne_bytes()),
                Value::Float(value) => field(FLOAT, &value.to_ne_bytes()),
                Value::Text(text) => field(TEXT_VALUE, text),
            }
        }
    }
}

/// A record on its way out.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub(crate) kind: Kind,
    pub(crate) name: u32,
    pub(crate) head: Head,
    fields: &'a [u8],
}

pub(crate) enum Field<'a> {
    Text(&'a [u8]),
    Flow(u64),
    EndingFlow(u64),
    Arg(&'a [u8], Value<'a>),
}

impl<'a> Entry<'a> {
    #[inline]
    pub(crate) fn new(name: u32, kind: u32, payload: &'a [u8]) -> Option<Self> {
        let (head, fields) = payload.split_first_chunk()?;
        Some(Self { kind: Kind::of(kind)?, name, head: Head::from_bytes(head), fields })
    }

    #[inline]
    pub(crate) fn of(record: gpu_buffer::Record<'a>) -> Option<Self> {
        Self::new(record.category(), record.kind(), record.payload())
    }

    pub(crate) fn text(self) -> String {
        match self.fields().next() {
            Some(Field::Text(text)) => String::from_utf8_lossy(text).into_owned(),
            _ => String::new(),
        }
    }

    pub(crate) fn fields(self) -> impl Iterator<Item = Field<'a>> {
        let mut rest = self.fields;
        let mut next = move || {
            let (&[tag, ref len @ ..], after) = rest.split_first_chunk::<FIELD_HEADER>()?;
            let (bytes, after) = after.split_at_checked(u32::from_ne_bytes(*len) as usize)?;
            rest = after;
            Some((tag, bytes))
        };
        let number = |bytes: &[u8]| Some(u64::from_ne_bytes(bytes.try_into().ok()?));
        std::iter::from_fn(move || match next()? {
            (TEXT, text) => Some(Field::Text(text)),
            (FLOW, id) => Some(Field::Flow(number(id)?)),
            (ENDING_FLOW, id) => Some(Field::EndingFlow(number(id)?)),
            (KEY, key) => {
                let value = match next()? {
                    (BOOL, bytes) => Value::Bool(number(bytes)? != 0),
                    (SIGNED, bytes) => Value::Signed(number(bytes)? as i64),
                    (UNSIGNED, bytes) => Value::Unsigned(number(bytes)?),
                    (FLOAT, bytes) => Value::Float(f64::from_bits(number(bytes)?)),
                    (_, text) => Value::Text(text),
                };
                Some(Field::Arg(key, value))
            }
            _ => None,
        })
    }
}

/// What goes before `text`, to make an entry of the appendix: its name, kind and length, as three
/// 32-bit numbers, and then its payload.
pub(crate) fn appendix_start(kind: Kind, name: u32, head: Head, text: &[u8]) -> [u8; 41] {
    let mut start = [0; 12 + HEAD + FIELD_HEADER];
    let numbers = [name, kind as u32, (HEAD + FIELD_HEADER + text.len()) as u32];
    start[..12].copy_from_slice(numbers.map(u32::to_ne_bytes).as_flattened());
    start[12..][..HEAD].copy_from_slice(&head.to_bytes());
    start[12 + HEAD] = TEXT;
    start[13 + HEAD..].copy_from_slice(&(text.len() as u32).to_ne_bytes());
    start
}

/// It stops at an entry that is cut short.
pub(crate) fn appendix_entries(mut appendix: &[u8]) -> impl Iterator<Item = Entry<'_>> {
    std::iter::from_fn(move || {
        let (numbers, rest) = appendix.split_first_chunk::<12>()?;
        let number = |index: usize| u32::from_ne_bytes(numbers.as_chunks().0[index]);
        let (payload, rest) = rest.split_at_checked(number(2) as usize)?;
        appendix = rest;
        Entry::new(number(0), number(1), payload)
    })
}
