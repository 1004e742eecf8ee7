//! What a file is, going by its first bytes more than by its name.

use std::io::{self, Read};
use std::path::Path;

use memchr::memmem;

use crate::evidence::names::{self, Name};
use crate::evidence::traceback;
use crate::model::{Frame, LiveRecord};
use crate::read::{self, Pools, RawDump};

/// A dump's keys are sought in so much of a file.
const START: u64 = 1 << 16;
const MAX_DUMP_BYTES: u64 = u32::MAX as u64;
const MAX_RECORD_BYTES: u64 = 256 << 20;
const KEYS: [&str; 5] =
    ["pg_config", "pg_status", "collective_seq_id", "time_created_ns", "profiling_name"];

pub(crate) enum Contents {
    /// With its digest.
    Dump(Box<RawDump>, u64),
    /// It has a dump's keys, and cannot be read for this reason.
    Damaged(String),
    /// Why it is no dump, in case its name says that it is one.
    Other(String),
    Traceback(Vec<Frame>),
    /// With the reason, if it was not read to its end.
    Log(job_log::Log, Option<String>),
    Live(LiveRecord),
    /// A folder or an archive that cannot be read, and may hold dumps.
    Hiding(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Pickle,
    Json,
    Text,
    Binary,
}

impl Form {
    fn of(start: &[u8]) -> Self {
        if start.starts_with(&[0x80]) {
            return Self::Pickle;
        }
        match text_file::decode(&start[..start.len().min(4096)]) {
            text if text.trim_start().starts_with('{') => Self::Json,
            text if text.contains('\0') => Self::Binary,
            _ => Self::Text,
        }
    }
}

pub(super) struct Reading<'a> {
    pub(super) prefix: Option<&'a str>,
    /// Whether the user named the file itself.
    pub(super) is_named: bool,
    pub(super) pools: &'a Pools,
    /// Dumps are read and not mapped, since a file can shrink while it is mapped.
    pub(super) buffer: &'a mut Vec<u8>,
}

impl Reading<'_> {
    /// `is_whole_file` is false for a file in an archive.
    pub(super) fn contents(
        &mut self,
        path: &Path,
        bytes: &mut dyn Read,
        length: Option<u64>,
        is_whole_file: bool,
    ) -> Contents {
        let name = Name::of(path);
        let is_named = self.is_named && is_whole_file;
        if names::dump_of_traceback(&name.stem).is_some() {
            return traceback::read(bytes)
                .map_or(Contents::Other(String::new()), Contents::Traceback);
        } else if path.ends_with(LiveRecord::FILE) {
            let record = serde_json::from_reader(io::BufReader::new(bytes.take(MAX_RECORD_BYTES)));
            return record.map_or_else(|cause| Contents::Hiding(cause.to_string()), Contents::Live);
        }

        self.buffer.clear();
        let cut = bytes.take(START).read_to_end(self.buffer).err();
        let form = Form::of(self.buffer);
        let has_prefix = self.prefix.is_none_or(|prefix| name.stem.starts_with(prefix));
        let may_be_dump =
            matches!(form, Form::Pickle | Form::Json) && has_prefix && !name.is_of_a_log();
        if may_be_dump && self.has_keys() {
            let dump = cut.map_or_else(|| self.dump(bytes, length), |cause| Err(cause.to_string()));
            return dump.unwrap_or_else(Contents::Damaged);
        }
        let is_whole = (self.buffer.len() as u64) < START;
        let reason = match self.parse() {
            Ok(dump) if is_whole && may_be_dump => return dump,
            Err(reason) if is_whole || !reason.contains("cut short") => reason,
            // A checkpoint can be named like a dump, but fails before it has been read so far.
            _ if may_be_dump
                && (name.suggests_a_dump() || self.prefix.is_some())
                && !self.is_profile() =>
            {
                return self.dump(bytes, length).unwrap_or_else(Contents::Other);
            }
            _ => "it has none of a dump's keys in its first 64 KiB".to_owned(),
        };
        let reason = cut.as_ref().map_or(reason, ToString::to_string);

        let may_be_log = match form {
            Form::Pickle => false,
            // A file that was cut while it was written to can start with NULs.
            Form::Binary => is_named || name.is_of_a_log(),
            Form::Json | Form::Text => is_named || !name.is_of_code_or_data(),
        };
        if !may_be_log {
            return Contents::Other(reason);
        }
        let rest: &mut dyn Read = if cut.is_none() { bytes } else { &mut io::empty() };
        let (log, scanned) = job_log::scan(path, self.buffer.chain(rest));
        let fault = cut.or(scanned.err()).map(|cause| cause.to_string());
        let is_meant =
            name.is_of_a_log() || (is_named && form == Form::Text && !name.is_numbered_dump());
        if log.is_of_a_job() || is_meant {
            Contents::Log(log, fault)
        } else {
            Contents::Other(fault.unwrap_or(reason))
        }
    }

    pub(super) fn unreadable(&self, path: &Path, cause: &io::Error) -> Contents {
        let name = Name::of(path);
        if name.is_of_a_log()
            || name.is_of_an_archive()
            || (self.is_named && !name.is_numbered_dump())
        {
            Contents::Hiding(cause.to_string())
        } else {
            Contents::Other(cause.to_string())
        }
    }

    fn has_keys(&self) -> bool {
        let text;
        let start = if self.buffer.starts_with(&[0x80]) {
            &self.buffer[..]
        } else {
            text = text_file::decode(self.buffer);
            text.as_bytes()
        };
        KEYS.iter().any(|key| memmem::find(start, key.as_bytes()).is_some()) && !self.is_profile()
    }

    /// PyTorch's profiler also writes a file for each rank, with a `pg_config`.
    fn is_profile(&self) -> bool {
        let start = &self.buffer[..self.buffer.len().min(1024)];
        [&b"\"schemaVersion\""[..], b"\"traceEvents\""]
            .iter()
            .any(|key| memmem::find(start, key).is_some())
    }

    fn dump(&mut self, rest: &mut dyn Read, length: Option<u64>) -> Result<Contents, String> {
        if length.is_some_and(|length| length > MAX_DUMP_BYTES) {
            return Err(too_large());
        }
        let more = (length.unwrap_or(0) as usize).saturating_sub(self.buffer.len());
        self.buffer.try_reserve(more).map_err(|cause| cause.to_string())?;
        rest.take(MAX_DUMP_BYTES).read_to_end(self.buffer).map_err(|cause| cause.to_string())?;
        self.parse()
    }

    fn parse(&self) -> Result<Contents, String> {
        let raw = if self.buffer.starts_with(&[0x80]) {
            parse(self.buffer, self.pools)
        } else {
            parse(text_file::decode(self.buffer).as_bytes(), self.pools)
        };
        let digest = raw.as_ref().map_or(0, RawDump::digest);
        Ok(Contents::Dump(Box::new(raw?), digest))
    }
}

pub(crate) fn parse(bytes: &[u8], pools: &Pools) -> Result<RawDump, String> {
    if bytes.len() as u64 > MAX_DUMP_BYTES { Err(too_large()) } else { read::read(bytes, pools) }
}

fn too_large() -> String {
    "it is larger than the limit of 4 GiB".to_owned()
}
