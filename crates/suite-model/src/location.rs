use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// A place in a suite file. It displays as `path:line:column`.
#[derive(Clone)]
pub struct Location {
    source: Arc<Source>,
    offset: usize,
}

/// A file's text, kept so that a problem found after loading can still show its line.
pub(crate) struct Source {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub(crate) fn new(path: &Path, text: String) -> Arc<Self> {
        Arc::new(Self { path: path.to_owned(), text, line_starts: OnceLock::new() })
    }

    pub(crate) fn at(self: &Arc<Self>, offset: usize) -> Location {
        Location { source: Arc::clone(self), offset: self.text.floor_char_boundary(offset) }
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let later = self.text.match_indices('\n').map(|(offset, _)| offset + 1);
            std::iter::once(0).chain(later).collect()
        })
    }
}

impl Location {
    /// The file, as its path was given.
    pub fn path(&self) -> &Path {
        &self.source.path
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.source.line_starts().partition_point(|&start| start <= self.offset)
    }

    /// The column in characters, from 1.
    pub fn column(&self) -> usize {
        let start = self.source.line_starts()[self.line() - 1];
        self.source.text[start..self.offset].chars().count() + 1
    }

    /// The whole line, without its ending.
    pub fn line_text(&self) -> &str {
        let (starts, line) = (self.source.line_starts(), self.line());
        let end = starts.get(line).map_or(self.source.text.len(), |next| next - 1);
        &self.source.text[starts[line - 1]..end]
    }

    /// The whole file, without a byte-order mark and with plain line ends.
    pub fn file_text(&self) -> &str {
        &self.source.text
    }

    pub(crate) fn offset(&self) -> usize {
        self.offset
    }
}

impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        self.offset == other.offset && self.path() == other.path()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.path().display(), self.line(), self.column())
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
