//! Each finished run, on disk before the next one starts.

mod line;
mod read;

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;
use text_file::LockFile;

pub use self::line::{FOUND_PROGRAM, FinishedRun, Setup, SideRun};
use self::line::{Line, VERSION};
use crate::Origin;

const MAX_BYTES: u64 = 4 << 30;

/// An open journal. While it lives, no other process can open the same file as one.
#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    file: LockFile,
    origins: Vec<Origin>,
    /// By [`FinishedRun::job`].
    earlier: HashMap<usize, Vec<FinishedRun>>,
    steps: Vec<Value>,
}

/// Why a journal cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum JournalError {
    /// The system refused.
    #[error("cannot use the journal {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    /// A new journal would have overwritten something.
    #[error("the journal {} already exists", path.display())]
    Exists { path: PathBuf },
    /// Another process has it open.
    #[error("the journal {} is in use by another process", path.display())]
    InUse { path: PathBuf },
    /// It is no journal, or is damaged before its last line.
    #[error("{} is not a usable journal: line {line} {cause}", path.display())]
    Invalid { path: PathBuf, line: usize, cause: String },
    /// Its runs were of something else.
    #[error("the journal {} is from other suites, binaries or flags: {}", path.display(), differences.join("; "))]
    OtherSetup { path: PathBuf, differences: Vec<String> },
}

impl Journal {
    /// Starts a journal. A file that is not empty is refused.
    pub fn create(path: &Path, setup: &Setup, origin: Origin) -> Result<Self, JournalError> {
        Self::open(path, setup, origin, false)
    }

    /// Goes on from a journal of the same `setup`, or starts one if there is none.
    /// A last line that was only partly written is dropped.
    pub fn resume(path: &Path, setup: &Setup, origin: Origin) -> Result<Self, JournalError> {
        Self::open(path, setup, origin, true)
    }

    /// Each invocation, this one last.
    pub fn origins(&self) -> &[Origin] {
        &self.origins
    }

    /// The runs that earlier invocations finished for one job, in order.
    pub fn earlier_runs(&self, job: usize) -> &[FinishedRun] {
        self.earlier.get(&job).map_or(&[], Vec::as_slice)
    }

    /// Adds a run, and waits until it would survive a power cut.
    pub fn append(&mut self, run: &FinishedRun) -> Result<(), JournalError> {
        self.append_line(&Line::Run(run.clone()))
    }

    /// The steps of a search that earlier invocations finished, in order, as JSON.
    pub fn earlier_steps(&self) -> impl Iterator<Item = String> {
        self.steps.iter().map(Value::to_string)
    }

    /// Adds a step of a search, which does not know its runs beforehand.
    pub fn append_step(&mut self, step: &impl serde::Serialize) -> Result<(), JournalError> {
        let step = serde_json::to_value(step)
            .map_err(|cause| JournalError::Io { path: self.path.clone(), cause: cause.into() })?;
        self.append_line(&Line::Step(step))
    }

    fn append_line(&mut self, line: &Line) -> Result<(), JournalError> {
        self.write(line).map_err(|cause| JournalError::Io { path: self.path.clone(), cause })
    }

    fn open(
        path: &Path,
        setup: &Setup,
        origin: Origin,
        may_resume: bool,
    ) -> Result<Self, JournalError> {
        let failed = |cause| JournalError::Io { path: path.to_owned(), cause };
        if path.metadata().is_ok_and(|existing| !existing.is_file()) {
            return Err(failed(io::Error::other("it is not a regular file")));
        } else if path.metadata().is_ok_and(|existing| existing.len() > MAX_BYTES) {
            return Err(failed(io::Error::other("it is larger than the limit of 4 GiB")));
        }
        let mut file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)
            .map(LockFile::from)
            .map_err(failed)?;
        // Some cluster file systems have no locks, and a journal is still of use there.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(JournalError::InUse { path: path.to_owned() });
        } else if !may_resume && file.metadata().map_err(failed)?.len() > 0 {
            return Err(JournalError::Exists { path: path.to_owned() });
        }

        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(failed)?;
        let text = text_file::decode(&bytes);
        let contents = read::contents(&text, path, setup)?;
        let whole_lines = &text[..contents.length];
        if !bytes.starts_with(whole_lines.as_bytes()) {
            // An editor saved it in another form than the one that we add to it.
            text_file::write(path, whole_lines.as_bytes()).map_err(|error| failed(error.cause))?;
            drop(file);
            return Self::open(path, setup, origin, may_resume);
        }
        let read::Contents { origins, runs: earlier, steps, .. } = contents;
        let mut journal = Self { path: path.to_owned(), file, origins, earlier, steps };
        journal.begin_after(whole_lines, setup, origin).map_err(failed)?;
        Ok(journal)
    }

    fn begin_after(&mut self, whole_lines: &str, setup: &Setup, origin: Origin) -> io::Result<()> {
        self.file.set_len(whole_lines.len() as u64)?;
        self.file.seek(SeekFrom::End(0))?;
        if whole_lines.is_empty() {
            self.write(&Line::PerfwrightJournal { version: VERSION, setup: setup.clone() })?;
            // The file's name must survive too. Not every system can open a folder.
            if let Some(Ok(folder)) = std::path::absolute(&self.path)?.parent().map(File::open) {
                let _ = folder.sync_all();
            }
        } else if !whole_lines.ends_with('\n') {
            self.file.write_all(b"\n")?;
        }
        self.origins.push(origin.clone());
        self.write(&Line::Origin(Box::new(origin)))
    }

    fn write(&mut self, line: &Line) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(line)?;
        bytes.push(b'\n');
        let length = self.file.stream_position()?;
        self.file.write_all(&bytes).and_then(|()| self.file.sync_data()).inspect_err(|_| {
            // Half a line would spoil the next.
            let _ = self.file.set_len(length).and_then(|()| self.file.seek(SeekFrom::End(0)));
        })
    }
}
