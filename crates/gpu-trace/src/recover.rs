//! A dead process's buffer file, as a trace.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use crate::encoder::{Encoder, Summary};
use crate::error::Error;
use crate::glossary::Glossary;
use crate::record::{self, Entry, Kind};

/// What a recovered trace has beside its process's name. The command knows its own output by it.
const RECOVERED_LABEL: &str = "recovered by gpu-trace";

/// What a tracer left in its buffer's [`file`](gpu_buffer::Options::file).
#[derive(Debug)]
#[non_exhaustive]
pub struct Recovered {
    /// The buffer's own account of it.
    pub buffer: gpu_buffer::Recovered,
    /// The program that wrote it.
    pub program: String,
}

/// Reads the events that a tracer had not yet written to its trace. It changes nothing.
pub fn recover(path: impl AsRef<Path>) -> Result<Recovered, Error> {
    let buffer = gpu_buffer::recover(&path)?;
    if buffer.snapshot.context_id() != record::FORMAT {
        return Err(Error::NotATrace { path: path.as_ref().to_owned() });
    }
    let process = record::appendix_entries(&buffer.appendix).find(|it| it.kind == Kind::Process);
    Ok(Recovered { program: process.map(Entry::text).unwrap_or_default(), buffer })
}

impl Recovered {
    /// Writes its events as a Perfetto trace. A slice that had not ended is open to the trace's end.
    pub fn write_trace(&self, output: &mut dyn Write) -> io::Result<Summary> {
        let glossary = Glossary::new(self.buffer.process_id, self.program.clone(), false);
        record::appendix_entries(&self.buffer.appendix).for_each(|entry| glossary.note(entry));
        let late_ends = std::mem::take(&mut glossary.notes().late_ends);
        let snapshot = &self.buffer.snapshot;
        let mut encoder = Encoder::new(Arc::new(glossary), RECOVERED_LABEL);
        encoder.encode(snapshot.records(), &late_ends, snapshot.dropped(), output)?;
        Ok(encoder.summary())
    }
}
