//! Where an NTFF keeps what. `docs/neuron-files.md` has the fields.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use prost::Message;

use super::proto::{Buffer, Buffers, CoreMessage, Engine, Execution, Node, Trace};

/// The engines, by their numbers in a trace.
pub(crate) const ENGINES: [&str; 5] = ["tensor", "scalar", "gpsimd", "vector", "sync"];
pub(super) const RECORD: u64 = 16;
const INSTRUCTION: u64 = 64;
pub(super) const MESSAGE_START: u64 = 128;
/// Any of these may start as the known ones do. A first byte above them is more likely text.
const VERSIONS: RangeInclusive<u8> = 4..=99;
const LARGEST_MESSAGE: u64 = 16 << 20;
/// A program counter has 20 bits.
pub(super) const MOST_INSTRUCTIONS: u64 = 1 << 20;
const MOST_CORES: usize = 16;

/// Why a file yields no figures.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("{}", crate::error::cannot_read(.0))]
    Io(#[from] io::Error),
    /// It may be sound, and AWS's explorer may know it.
    #[error("its layout is not one that we know: {0}")]
    Unknown(String),
}

pub(crate) fn unknown<T>(what: impl Into<String>) -> Result<T, Unreadable> {
    Err(Unreadable::Unknown(what.into()))
}

/// A trace's version, and the message that describes the rest of it.
pub(super) struct Start {
    version: u8,
    /// It is only the start of one that is too large.
    pub(super) message: Vec<u8>,
    len: u64,
}

impl Start {
    pub(super) fn read(file: &mut dyn Read) -> io::Result<Option<Self>> {
        let mut preamble = Vec::with_capacity(MESSAGE_START as usize);
        file.take(MESSAGE_START).read_to_end(&mut preamble)?;
        let Some(&first) = preamble.first_chunk() else { return Ok(None) };
        let (version, len) = (first[0], u64::from_le_bytes(first) >> 8);
        if !VERSIONS.contains(&version) || len > u32::MAX.into() {
            return Ok(None);
        }
        let wanted = len.min(LARGEST_MESSAGE);
        let mut message = Vec::with_capacity(wanted.min(1 << 16) as usize);
        file.take(wanted).read_to_end(&mut message)?;
        if preamble.len() < MESSAGE_START as usize || message.len() < wanted as usize {
            check_size((preamble.len() + message.len()) as u64, MESSAGE_START + len)?;
        }
        Ok(Some(Self { version, message, len }))
    }

    /// How long the whole file should be, where its buffers say.
    pub(super) fn file_size(&self) -> Option<u64> {
        let buffers =
            Buffers::decode(&self.message[..]).ok().filter(|_| self.version >= 6)?.buffers;
        let end = buffers.iter().map(|buffer| buffer.offset.saturating_add(buffer.size)).max()?;
        Some(end.saturating_add(MESSAGE_START + self.len))
    }
}

pub(super) fn check_size(size: u64, expected: u64) -> io::Result<()> {
    if size < expected {
        let message = format!("it is truncated, to {size} of at least {expected} bytes");
        return Err(io::Error::new(io::ErrorKind::UnexpectedEof, message));
    }
    Ok(())
}

/// A trace of one execution. Its times are picoseconds.
pub(crate) struct Layout {
    pub(crate) version: u8,
    pub(crate) instance_type: Option<String>,
    pub(crate) duration: u64,
    /// When the execution began, on the clock of the records.
    pub(super) zero: u64,
    /// It is empty before version 6, whose records we cannot find.
    pub(crate) cores: Vec<Core>,
}

/// A physical core.
pub(crate) struct Core {
    pub(crate) name: String,
    /// How long it ran.
    pub(super) duration: u64,
    pub(super) code: [Code; ENGINES.len()],
    /// Where in the file its records are.
    pub(super) instructions: Range<u64>,
    pub(crate) packets: Range<u64>,
}

/// An engine's program.
#[derive(Default)]
pub(super) struct Code {
    pub(super) first_counter: u32,
    pub(super) opcodes: Vec<u8>,
}

