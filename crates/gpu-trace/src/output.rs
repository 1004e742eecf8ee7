//! The file that a trace goes to.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::kept_file::KeptFile;
use crate::system::{self, Claim};

pub(crate) struct Output {
    path: PathBuf,
    file: KeptFile,
    is_regular: bool,
    _claim: Option<Claim>,
}

impl Output {
    /// It leaves what the file has, which may be the last run's trace, until `empty`.
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        let failed = |cause| Error::Output { path: path.to_owned(), cause };
        let file = File::options().append(true).create(true).open(path).map_err(failed)?;
        let is_regular = file.metadata().map_err(failed)?.is_file();
        // A traced program's children often have the same settings.
        let claim = match is_regular.then(|| system::claim(path)) {
            Some(Err(TryLockError::WouldBlock)) => {
                return Err(Error::InUse { path: path.to_owned() });
            }
            claim => claim.and_then(Result::ok),
        };
        let file = KeptFile::new(file, path).map_err(failed)?;
        Ok(Self { path: path.to_owned(), file, is_regular, _claim: claim })
    }

    pub(crate) fn empty(&mut self) -> Result<(), Error> {
        let emptied = if self.is_regular { File::create(&self.path).map(drop) } else { Ok(()) };
        emptied.map_err(|cause| Error::Output { path: self.path.clone(), cause })
    }

    pub(crate) fn write_with(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        write(&mut self.file).map_err(|cause| Error::Output { path: self.path.clone(), cause })
    }
}
