//! The file that a trace goes to.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::error::Error;

pub(crate) struct Output {
    path: PathBuf,
    file: File,
}

impl Output {
    /// It leaves what the file has, which may be the last run's trace, until `empty`.
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        let path = path.to_owned();
        let file = match File::options().write(true).create(true).truncate(false).open(&path) {
            Ok(file) => file,
            Err(cause) => return Err(Error::Output { path, cause }),
        };
        // A traced program's children often have the same settings.
        if is_regular(&file) && matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(Error::InUse { path });
        }
        Ok(Self { path, file })
    }

    pub(crate) fn empty(&mut self) -> Result<(), Error> {
        let emptied = if is_regular(&self.file) { self.file.set_len(0) } else { Ok(()) };
        emptied.map_err(|cause| Error::Output { path: self.path.clone(), cause })
    }

    pub(crate) fn write_with(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        write(&mut self.file).map_err(|cause| Error::Output { path: self.path.clone(), cause })
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        // A child that was forked meanwhile would otherwise keep the lock.
        let _ = self.file.unlock();
    }
}

fn is_regular(file: &File) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.is_file())
}
