//! Finds the few lines that matter, without looking at the others one by one.

use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memrchr};

use crate::lines::{CUES, Reader};
use crate::segments::{Segment, Segments};

/// Small enough to stay in the processor's cache between reading and searching.
const BLOCK: usize = 256 << 10;

static SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let search = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(CUES);
    search.expect("the cues are few and short")
});

/// The lines of one file that matter.
#[derive(Debug)]
pub struct Log {
    pub(crate) path: Arc<Path>,
    /// One for each start of the job, the oldest first. There is at least one.
    pub(crate) segments: Vec<Segment>,
    pub(crate) last_line: u64,
}

impl Log {
    /// Whether any line is from PyTorch, NCCL or a launcher.
    pub fn is_of_a_job(&self) -> bool {
        self.segments.iter().any(|segment| !segment.events.is_empty())
    }
}

/// Reads a log to its end. After an error, the log has what came before it.
pub fn scan(path: &Path, text: impl Read) -> (Log, io::Result<()>) {
    let path: Arc<Path> = path.into();
    let mut reader = Reader::new(Arc::clone(&path));
    let mut segments = Segments::default();
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(text);
    let mut block = Vec::with_capacity(BLOCK);
    let mut line = 1;
    let outcome = loop {
        let room = (BLOCK - block.len()) as u64;
        let read = text.by_ref().take(room).read_to_end(&mut block);
        let is_last = block.len() < BLOCK || read.is_err();
        // A progress bar can go on for ever with no new line.
        let last_break = memrchr(b'\n', &block).or_else(|| memrchr(b'\r', &block));
        let end = last_break.filter(|_| !is_last).map_or(block.len(), |at| at + 1);
        line = read_lines(&block[..end], line, &mut reader);
        block.drain(..end);
        if is_last {
            reader.finish();
        }
        let added = reader.events.drain(..).try_for_each(|event| segments.add(event));
        if is_last || added.is_err() {
            break read.and(added);
        }
    };
    (Log { path, segments: segments.finish(line), last_line: line }, outcome)
}

/// Takes the number of the first line, and returns that of the next.
fn read_lines(mut rest: &[u8], mut number: u64, reader: &mut Reader) -> u64 {
    let breaks = |text: &[u8]| memchr_iter(b'\n', text).count() as u64;
    while !rest.is_empty() {
        if !reader.wants_next_line() {
            let Some(cue) = SEARCH.find(rest) else { return number + breaks(rest) };
            let start = memrchr(b'\n', &rest[..cue.start()]).map_or(0, |at| at + 1);
            number += breaks(&rest[..start]);
            rest = &rest[start..];
        }
        let end = memchr(b'\n', rest);
        let line = &rest[..end.unwrap_or(rest.len())];
        reader.read(&String::from_utf8_lossy(line), number, |piece| SEARCH.is_match(piece));
        number += u64::from(end.is_some());
        rest = &rest[end.map_or(rest.len(), |at| at + 1)..];
    }
    number
}
