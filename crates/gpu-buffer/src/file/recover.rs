use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::path::Path;

use super::header::{self, Header};
use crate::error::{Error, FileProblem};
use crate::item::Stamp;
use crate::snapshot::Snapshot;

/// What a buffer left in its file.
#[derive(Debug)]
#[non_exhaustive]
pub struct Recovered {
    /// Every record whose write had returned, and that was neither delivered nor overwritten. A batch
    /// counts as delivered only once its callback has returned.
    pub snapshot: Snapshot,
    /// The process that wrote it.
    pub process_id: u32,
    /// What the buffer's owner appended to the file, such as names that the records refer to.
    pub appendix: Vec<u8>,
    /// Whether the buffer is still running. Records may then be missing, though none is torn.
    pub is_in_use: bool,
}

/// Reads the [`file`](crate::Options::file) of a buffer whose process has died. It changes nothing.
pub fn recover(path: impl AsRef<Path>) -> Result<Recovered, Error> {
    let path = path.as_ref();
    let open_and_read = || {
        // Opening a pipe would wait for its writer.
        if !fs::metadata(path)?.is_file() {
            return Err(FileProblem::Foreign);
        }
        let file = File::open(path)?;
        let is_in_use = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        Ok(Recovered { is_in_use, ..read(&file)? })
    };
    open_and_read().map_err(|problem| Error::File { path: path.to_owned(), problem })
}

pub(super) fn read(mut file: &File) -> Result<Recovered, FileProblem> {
    let mut start = Vec::new();
    file.take(header::LEN as u64).read_to_end(&mut start)?;
    let header = Header::parse(&start, file.metadata()?.len())?;
    let capacity = header.capacity;

    let mut snapshot =
        Snapshot::new(capacity).ok_or(io::Error::from(io::ErrorKind::OutOfMemory))?;
    snapshot.context_id = header.context_id;
    snapshot.dropped = header.dropped;
    file.read_exact(snapshot.bytes_mut())?;
    let older = usize::from(header.generations[1] < header.generations[0]);
    for half in [older, 1 - older] {
        let stamp = Stamp::new(header.salt, header.generations[half]);
        snapshot.add_mended(half * capacity..(half + 1) * capacity, stamp, true);
    }
    let mut appendix = Vec::new();
    file.read_to_end(&mut appendix)?;
    Ok(Recovered { snapshot, process_id: header.process_id, appendix, is_in_use: false })
}
