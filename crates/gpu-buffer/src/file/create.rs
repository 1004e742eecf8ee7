use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use super::header::{self, Header};
use super::recover;
use crate::error::FileProblem;
use crate::sync;

/// Returns an empty buffer's file, locked. On Linux a mapping of it holds the lock too.
pub(crate) fn create(path: &Path, header: &Header) -> Result<File, FileProblem> {
    if header.file_len() > sync::longest_file() {
        return Err(io::Error::from(io::ErrorKind::FileTooLarge).into());
    }
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    // Records tell what a program does, and the file may well be in a folder that all can read.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.open(path)?;
    if !file.metadata()?.is_file() {
        return Err(FileProblem::Foreign);
    }
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => return Err(FileProblem::InUse),
        Err(TryLockError::Error(cause)) => return Err(cause.into()),
    }
    // A program that is restarted after a crash must not wipe out the evidence.
    if file.metadata()?.len() > 0 && recover::read(&file)?.snapshot.records().next().is_some() {
        return Err(FileProblem::HasRecords);
    }
    if let Err(cause) = fill(&mut file, header) {
        // An empty file takes no room, and is no obstacle next time.
        let _ = file.set_len(0);
        return Err(cause.into());
    }
    Ok(file)
}

/// Every block is written now. A disk that filled up later would end the program with SIGBUS.
fn fill(file: &mut File, header: &Header) -> io::Result<()> {
    file.rewind()?;
    file.write_all(&header.to_bytes())?;
    file.set_len(header.file_len())?;
    io::copy(&mut io::repeat(0).take(header.file_len() - header::LEN as u64), file).map(drop)
}