impl Layout {
    pub(crate) fn read(path: &Path) -> Result<Self, Unreadable> {
        let mut file = File::open(path)?;
        let Some(start) = Start::read(&mut file)? else { return unknown("it has no NTFF header") };
        let version = start.version;
        if version > 7 {
            return unknown(format!("it is of version {version}"));
        }
        let Ok(trace) = Trace::decode(&start.message[..]) else {
            return unknown("its header does not parse");
        };
        let mut nodes = trace.graph.into_iter().flat_map(|graph| graph.nodes);
        let (Some(Node { cores }), None) = (nodes.next(), nodes.next()) else {
            return unknown("it is not of one program");
        };
        let duration = cores.iter().map(|core| core.duration).max().unwrap_or(0);
        if duration == 0 || duration > 1 << 60 || cores.len() > MOST_CORES {
            return unknown("it does not say how long its cores ran");
        }
        let instance_type = String::from_utf8(trace.instance_type).ok().filter(|it| !it.is_empty());
        let mut layout = Self { version, instance_type, duration, zero: 0, cores: Vec::new() };
        if version < 6 {
            return Ok(layout);
        }

        let [Execution { start: zero, end }] = trace.executions[..] else {
            return unknown(format!("it has {} executions, and not one", trace.executions.len()));
        };
        if end.checked_sub(zero).is_none_or(|length| length.abs_diff(duration) > duration / 1000) {
            return unknown("its two measures of the execution's time disagree");
        }
        let size = file.metadata()?.len();
        let expected = start.file_size().unwrap_or(0);
        check_size(size, expected)?;
        if size != expected {
            return unknown("its buffers do not fill it");
        }
        let mut body = Body { file, range: MESSAGE_START + start.len..size, code_left: size };
        layout.zero = zero;
        for core in cores {
            layout.cores.push(body.core(core, &trace.buffers)?);
        }
        Ok(layout)
    }
}

struct Body {
    file: File,
    range: Range<u64>,
    /// Engines do not share their code, so together they have no more than the file does.
    code_left: u64,
}

impl Body {
    fn core(&mut self, core: CoreMessage, buffers: &[Buffer]) -> Result<Core, Unreadable> {
        let mut code: [Code; ENGINES.len()] = Default::default();
        for engine in &core.engines {
            let Some(slot) = code.get_mut(engine.number as usize) else {
                return unknown(format!("it has an engine {}", engine.number));
            };
            *slot = self.code(engine)?;
        }
        let find = |kind, class| {
            let is_it = |it: &&Buffer| (it.kind, it.class, it.core) == (kind, class, core.number);
            match Vec::from_iter(buffers.iter().filter(is_it))[..] {
                [buffer] if buffer.size % RECORD == 0 => self.place(buffer.offset, buffer.size),
                [] => Ok(0..0),
                _ => unknown("a core's records are not in one buffer of whole records"),
            }
        };
        let (instructions, packets) = (find(0, 0)?, find(4, 1)?);
        let name = String::from_utf8_lossy(&core.name).into_owned();
        Ok(Core { name, duration: core.duration, code, instructions, packets })
    }

    fn code(&mut self, engine: &Engine) -> Result<Code, Unreadable> {
        let place = self.place(engine.offset, engine.size)?;
        let count = engine.size / INSTRUCTION;
        if !engine.size.is_multiple_of(INSTRUCTION)
            || count > MOST_INSTRUCTIONS
            || engine.size > self.code_left
        {
            return unknown("an engine's code is not of a size that we can follow");
        }
        self.code_left -= engine.size;
        self.file.seek(SeekFrom::Start(place.start))?;
        let mut code = io::BufReader::with_capacity(1 << 16, (&self.file).take(engine.size));
        let mut instruction = [0; INSTRUCTION as usize];
        let opcodes =
            (0..count).map(|_| code.read_exact(&mut instruction).map(|()| instruction[0]));
        let opcodes = opcodes.collect::<Result<_, _>>()?;
        Ok(Code { first_counter: (engine.address / INSTRUCTION) as u32, opcodes })
    }

    fn place(&self, offset: u64, size: u64) -> Result<Range<u64>, Unreadable> {
        let start = self.range.start.saturating_add(offset);
        let end = start.saturating_add(size);
        if end > self.range.end { unknown("it points past its own end") } else { Ok(start..end) }
    }
}
